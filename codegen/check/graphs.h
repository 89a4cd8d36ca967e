/* The graphs of `texelnet check`. They are small, and their sizes are no multiples of a texel or a
 * tile, so that every kernel meets its edges. */
#ifndef TN_CHECK_GRAPHS_H
#define TN_CHECK_GRAPHS_H

#include "ir/build.h"

enum {
    TN_MOST_DRAFT_INPUTS = 16
};

/* A graph in the making, with data for its inputs. Those live in the graph's job. */
typedef struct tn_draft {
    int parameter; /* what the graph's comment says, or ignored */
    bool open;     /* a picture's height and width stay open */
    bool half;     /* the device takes inputs as half floats, so they get only such values */
    tn_graph *graph;
    uint64_t random;
    const tn_tensor *inputs[TN_MOST_DRAFT_INPUTS];
} tn_draft;

typedef void tn_drafter(tn_draft *draft);

/* Fills in the rest of a draft that has its `parameter`, `open` and `half`. */
tn_graph *tn_draft_graph(tn_job *job, tn_drafter *drafter, tn_draft *draft);

/* ---- Kernels ---- */

tn_drafter tn_draft_convolution; /* 3x3 with a residual and an activation */
tn_drafter tn_draft_long_sums;   /* one that may blend, and one under an activation */
tn_drafter tn_draft_windows;     /* strided, grouped, depthwise, and pools */
tn_drafter tn_draft_gate;        /* a 1x1 convolution that scales its input's channels */
tn_drafter tn_draft_quantized;   /* dense and depthwise, whose weights and results are bytes */
tn_drafter tn_draft_bottleneck;  /* 1x1, depthwise with a clip, and 1x1 */
tn_drafter tn_draft_matrix_products;
tn_drafter tn_draft_reductions;
tn_drafter tn_draft_normalizations;
tn_drafter tn_draft_sampling;
tn_drafter tn_draft_views;
tn_drafter tn_draft_selection; /* sorting, and suppressing more boxes than one block holds */

/* Every operator of ir/pointwise.def whose row is `parameter`, modulo TN_POINTWISE_PARTS. */
#define TN_POINTWISE_PARTS 4
tn_drafter tn_draft_pointwise;

/* ---- Where drivers have gone wrong, or may ---- */

tn_drafter tn_draft_poisoned_choice;
tn_drafter tn_draft_extremes;
tn_drafter tn_draft_poisoned_lanes;
tn_drafter tn_draft_large_arguments;
tn_drafter tn_draft_large_integers;
tn_drafter tn_draft_longest_loop;
tn_drafter tn_draft_widest_window;

/* ---- For timing ---- */

/* Convolutions of a picture that is `parameter` pixels a side, with one element for an output. */
tn_drafter tn_draft_race;

#endif
