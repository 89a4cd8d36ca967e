/* The cost model: which tiling a stage writes, and whether an operand is worth copying first. Costs
 * are in texel fetches. They only choose between ways that are all right, so they take open sizes
 * at their estimates. Nothing here changes the schedule. */
#ifndef TN_SCHEDULE_COST_H
#define TN_SCHEDULE_COST_H

#include "schedule/scheduler.h"

/* What a kernel's fragment costs for a tile of that size, apart from finding and writing it. */
typedef double (*tn_tile_cost)(const void *context, int pixels, int slices);

/* Of compiling one more program, spread over a few hundred runs. */
#define TN_PROGRAM_COST 200000

/* Of a vec4, on a CPU. */
#define TN_CPU_MULTIPLY_ADD_COST 0.15

/* Of a texel in a stage of its own, besides reading it. */
#define TN_COPY_COST 4

/* From this width on a ragged last tile is ignored, so that all widths share programs. */
#define TN_WIDE 64

/* The estimate of a dim that counts something. */
double tn_likely(tn_dim count);
double tn_likely_elements(const tn_dims *shape);

/* Of one more draw, however small. */
double tn_draw_cost(const tn_scheduler *s);

int tn_most_layers(const tn_scheduler *s);
unsigned tn_tile_bit(int pixels, int slices);

/* Infinite if the target does not allow the tiling. */
double tn_stage_cost(const tn_scheduler *s, const tn_tiling *tiling, tn_tile_cost cost,
                     const void *context);

/* Sets the tile to the cheapest. One whose bit is in `compiled` may need no new program. */
void tn_choose_tile(const tn_scheduler *s, tn_tiling *tiling, tn_tile_cost cost,
                    const void *context, unsigned compiled);

/* Sets each value's wanted_lane_axis to the one that its readers would like. */
void tn_collect_wishes(tn_scheduler *s);

/* For a kernel that can work along any axis, and reads `inputs` broadcast to the node's shape. */
int tn_choose_lane_axis(const tn_scheduler *s, const tn_node *node, tn_node *const *inputs,
                        int count);

/* For a kernel whose texels share no work. */
tn_tiling tn_plain_tiling(const tn_scheduler *s, const tn_dims *shape, int lane_axis);

/* Whether a copy along that lane axis is cheaper than `reads` reads of each element as it lies. */
bool tn_is_worth_copying(const tn_scheduler *s, const tn_operand *operand, int lane_axis,
                         double reads);

#endif
