/* Passes that only move elements: they store a view, or a stored tensor in another layout. */
#ifndef TN_SCHEDULE_COPY_H
#define TN_SCHEDULE_COPY_H

#include "schedule/scheduler.h"

/* Adds a copy along that lane axis, if the cost model finds it cheaper than `reads` reads of each
 * element as it lies. Call it before adding the stage that reads. */
void tn_copy_if_cheaper(tn_scheduler *s, const tn_operand *operand, int lane_axis, double reads);

/* The same unless a read of it is linear, in the sense of tn_read_is_linear. */
void tn_copy_unless_linear(tn_scheduler *s, const tn_operand *operand, int lane_axis);

/* Stores inputs of the node until a shader can read them all through its samplers. */
void tn_limit_views(tn_scheduler *s, const tn_node *node);

#endif
