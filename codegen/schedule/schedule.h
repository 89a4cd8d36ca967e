/* The schedule: every decision about how a graph is computed, as plain data.
 *
 * It is a list of *stages*. A stage is one shader: a kernel, the *buffer* that it writes, its
 * *reads* of other buffers, and an epilogue. It is drawn once, or several times if it sums in
 * parts. A *pass* groups the stages that compute one node, and is what users see and time.
 *
 * codegen/glsl prints a schedule and decides nothing. `texelnet inspect --dump-ir` shows one. */
#ifndef TN_SCHEDULE_SCHEDULE_H
#define TN_SCHEDULE_SCHEDULE_H

#include "ir/graph.h"
#include "schedule/layout.h"
#include "tuning/tuning.h"

/* ---- Buffers ---- */

typedef enum tn_buffer_role {
    TN_BUFFER_TEMPORARY, /* gives its texture up after the last draw that reads it */
    TN_BUFFER_CONSTANT,
    TN_BUFFER_INPUT,
    TN_BUFFER_OUTPUT,
} tn_buffer_role;

/* Each weight of an output channel is (a signed byte + offset) * that channel's scale. */
typedef struct tn_grid {
    const double *scales;
    int offset;
} tn_grid;

/* A tensor in a layout. */
typedef struct tn_buffer {
    int id;
    tn_buffer_role role;
    tn_tiling tiling;
    tn_placement placement;
    tn_format format;
    const double *values; /* of a constant, row-major */
    bool is_mixed;        /* it holds Winograd's planes, and `values` the weights that they mix */
    const tn_grid *grid;  /* that those lie on, along the lane axis; or NULL */
    int texture;          /* -1 if no draw uses it */
    /* Of an output that no draw targets: the buffer whose texels are its own, or NULL. */
    const struct tn_buffer *written_as;
    struct tn_buffer *next; /* the same tensor in another layout */
} tn_buffer;

typedef struct tn_texture_size {
    tn_format format;
    tn_dim width, height;
    int layers;
    const tn_buffer *constant; /* that fills it, or NULL */
} tn_texture_size;

/* ---- Reads ---- */

/* Where a read's elements come from, once the views in front of them have been followed. */
typedef struct tn_source {
    enum {
        TN_SOURCE_NUMBER,
        TN_SOURCE_COORDINATE, /* the value of at[0] itself */
        TN_SOURCE_TENSOR,
        TN_SOURCE_CHOICE, /* between two others, as a pad or a concat makes */
    } kind;

    tn_dim number;

    const tn_node *node; /* NULL for a buffer that holds no node of the graph */
    tn_buffer *buffer;
    int lane_axis; /* along which the four lanes are one texel of it, or TN_NO_AXIS */
    tn_index at[TN_MAX_RANK];

    tn_index test;
    struct tn_source *if_negative, *otherwise;

    /* The four lanes have to be traced and fetched one by one. */
    bool scattered;
} tn_source;

/* What a stage reads: a node, through any views; or a buffer that an earlier stage of its pass
 * wrote; or a constant that the scheduler worked out. With none of the three it is all zeros. */
typedef struct tn_operand {
    tn_dims shape;
    const tn_node *node;
    tn_buffer *buffer;
    const double *values;
} tn_operand;

/* While a parameter of a read is from `first` to before `end`, a guard has nothing to do. */
typedef struct tn_inside {
    const char *parameter; /* or NULL */
    int first, end;
} tn_inside;

/* The variable that counts the turns of a stepped loop. */
#define TN_TURN "turn"

/* It becomes the GLSL function `vec4 name(parameters)`, through which the kernel reads. */
typedef struct tn_read {
    const char *name;
    const char *parameters; /* as GLSL declares them */
    tn_operand operand;
    tn_algebra algebra;
    tn_index at[TN_MAX_RANK]; /* in terms of the parameters and of tn_tile_coordinates */
    unsigned guarded_axes;    /* outside the shape along these, at most four, it gives `fill` */
    /* Those of them for which the kernel asks `bool name_is_inside(parameters)` instead. */
    unsigned skipped_axes;
    tn_inside inside[TN_MAX_RANK];
    double fill;
    bool gives_words; /* of packed weights, as a uvec4 */
    bool in_steps;    /* it leaves out the scale of its packed bytes */
    bool is_held;     /* it unpacks name_texels[offset], which the kernel has fetched */
    bool has_cursor;  /* it is of one texture, and its address is stepped from turn to turn */
    bool one_fetch;   /* its choices are all of one flat buffer, so they only choose an address */
    const char *through; /* a GLSL function for every value but the fill to go through, or NULL */
    tn_source *source;
    int lanes; /* the first so many matter */
    int calls; /* for each texel that the stage writes, apart from its loops */
    int work;  /* of one call, counted as for the draw budget */
} tn_read;

