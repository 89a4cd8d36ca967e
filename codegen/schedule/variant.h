/* Chooses how a convolution, matrix product or pool is computed: as a tuning says, where the layer
 * and the target allow that, and otherwise by the cost model. */
#ifndef TN_SCHEDULE_VARIANT_H
#define TN_SCHEDULE_VARIANT_H

#include "schedule/scheduler.h"

/* Sets odd_tiles. It holds for the whole graph, since a pass whose tiles do not line up with its
 * input's has to divide at every fetch. */
void tn_choose_tile_widths(tn_scheduler *s);

/* With a tile, and with nothing in it that is not allowed. */
tn_variant tn_choose_variant(tn_scheduler *s, const tn_node *node, const tn_sliding *w);

/* By the cost model, for the direct sum with its weights in a texture. */
tn_tiling tn_cheapest_tiling(tn_scheduler *s, const tn_sliding *w);

#endif
