/* Follows an element back through views, to the stored tensors that it may come from.
 *
 * Each view turns coordinates into those of its input: a slice from 2 with stride 3 turns x into
 * 3 * x + 2. A concat or a pad gives a choice between sources instead. The walk ends at a number,
 * or at a node that has a buffer or is a constant. */
#ifndef TN_SCHEDULE_TRACE_H
#define TN_SCHEDULE_TRACE_H

#include "schedule/scheduler.h"

/* What comes back for coordinates outside the operand's shape is arbitrary. A constant's source has
 * no buffer yet, since a constant is laid out to suit its reader. */
tn_source *tn_trace(const tn_scheduler *s, tn_algebra *algebra, const tn_operand *operand,
                    const tn_index *at);

tn_source *tn_coordinate_source(tn_job *job, tn_index index);

/* The fetches that it takes to read four elements along an axis, or one for TN_NO_AXIS. */
int tn_read_cost(const tn_scheduler *s, const tn_operand *operand, int lane_axis);

/* Whether a read along that lane axis makes no choice, and finds neighbours a fixed step apart. A
 * crop or a transpose is linear; a concat, a mirrored border or a repetition is not. */
bool tn_read_is_linear(const tn_scheduler *s, const tn_operand *operand, int lane_axis);

/* The pixels in a tile of the buffer that such a read finds, or 1 if it finds no single one. */
int tn_read_tile_pixels(const tn_scheduler *s, const tn_operand *operand, int lane_axis);

#endif
