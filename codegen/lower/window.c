/* The kernels that slide a window: convolution, depthwise convolution and pooling. A matrix product
 * is the convolution of a row of pixels with a window of one.
 *
 * A fragment keeps a whole tile of sums in registers. In each run it loads one row of the input
 * once, and uses it for all the pixels of the tile and for up to MAX_TAPS taps along x. */
#include "ir/evaluate.h"
#include "kernels.h"
#include "lower/accessor.h"
#include "lower/pass.h"
#include "lower/storage.h"
#include "lower/sum.h"
#include "lower/tiling.h"

#include <math.h>

enum {
    MAX_TAPS = 7
};

#define MULTIPLY_ADD_COST 0.15 /* of a vec4, in fetches */

typedef struct window {
    const tn_node *node, *x, *weights; /* a pool has no weights */
    bool dense;                        /* each output channel sums over input channels */
    bool is_matmul;
    int channel_axis, spatial_rank;
    tn_window_axis axes[TN_MAX_SPATIAL_RANK]; /* x, y, z */
    int depth;                                /* input channels in each sum */
    int group_outputs;                        /* output channels that read the same ones */
    int taps;                                 /* along x in one run */
    tn_sum sum;
} window;

static int spatial_axis(const window *w, int i)
{
    return w->node->shape.rank - 1 - w->is_matmul - i;
}

static window describe(const tn_node *node)
{
    window w = {.node = node, .x = node->inputs[0], .is_matmul = node->op == TN_OP_MATMUL};
    const bool is_pool = node->op == TN_OP_POOL;
    const tn_window *given = is_pool ? &node->pool.window : &node->conv.window;
    w.weights = is_pool ? NULL : node->inputs[1];
    w.channel_axis = w.is_matmul ? node->shape.rank - 1 : 1;
    w.spatial_rank = w.is_matmul ? 1 : node->shape.rank - 2;
    const int channels = w.x->shape.dims[w.channel_axis];
    const int groups = is_pool ? channels : w.is_matmul ? 1 : node->conv.groups;
    w.depth = channels / groups;
    w.group_outputs = node->shape.dims[w.channel_axis] / groups;
    w.dense = !is_pool && (groups == 1 || w.depth != 1);

    w.sum = (tn_sum){.node = node,
                     .products = is_pool ? 0 : w.depth,
                     .additive = !is_pool || node->pool.kind == TN_REDUCE_SUM};
    for (int i = 0; i < TN_MAX_SPATIAL_RANK; i++) {
        const bool slides = !w.is_matmul && i < w.spatial_rank;
        w.axes[i] = slides ? given->axes[w.spatial_rank - 1 - i] : (tn_window_axis){1, 1, 1, 0, 0};
        w.sum.runs[i] = w.axes[i].size;
        w.sum.products *= w.axes[i].size;
    }
    for (w.taps = MAX_TAPS; w.axes[0].size % w.taps;)
        w.taps--;
    w.sum.runs[0] /= w.taps;
    w.sum.runs[3] = tn_max(tn_divide_up(w.depth, 4), 1);
    return w;
}

/* A row holds either every input from the first that a run needs to the last, or, if that is more,
 * one for each pixel and tap. */
static int contiguous_length(const window *w, int pixels)
{
    return (pixels - 1) * w->axes[0].stride + (w->taps - 1) * w->axes[0].dilation + 1;
}

static int row_length(const window *w, int pixels)
{
    return tn_min(contiguous_length(w, pixels), pixels * w->taps);
}

static int input_lanes(const window *w)
{
    return w->dense ? tn_min(tn_max(w->depth, 1), 4) : 1;
}

static double tile_cost(const void *context, int pixels, int slices)
{
    const window *w = context;
    const bool spans_groups =
        w->depth != w->x->shape.dims[w->channel_axis] && w->group_outputs % (4 * slices) != 0;
    if (slices > 1 && (!w->dense || spans_groups))
        return INFINITY;
    const int weights = w->taps * slices * input_lanes(w);
    const double run =
        row_length(w, pixels) + (w->weights ? weights : 0) + MULTIPLY_ADD_COST * weights * pixels;
    return run * w->sum.runs[0] * w->sum.runs[1] * w->sum.runs[2] * w->sum.runs[3] +
           slices * (w->weights != NULL);
}

