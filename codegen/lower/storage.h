/* Layouts, buffers, and the textures that they end up in. */
#ifndef TN_LOWER_STORAGE_H
#define TN_LOWER_STORAGE_H

#include "lower/lowering.h"

/* A layout with a tile of one texel, and no strides yet. */
tn_layout tn_tiled_layout(const tn_shape *shape, int lane_axis, int pixel_axis);
tn_layout tn_flat_layout(const tn_shape *shape);

/* The tile of a result. One too large for a fragment is paired, if that is enough. */
bool tn_takes_a_pair(int pixels, int slices);
void tn_set_tile(tn_layout *layout, int pixels, int slices);

int tn_tiles_along(const tn_layout *layout, int axis);
int64_t tn_fragment_count(const tn_layout *layout);

/* The axes that a shader steps along, and their number. The last has the stride 1. */
int tn_strided_axes(const tn_layout *layout, int *axes);

/* Completes the layout. */
tn_buffer *tn_add_buffer(tn_lowering *l, tn_layout layout, tn_format format);

/* Of a texture for `rows`. llvmpipe compiles a program again for each mix of textures whose heights
 * are and are not powers of two, so a software renderer gets none that is. */
int tn_texture_height(const tn_target *target, int rows);
tn_buffer *tn_add_buffer_like(tn_lowering *l, const tn_buffer *model, tn_format format);

/* Reorders a complete layout so that all the slices of a row of pixels follow each other. Fragments
 * that read the same inputs then run together, while those are in the cache. */
void tn_interleave_slices(tn_layout *layout);

/* Makes the buffer a place where the node is read from, and gives it back. */
tn_buffer *tn_store(tn_lowering *l, const tn_node *node, tn_buffer *buffer);

/* Stores a constant in this layout, unless it already is. It gets 32 bits if it needs them. */
tn_buffer *tn_store_constant(tn_lowering *l, const tn_node *node, tn_layout layout,
                             tn_format format);

/* The format for a node's values under the precision asked for. */
tn_format tn_format_for(const tn_lowering *l, const tn_node *node);
tn_format tn_port_format(const tn_lowering *l, const tn_node *node);
tn_format tn_wide_target_format(const tn_lowering *l); /* 32 bits that the target can draw to */

/* Nodes outside the graph, for the stages of one pass. The second is a stored tensor. */
tn_node *tn_add_stand_in(tn_lowering *l, tn_op op, tn_shape shape);
const tn_node *tn_add_temporary(tn_lowering *l, tn_buffer *buffer);

/* Makes the plan's textures, and sets each buffer's. */
void tn_assign_textures(tn_lowering *l);

#endif
