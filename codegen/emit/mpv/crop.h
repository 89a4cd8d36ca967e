/* A transposed convolution is imported as a plain one that is a little too large, a pixel shuffle
 * and a crop. Each of its channels is then used from a corner of its own, and only as far as the
 * input's size. So a pass computes just that part. */
#ifndef TN_EMIT_MPV_CROP_H
#define TN_EMIT_MPV_CROP_H

#include "ir/graph.h"

typedef struct tn_corner {
    int at[2]; /* y, x */
} tn_corner;

/* One for each channel of a convolution of a picture; NULL if no such crop follows it. */
const tn_corner *tn_find_corners(const tn_graph *graph, const tn_node *convolution);

/* The convolution's elements, from those of the parts. The rest are NaN, which matches nothing. */
const double *tn_uncrop(tn_job *job, const tn_node *convolution, const tn_corner *corners,
                        const double *parts);

#endif
