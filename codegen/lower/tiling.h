/* The cost model: which layout a pass writes, and when an operand is worth copying first. Costs are
 * in texel fetches. */
#ifndef TN_LOWER_TILING_H
#define TN_LOWER_TILING_H

#include "lower/lowering.h"

/* What a kernel's fragment costs for a tile of that size, apart from finding and writing it. */
typedef double (*tn_tile_cost)(const void *context, int pixels, int slices);

/* Of compiling one more program, spread over a few hundred runs. */
#define TN_PROGRAM_COST 200000

int tn_most_layers(const tn_lowering *l);
unsigned tn_tile_bit(int pixels, int slices);

/* Infinite if the target does not allow the layout. */
double tn_pass_cost(const tn_lowering *l, const tn_layout *layout, tn_tile_cost cost,
                    const void *context);

/* Sets the layout's tile to the cheapest. One whose bit is in `compiled` may need no new program.
 */
void tn_choose_tile(const tn_lowering *l, tn_layout *layout, tn_tile_cost cost, const void *context,
                    unsigned compiled);

/* Finds, for each node, the lane axis that its readers would like. */
void tn_collect_wishes(tn_lowering *l);

/* For a kernel that can work along any axis, and reads `inputs` broadcast to the node's shape. */
int tn_choose_lane_axis(tn_lowering *l, const tn_node *node, tn_node *const *inputs, int count);

/* The layout for a kernel whose texels share no work. */
tn_layout tn_plain_layout(const tn_lowering *l, const tn_shape *shape, int lane_axis);

/* Copies an operand into a better layout if that is cheaper than `reads` reads of each element. */
void tn_prepare_operand(tn_lowering *l, const tn_node *node, int lane_axis, double reads);

/* Stores inputs of the node until a shader can read them all through its samplers. */
void tn_limit_views(tn_lowering *l, const tn_node *node);

#endif