/* How often the pass reads each element of its input. */
static double input_reads(const window *w, const tn_layout *layout)
{
    const double rows = (double)tn_tile_count(layout) * w->sum.runs[0] * w->sum.runs[1] *
                        w->sum.runs[2] * w->sum.runs[3];
    return rows * row_length(w, layout->tile_pixels) * input_lanes(w) * (w->dense ? 1 : 4) /
           tn_max(tn_count(w->x), 1);
}

static tn_index run_coordinate(const window *w, tn_algebra *algebra, int i)
{
    static const char *const NAMES[] = {"run.x", "run.y", "run.z", "run.w"};
    return tn_index_variable(algebra, NAMES[i], w->sum.runs[i]);
}

/* Takes a coordinate of the result to that of the first element in its tile. */
static tn_index tile_start(tn_algebra *algebra, tn_index at, int span)
{
    return tn_index_affine(algebra, tn_index_divide(algebra, at, span), span, 0);
}

static tn_index input_channel(const window *w, tn_algebra *algebra, tn_index output, int tile_span)
{
    if (!w->dense)
        return tn_index_divide(algebra, output, w->group_outputs);
    tn_index channel = tn_index_scale_add(algebra, run_coordinate(w, algebra, 3), 4,
                                          tn_index_variable(algebra, TN_LANE, 4));
    if (w->depth == w->x->shape.dims[w->channel_axis])
        return channel;
    const tn_index group =
        tn_index_divide(algebra, tile_start(algebra, output, tile_span), w->group_outputs);
    return tn_index_scale_add(algebra, group, w->depth, channel);
}

static void define_source(tn_shader *shader, const window *w)
{
    const tn_layout *layout = &shader->result->layout;
    tn_accessor *a = tn_accessor_begin(shader, "source", "ivec4 run, int offset", w->x);
    tn_algebra *algebra = &a->algebra;
    for (int i = 0; i < w->spatial_rank; i++) {
        const tn_window_axis *axis = &w->axes[i];
        tn_index *at = &a->at[spatial_axis(w, i)];
        tn_index tap =
            tn_index_affine(algebra, run_coordinate(w, algebra, i),
                            (int64_t)(i ? 1 : w->taps) * axis->dilation, -axis->pad_before);
        if (i == 0) {
            const int length = contiguous_length(w, layout->tile_pixels);
            tap = tn_index_scale_add(algebra, tn_index_variable(algebra, "offset", length), 1, tap);
            *at = tile_start(algebra, *at, layout->tile_pixels);
        }
        *at = tn_index_scale_add(algebra, *at, axis->stride, tap);
        a->guarded_axes |= (unsigned)(axis->pad_before > 0 || axis->pad_after > 0)
                           << spatial_axis(w, i);
    }
    a->at[w->channel_axis] =
        input_channel(w, algebra, a->at[w->channel_axis], 4 * layout->tile_slices);
    /* A weight of zero would not silence a NaN in an unused lane. */
    if (w->depth > 4 && w->depth % 4)
        a->guarded_axes |= 1u << w->channel_axis;
    a->fill = w->sum.additive ? 0 : -INFINITY;
    tn_accessor_define(shader, a);
}

static int weight_output_axis(const window *w)
{
    return w->is_matmul ? w->channel_axis : 0;
}

static int weight_input_axis(const window *w)
{
    return w->is_matmul ? w->channel_axis - 1 : 1;
}

/* All the weights of a tap lie at one place, in a layer each, so they share their address. */
static tn_buffer *store_weights(tn_shader *shader, const window *w)
{
    tn_layout layout =
        tn_tiled_layout(&w->weights->shape, weight_output_axis(w), weight_input_axis(w));
    layout.tile_slices = shader->result->layout.tile_slices;
    layout.tile_pixels = input_lanes(w) == 3 ? 4 : input_lanes(w);
    return tn_store_constant(shader->lowering, w->weights, layout,
                             tn_format_for(shader->lowering, w->node));
}