/* ---- Kernels that slide a window ---- */

/* How a layer's weights are packed; see schedule/packed.h. */
typedef struct tn_packed {
    int output_axis, word_axis;
    bool may_round;                                 /* to half floats */
    int per_word;                                   /* 4 bytes, or 2 half floats */
    const tn_grid *grid;                            /* of which half floats use only the scales */
    tn_buffer *scales, *words[TN_MAX_DRAW_BUFFERS]; /* once stored; by the slices of a tile */
    float source_scale;                             /* of the layer for which `scales` was stored */
} tn_packed;

/* A convolution, a depthwise one or a pool. A matrix product is the convolution of a row of pixels
 * with a window of one.
 *
 * A fragment keeps a whole tile of sums in registers, and goes through a sequence of *runs*. In
 * each it loads one row of the input once, and uses that for all the pixels of the tile and for
 * several taps along x. */
typedef struct tn_sliding {
    tn_dims shape; /* of the result */
    tn_operand x, weights, bias;
    tn_operand gate;    /* by which x is multiplied, if it has a node; see schedule/gate.h */
    tn_packed *packed;  /* or NULL */
    tn_packing packing; /* that the result may get */
    bool has_weights;   /* it is no pool */
    bool additive;      /* it is no maximum */
    bool dense;         /* each output channel sums over input channels */
    bool grouped;       /* and not over all of them */
    bool is_matmul;
    bool weights_per_plane; /* their z is that of the result, and the window is flat */
    int channel_axis, spatial_rank;
    tn_window_axis axes[TN_MAX_SPATIAL_RANK]; /* x, y, z */
    tn_dim depth;                             /* input channels in each sum */
    tn_dim group_outputs;                     /* output channels that read the same ones */
    int taps;                                 /* along x in one run */
    int window_runs[TN_MAX_SPATIAL_RANK];     /* along x, y and z */
    tn_dim slice_runs;                        /* of the window: one for each slice of the depth */
    /* If not 0, a turn of the loop spells out all the runs of so many slices. */
    int turn_slices;
    /* If not 0, a texel of x packs so many slices, and is fetched once for all their runs. */
    int texel_slices;
    /* If not 0, x is read in whole steps of this scale, which joins those of the packed weights. */
    float source_scale;
    /* Then x is one part of a concat, which begins at that slice of the weights' depth. */
    bool is_part;
    int first_slice;
} tn_sliding;

/* How the runs of a sum are shared out. */
typedef enum tn_sum_route {
    TN_SUM_WHOLE,    /* in the loop of one draw; with a paired tile, half in each fragment */
    TN_SUM_STEPPED,  /* the same, several in each turn, with addresses that are stepped */
    TN_SUM_UNROLLED, /* in one draw without a loop, so that the weights can be literals */
    TN_SUM_BLENDED,  /* over draws that add to the target */
    TN_SUM_SCRATCH,  /* over draws that each carry on from the partial sum of the one before */
} tn_sum_route;

/* What goes behind a *fence*: a branch that is always taken, and that no compiler moves a fetch
 * across. */
typedef enum tn_fences {
    TN_FENCE_NOTHING,
    TN_FENCE_TAPS, /* of a dense window */
    TN_FENCE_RUNS, /* of a stepped loop */
} tn_fences;

/* ---- Stages ---- */

