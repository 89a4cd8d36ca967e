/* Results whose tiles are packed, as plan/layout.h describes, and the layers that read them. */
#ifndef TN_SCHEDULE_PACKED_TILES_H
#define TN_SCHEDULE_PACKED_TILES_H

#include "schedule/scheduler.h"

/* Sets w->packing for the result, and w->texel_slices and w->source_scale for the input. The
 * weights' packing is chosen first. */
void tn_choose_tile_packing(const tn_scheduler *s, const tn_node *node, tn_sliding *w);

#endif