static void define_weights(tn_shader *shader, const window *w)
{
    tn_accessor *a =
        tn_accessor_begin(shader, "weights", "ivec4 run, int k, int c, int s", w->weights);
    tn_algebra *algebra = &a->algebra;
    a->at[weight_output_axis(w)] = a->at[w->channel_axis];
    a->at[weight_input_axis(w)] = tn_index_scale_add(
        algebra, run_coordinate(w, algebra, 3), 4, tn_index_variable(algebra, "c", input_lanes(w)));
    for (int i = 0; i < w->spatial_rank && !w->is_matmul; i++)
        a->at[spatial_axis(w, i)] =
            i ? run_coordinate(w, algebra, i)
              : tn_index_scale_add(algebra, run_coordinate(w, algebra, 0), w->taps,
                                   tn_index_variable(algebra, "k", w->taps));
    if (w->weights->op == TN_OP_CONSTANT && tn_count(w->weights) > 1)
        a->buffer = store_weights(shader, w);
    else if (w->depth > 4 && w->depth % 4)
        a->guarded_axes = 1u << weight_input_axis(w);
    tn_accessor_define(shader, a);
}

static void define_bias(tn_shader *shader, const window *w)
{
    tn_accessor *a = tn_accessor_begin(shader, "initial", TN_TILE_PARAMETERS, w->node->inputs[2]);
    tn_index own[TN_MAX_RANK];
    tn_shader_coordinates(shader, &a->algebra, own);
    a->at[0] = own[w->channel_axis];
    tn_accessor_define(shader, a);
}

static void declare_row(tn_shader *shader, const window *w)
{
    const int pixels = shader->result->layout.tile_pixels, length = row_length(w, pixels);
    tn_shader_constant(shader, "TAPS", w->taps);
    tn_shader_constant(shader, "STRIDE", w->axes[0].stride);
    tn_shader_constant(shader, "DILATION", w->axes[0].dilation);
    tn_shader_constant(shader, "ROW_LENGTH", length);
    tn_shader_flag(shader, "ROW_IS_CONTIGUOUS", length == contiguous_length(w, pixels));
    tn_shader_unroll(shader, "EACH_SLOT", "i", length);
    tn_shader_unroll(shader, "EACH_TAP", "k", w->taps);
    if (w->dense)
        tn_shader_unroll(shader, "EACH_LANE", "c", input_lanes(w));
}

static tn_layout prepare(tn_lowering *l, const window *w)
{
    tn_layout layout = tn_tiled_layout(&w->node->shape, w->channel_axis, spatial_axis(w, 0));
    tn_choose_tile(l, &layout, tile_cost, w);
    tn_prepare_operand(l, w->x, w->channel_axis, input_reads(w, &layout));
    if (w->weights && tn_count(w->weights)) {
        const double uses = (double)tn_count(w->node) * w->sum.products / tn_count(w->weights);
        tn_prepare_operand(l, w->weights, weight_output_axis(w), uses / layout.tile_pixels);
    }
    return layout;
}

void tn_lower_window(tn_lowering *l, const tn_node *node)
{
    const window w = describe(node);
    tn_shader *shader =
        tn_shader_begin(l, tn_add_buffer(l, prepare(l, &w), tn_format_for(l, node)));
    declare_row(shader, &w);
    define_source(shader, &w);
    if (w.weights) {
        define_weights(shader, &w);
        define_bias(shader, &w);
    } else {
        tn_text_add(&shader->code, "\n#define combine %s\n#define initial(p, s) vec4(%s)\n",
                    tn_shader_operator(shader, w.sum.additive ? TN_ADD : TN_MAXIMUM),
                    tn_shader_number(shader, "identity", tn_reduction_identity(node->pool.kind)));
    }
    tn_shader_include(shader, tn_file_window_glsl);
    tn_shader_include(shader, w.dense     ? tn_file_conv_glsl
                              : w.weights ? tn_file_depthwise_glsl
                                          : tn_file_pool_glsl);
    const tn_sum_report report = tn_draw_sum(shader, &w.sum);

    const char *kernel = w.weights && !w.dense ? "depthwise" : tn_op_name(node->op);
    tn_pass_info *pass = tn_end_kernel_pass(l, kernel, node, shader->result);
    pass->blend = report.blended;
    pass->blend_reason = report.reason;
    pass->macs = (uint64_t)tn_count(node) * w.sum.products /
                 (node->op == TN_OP_CONV ? node->conv.widening : 1);
}