typedef enum tn_kernel {
    TN_KERNEL_COPY,
    TN_KERNEL_POINTWISE,
    TN_KERNEL_SAMPLE,
    TN_KERNEL_RESAMPLE,
    TN_KERNEL_BILINEAR,
    TN_KERNEL_WARP,
    TN_KERNEL_REDUCE,
    TN_KERNEL_NORMALIZE, /* the formula that applies the statistics */
    TN_KERNEL_WINDOW,
    TN_KERNEL_WINOGRAD_SPLIT,
    TN_KERNEL_WINOGRAD_MERGE,
    TN_KERNEL_MERGE,    /* of sorted lists, two by two */
    TN_KERNEL_OVERLAPS, /* this and the next two suppress boxes */
    TN_KERNEL_KEEP,
    TN_KERNEL_STRIKE,
    TN_KERNEL_OUTPUT,
} tn_kernel;

typedef struct tn_stage_draw {
    tn_buffer *target; /* laid out as the stage's result */
    bool blend;
    tn_dim work; /* of one fragment */
    /* Of a sum that is split: its part, and what the read "partial" finds in its buffer's place. */
    int first_run, end_run;
    tn_buffer *partial;
} tn_stage_draw;

/* What an element adds to a reduction, after the centre has been taken from it. */
typedef enum tn_reduced_term {
    TN_TERM_ITSELF,
    TN_TERM_EXPONENTIAL,
    TN_TERM_SQUARE,
    TN_TERM_INDEX, /* its index if it equals the centre, and else one that loses to any other */
} tn_reduced_term;

/* A stage that reduces an axis of `size` elements, in chunks of `chunk` reads. */
typedef struct tn_reducing {
    tn_reduction kind;
    tn_reduced_term term;
    int axis;     /* or TN_NO_AXIS */
    int row_axis; /* a second one, of `rows` elements, that is reduced whole; or TN_NO_AXIS */
    bool across_lanes;
    bool with_spread; /* the result's second lane gets the sum of `spread_term` about its first */
    tn_reduced_term spread_term;
    tn_dim size, chunk, rows, scale;
} tn_reducing;

typedef struct tn_stage {
    tn_kernel kernel;
    const tn_node *node; /* that its pass computes */
    tn_buffer *result;
    bool sampled; /* it fetches by textureLod */

    tn_read **reads;
    const tn_node *epilogue;  /* whose steps end it, or NULL */
    tn_read **epilogue_reads; /* for each input of that node; NULL for an operand or a number */
    tn_buffer **buffers;      /* that the reads fetch from */
    tn_stage_draw *draws;
    int read_count, buffer_count, draw_count;

    union {
        bool lanes_differ; /* in where a sample, a resample or a bilinear reads */
        tn_reducing reduce;
        struct { /* also of a Winograd merge, which can fall back on the direct sum */
            tn_sliding sliding;
            tn_weight_source weights;
            const float *weights_by_run; /* unless they are in a texture; see tn_weights_by_run */
            tn_sum_route route;
            tn_fences fences;
            bool half_arithmetic; /* each turn is summed in half floats */
        } window;
        struct {
            int list, merged; /* the lengths of the lists before and after; the last may be less */
        } merge;
        struct {
            int first, size;
        } block; /* of boxes */
    };
} tn_stage;

/* ---- Passes, and the whole ---- */

typedef struct tn_scheduled_pass {
    tn_pass_info info; /* as far as it does not depend on programs or sizes */
    int first_stage, stage_count;
    tn_dim macs;
    tn_buffer *result;
    const tn_node *node; /* that the result holds, unless `partial` */
    bool partial;        /* the node's epilogue is left to the next pass */
    int output;          /* the graph output that it is, or -1 */
    tn_layer layer;      /* without a key unless its kernel has variants */
} tn_scheduled_pass;

typedef struct tn_schedule {
    tn_graph *graph;
    tn_target target; /* with its defaults filled in */
    tn_buffer **buffers;
    tn_stage **stages;
    tn_scheduled_pass *passes;
    tn_texture_size *textures;
    int buffer_count, stage_count, pass_count, texture_count;
    tn_buffer **inputs, **outputs; /* for each port; NULL for an input that is gone */
} tn_schedule;

/* NULL if the stage has none of that name. */
tn_read *tn_find_read(const tn_stage *stage, const char *name);

/* What a draw binds where its stage's reads name `buffer`. */
tn_buffer *tn_bound_buffer(const tn_stage *stage, const tn_stage_draw *draw, tn_buffer *buffer);

#endif
