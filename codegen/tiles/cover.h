/* Covers the output of a fully convolutional model with tiles of one size. */
#ifndef TN_TILES_COVER_H
#define TN_TILES_COVER_H

#include "texelnet/compiler.h"
#include "tiles/agreement.h"

typedef struct tn_tile_span {
    int origin;        /* in the input */
    tn_agreement kept; /* of the tile's output */
} tn_tile_span;

/* The tiles along one axis of the input. */
typedef struct tn_cover {
    int output_axis, output_size;
    tn_tile_span *spans;
    int count;
} tn_cover;

/* The model has one input and one output. Tiles of the shape `tile` cover `size` positions along
 * `axis`, and start at multiples of `alignment`. The spans are put in `arena`. */
tn_status tn_cover_axis(const tn_model *model, const tn_shape *tile, int axis, int size,
                        int alignment, tn_arena *arena, tn_cover *cover, tn_error *error);

#endif
