/* Which layers have packed weights, and which may pack their result as src/plan/layout.h describes.
 *
 * Packed weights have four bytes or two half floats in each 32-bit *word* of a texel. The four
 * words are four output channels, as the floats of any texel of weights are. A word holds what one
 * run uses together: neighbouring input channels, or in a depthwise layer the taps of a row. Each
 * output channel has a scale, which is applied once, to the finished sum. */
#ifndef TN_SCHEDULE_PACKED_H
#define TN_SCHEDULE_PACKED_H

#include "schedule/scheduler.h"

/* Sets w->packed, and what packed_tiles.h sets, as far as the target and the layer allow. */
void tn_choose_packing(tn_scheduler *s, const tn_node *node, tn_sliding *w);

/* The fetches of weights in one run, for each slice of the tile. */
int tn_weight_fetches(const tn_sliding *w);

/* The words for a tile of so many slices, and the scales. Layers that share weights share these. */
tn_buffer *tn_store_words(tn_scheduler *s, const tn_sliding *w, int slices);
tn_buffer *tn_store_scales(tn_scheduler *s, const tn_sliding *w);

#endif
