/* Where the elements of a tensor lie in a texture. src/plan/layout.h draws the picture.
 *
 * A *tiling* is what the scheduler chooses: which axis the four lanes of a texel run along, and how
 * large a tile is. A *placement* follows from it: how the tiles are numbered and laid out in rows.
 * Its numbers are dims, so the same code places a tensor of one size and one of any size. */
#ifndef TN_SCHEDULE_LAYOUT_H
#define TN_SCHEDULE_LAYOUT_H

#include "ir/shape.h"
#include "plan/plan.h"
#include "schedule/index.h"

/* How a tensor's slices may share a texel: as two of half floats, or, if it is quantized, as four
 * of bytes that stand for (byte + lowest) * scale. */
typedef struct tn_packing {
    int slices; /* or 0 */
    float lowest, scale;
} tn_packing;

typedef struct tn_tiling {
    tn_dims shape;
    int lane_axis;  /* with TN_NO_AXIS only the first lane is used */
    int pixel_axis; /* or TN_NO_AXIS */
    int tile_pixels, tile_slices;
    bool flat, paired, packed;
    tn_packing packing; /* which a tile of just so many slices gets */
    /* All the slices of a row of pixels follow each other, so that fragments that read the same
     * inputs run together, while those are in the cache. */
    bool interleaved;
    /* A row of the texture holds the tiles along so many of the last axes, if they fit: 1 for a row
     * of a picture, 2 for a whole plane. 0 leaves it to tn_place. */
    int row_axes;
    /* If not 0, the tiles 2i and 2i + 1 are summed together by a quad, and so may differ only along
     * the pixel axis, or with 2 also along the axis before it. A spare tile evens their number. */
    int quad_axes;
} tn_tiling;

typedef struct tn_placement {
    tn_dim tiles[TN_MAX_RANK];   /* along each axis */
    tn_dim strides[TN_MAX_RANK]; /* from one tile's number to the next along each axis */
    /* The axes that have a stride: in the shape's order but with the pixel axis last, and from the
     * longest stride to 1. The two orders differ only if it is interleaved. */
    int axis_count, axes[TN_MAX_RANK], by_stride[TN_MAX_RANK];
    tn_dim end;      /* the number after that of the last tile */
    tn_dim row_bits; /* a row has room for 2^row_bits fragments */
    tn_dim width, height;
} tn_placement;

/* With a tile of one texel. */
tn_tiling tn_tiling_along(const tn_dims *shape, int lane_axis, int pixel_axis);
tn_tiling tn_flat_tiling(const tn_dims *shape);

/* The tile of a result. One too large for a fragment is packed or paired, if that is
 * enough. */
bool tn_takes_a_pair(int pixels, int slices);
void tn_set_tile(tn_tiling *tiling, int pixels, int slices);

int tn_tiling_layers(const tn_tiling *tiling);
int tn_tile_span(const tn_tiling *tiling, int axis); /* in elements */
tn_dim tn_tiles_along(const tn_tiling *tiling, int axis);
tn_dim tn_fragment_count(const tn_tiling *tiling);

/* The vec4s that one fragment works out, of which a packed layer holds several. */
int tn_fragment_results(const tn_tiling *tiling);

/* Fails if a tensor of one size does not fit the target's textures. One of any size may grow past
 * them, and the device that plays the plan then says whether it has room. */
tn_placement tn_place(tn_job *job, const tn_target *target, const tn_tiling *tiling);

/* Whether a shader has a variable for its tile along the axis. If not, that is always the first. */
bool tn_placement_varies(const tn_placement *placement, int axis);

/* Of a texture for `rows`. llvmpipe compiles a program again for each mix of textures whose heights
 * are and are not powers of two, so a software renderer gets none that is. */
tn_dim tn_texture_height(const tn_target *target, tn_dim rows);

/* ---- Addressing, from coordinates to a texel and back ---- */

/* The GLSL variable that holds the fragment's tile along an axis, named as in a picture. */
const char *tn_tile_variable(const tn_tiling *tiling, int axis);

/* The coordinates of the element that pixel p, slice s and TN_LANE name in the fragment's tile. */
void tn_tile_coordinates(tn_algebra *algebra, const tn_tiling *tiling,
                         const tn_placement *placement, tn_index *at);

/* Where the element at some coordinates is kept. */
tn_index tn_tile_of(tn_algebra *algebra, const tn_tiling *tiling, const tn_index *at, int axis);
tn_index tn_slice_in_tile(tn_algebra *algebra, const tn_tiling *tiling, const tn_index *at);
tn_index tn_layer_of(tn_algebra *algebra, const tn_tiling *tiling, const tn_index *at);
tn_index tn_lane_of(tn_algebra *algebra, const tn_tiling *tiling, const tn_index *at);

#endif
