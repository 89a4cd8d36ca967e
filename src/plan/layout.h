/* Where the elements of a tensor lie in a 2D array texture.
 *
 * A texel holds a *slice*: four neighbours along the lane axis, which is the channels of an image.
 * A fragment computes a *tile* of tile_pixels neighbours along the pixel axis by tile_slices
 * slices, and writes each texel of it to a layer of its own. Tiles are numbered by `strides`, and
 * tile i lies at (i % 2^row_bits, i / 2^row_bits), so a tensor of any shape fits a square texture.
 *
 * A *paired* tile has two slices and is computed by two fragments. Its slices lie one above the
 * other, so each row of tiles takes two rows of the texture, with a layer for each pixel.
 *
 * A *packed* tile lies in an RGBA32UI texture with a layer for each pixel, and each lane holds all
 * of its slices, the first in the lowest bits. Two slices are half floats. Four are bytes of a
 * quantized tensor, which stand for (byte + lowest) * scale.
 *
 * Lanes and texels past the end of an axis hold anything, NaN included, except in weights, where
 * they are zero.
 *
 * Inputs and outputs are *flat* instead: row-major, four elements a texel, in one layer. */
#ifndef TN_PLAN_LAYOUT_H
#define TN_PLAN_LAYOUT_H

#include "texelnet/base.h"

#define TN_NO_AXIS (-1)
#define TN_BYTE_SLICES 4 /* in a packed tile */
#define TN_HALF_SLICES 2

typedef enum tn_pairing {
    TN_UNPAIRED,
    TN_PAIRED_ACROSS, /* in the places 2i and 2i + 1; only earlier saved plans have it */
    TN_PAIRED,
} tn_pairing;

typedef struct tn_layout {
    tn_shape shape;
    bool flat, packed;
    tn_pairing paired;
    int lane_axis;  /* with TN_NO_AXIS only the first lane is used */
    int pixel_axis; /* or TN_NO_AXIS */
    int tile_pixels, tile_slices;
    int strides[TN_MAX_RANK]; /* in tiles; in elements if flat */
    int row_bits;
    int width, height;   /* of the part of the texture that it covers, from the origin */
    float lowest, scale; /* if it is packed as bytes */
} tn_layout;

/* The measures of a tile. They are macros so that the compiler's tn_tiling, which has the same
 * fields beside a shape that may be open, shares them. */
#define TN_TILE_LAYERS(t) ((t)->tile_pixels * ((t)->paired || (t)->packed ? 1 : (t)->tile_slices))
#define TN_TILE_SPAN(t, axis)                                                                      \
    ((axis) == (t)->lane_axis    ? 4 * (t)->tile_slices                                            \
     : (axis) == (t)->pixel_axis ? (t)->tile_pixels                                                \
                                 : 1)
#define TN_PACKS_BYTES(t) ((t)->packed && (t)->tile_slices == TN_BYTE_SLICES)
#define TN_PACKS_HALVES(t) ((t)->packed && (t)->tile_slices == TN_HALF_SLICES)

int tn_layout_layers(const tn_layout *layout);

/* How many elements along `axis` one tile spans. */
int tn_layout_tile_span(const tn_layout *layout, int axis);

/* The place of one slice of a paired tile, numbered as the tiles of any other layout are. */
int64_t tn_paired_place(const tn_layout *layout, int64_t tile, int slice);

/* Calls `visit` for each row-major element with its place among width x height x layers x 4
 * floats, which are in the order of glTexSubImage3D. A packed layout counts as if each slice had
 * its layers. */
typedef void (*tn_layout_visitor)(void *context, size_t element, size_t place);
void tn_layout_walk(const tn_layout *layout, tn_layout_visitor visit, void *context);

#endif
