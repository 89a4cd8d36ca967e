/* The frame of a kernel that defines `vec4 compute(int p, int s)`, which gives one texel. */
#ifndef TN_LOWER_MAP_H
#define TN_LOWER_MAP_H

#include "lower/shader.h"

tn_shader *tn_begin_map(tn_lowering *l, const tn_node *node, int lane_axis);
void tn_draw_map(tn_shader *shader, const tn_node *epilogue);

#endif
