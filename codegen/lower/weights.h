/* The three places that a convolution's weights can come from. Each defines, for shaders/conv.glsl,
 * `vec4 weights(ivec4 run, int k, int c, int s)`: those of tap k, input lane c and output slice s.
 */
#ifndef TN_LOWER_WEIGHTS_H
#define TN_LOWER_WEIGHTS_H

#include "lower/window.h"

/* Whether the layer and the target allow that source. A texture always does. */
bool tn_weights_allowed(const tn_lowering *l, const tn_sliding *w, tn_weight_source source);

/* The most runs whose weights fit in a uniform block, for a tile of so many slices. */
int tn_runs_per_block(const tn_sliding *w, int slices);

/* Copies run-time weights into a better layout, if that pays. */
void tn_prepare_weights(tn_lowering *l, const tn_sliding *w, int tile_pixels);

/* For a uniform block it also tells `sum` what each draw has to bind. */
void tn_define_weights(tn_shader *shader, const tn_sliding *w, tn_weight_source source,
                       tn_sum *sum);

#endif
