/* Resizing, one axis at a time, by tables of indices and weights that are computed here. The terms
 * are those of ONNX's Resize, which covers the other formats'. */
#ifndef TN_IMPORT_LAYERS_RESIZE_H
#define TN_IMPORT_LAYERS_RESIZE_H

#include "ir/build.h"

typedef enum tn_resize_filter {
    TN_RESIZE_NEAREST,
    TN_RESIZE_LINEAR,
    TN_RESIZE_CUBIC,
} tn_resize_filter;

/* Where in the source element i of the result lies. */
typedef enum tn_resize_mapping {
    TN_MAP_HALF_PIXEL,           /* (i + 0.5) / scale - 0.5 */
    TN_MAP_HALF_PIXEL_SYMMETRIC, /* the same, centred when the size was rounded */
    TN_MAP_PYTORCH_HALF_PIXEL,   /* the same, but 0 for a result of one element */
    TN_MAP_ALIGN_CORNERS,        /* the first on the first, and the last on the last */
    TN_MAP_ASYMMETRIC,           /* i / scale */
    TN_MAP_TF_HALF_PIXEL,        /* (i + 0.5) / scale */
    TN_MAP_CROP,                 /* the corners on those of the axis's region */
} tn_resize_mapping;

/* How TN_RESIZE_NEAREST picks an element. */
typedef enum tn_resize_rounding {
    TN_ROUND_HALF_DOWN,
    TN_ROUND_HALF_UP,
    TN_ROUND_DOWN,
    TN_ROUND_UP,
    TN_ROUND_UP_IF_SHRINKING, /* and else down */
} tn_resize_rounding;

typedef struct tn_resize_axis {
    int size;
    double scale;                    /* 0 for the ratio of the sizes */
    double region_start, region_end; /* for TN_MAP_CROP; the whole axis is 0 to 1 */
} tn_resize_axis;

typedef struct tn_resizing {
    tn_resize_filter filter;
    tn_resize_mapping mapping;
    tn_resize_rounding rounding;
    double cubic_coefficient;
    bool antialias;                   /* widen the filter when shrinking */
    bool exclude_outside;             /* drop the taps beyond the edge, instead of repeating it */
    double outside_value;             /* of what TN_MAP_CROP maps beyond the edge */
    tn_resize_axis axes[TN_MAX_RANK]; /* one for every axis of x, resized or not */
} tn_resizing;

/* Interpolated integers are not rounded. */
tn_node *tn_resize(tn_graph *graph, tn_node *x, const tn_resizing *resizing);

#endif
