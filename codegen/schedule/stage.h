/* Builds one stage: add it, give it its reads and its epilogue, and then its draws. */
#ifndef TN_SCHEDULE_STAGE_H
#define TN_SCHEDULE_STAGE_H

#include "schedule/scheduler.h"

/* The parameters of a read at the fragment's own place: a pixel and a slice of its tile. */
#define TN_TILE_PARAMETERS "int p, int s"

/* Of a pointwise operator on a texel, be it a sum or a sine. */
#define TN_OPERATOR_WORK 32

/* A buffer that the target can draw to, in that format or one with the same bits. */
tn_buffer *tn_add_target(tn_scheduler *s, const tn_tiling *tiling, tn_format format);

tn_stage *tn_add_stage_for(tn_scheduler *s, tn_kernel kernel, const tn_node *node,
                           tn_buffer *result);

/* Both at once. */
tn_stage *tn_add_stage(tn_scheduler *s, tn_kernel kernel, const tn_node *node,
                       const tn_tiling *tiling, tn_format format);

/* The coordinates of the stage's result, in the read's algebra. */
void tn_own_coordinates(const tn_stage *stage, tn_read *read, tn_index *at);

/* Starts at the fragment's own coordinates, with the operand broadcast to the result's shape. The
 * kernel may then change those, and add guards. */
tn_read *tn_begin_read(tn_scheduler *s, tn_stage *stage, const char *name, const char *parameters,
                       tn_operand operand);

/* Traces the read to its buffers. A constant that it meets is in `laid_out`, or if that is NULL, is
 * now laid out to suit. */
void tn_end_read(tn_scheduler *s, tn_stage *stage, tn_read *read, tn_buffer *laid_out);

/* Both at once, with TN_TILE_PARAMETERS. */
tn_read *tn_add_tile_read(tn_scheduler *s, tn_stage *stage, const char *name, tn_operand operand);

/* A read with TN_TILE_PARAMETERS of the result's own coordinates along one axis. */
void tn_add_coordinate_read(tn_scheduler *s, tn_stage *stage, const char *name, int axis);

/* Makes the steps of `node` end the stage. */
void tn_add_epilogue(tn_scheduler *s, tn_stage *stage, const tn_node *node);

/* A draw to the stage's result. `loop_work` is what one fragment does in the kernel's loops. The
 * draw that comes back is valid until the next is added. */
tn_stage_draw *tn_add_draw(tn_scheduler *s, tn_stage *stage, tn_dim loop_work);

/* Of one call of each read so far. */
int tn_read_work(const tn_stage *stage);

#endif
