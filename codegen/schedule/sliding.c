#include "schedule/sliding.h"

enum {
    MAX_TAPS = 7
};

bool tn_slides(const tn_node *node)
{
    return node->op == TN_OP_CONV || node->op == TN_OP_MATMUL || node->op == TN_OP_POOL;
}

void tn_share_into_runs(tn_sliding *w, int most_taps)
{
    for (w->taps = most_taps; w->axes[0].size % w->taps;)
        w->taps--;
    for (int i = 0; i < TN_MAX_SPATIAL_RANK; i++)
        w->window_runs[i] = w->axes[i].size / (i ? 1 : w->taps);
    w->slice_runs = tn_dim_max(tn_dim_divide_up(w->depth, 4), 1);
}

/* The weights give the depth, since the input's channels may be open and only required to match. */
static void describe_channels(const tn_node *node, tn_sliding *w)
{
    const int groups = node->op == TN_OP_CONV ? node->conv.groups : 1;
    w->depth = w->group_outputs = tn_dim_of(1);
    if (!w->has_weights)
        return;
    w->weights = tn_node_operand(node->inputs[1]);
    w->bias = tn_node_operand(node->inputs[2]);
    w->depth = w->weights.shape.dims[tn_weight_input_axis(w)];
    w->group_outputs = tn_dim_divide(w->shape.dims[w->channel_axis], groups);
    w->dense = groups == 1 || !tn_dim_same(w->depth, 1);
    w->grouped = groups > 1;
}

tn_sliding tn_describe_sliding(const tn_node *node)
{
    const bool is_pool = node->op == TN_OP_POOL, is_matmul = node->op == TN_OP_MATMUL;
    tn_sliding w = {.shape = node->shape,
                    .x = tn_node_operand(node->inputs[0]),
                    .has_weights = !is_pool,
                    .additive = !is_pool || node->pool.kind == TN_REDUCE_SUM,
                    .is_matmul = is_matmul,
                    .channel_axis = is_matmul ? node->shape.rank - 1 : 1,
                    .spatial_rank = is_matmul ? 1 : node->shape.rank - 2};
    const tn_window *given = is_pool ? &node->pool.window : &node->conv.window;
    for (int i = 0; i < TN_MAX_SPATIAL_RANK; i++)
        w.axes[i] = !is_matmul && i < w.spatial_rank
                        ? given->axes[w.spatial_rank - 1 - i]
                        : (tn_window_axis){.size = 1, .stride = 1, .dilation = 1};
    describe_channels(node, &w);
    tn_share_into_runs(&w, MAX_TAPS);
    return w;
}

void tn_forget_packing(tn_sliding *w)
{
    w->packed = NULL;
    w->packing = (tn_packing){0};
    w->texel_slices = 0;
    w->source_scale = 0;
}

int tn_sliding_axis(const tn_sliding *w, int i)
{
    return w->shape.rank - 1 - w->is_matmul - i;
}

int tn_weight_output_axis(const tn_sliding *w)
{
    return w->is_matmul ? w->channel_axis : 0;
}

int tn_weight_input_axis(const tn_sliding *w)
{
    return w->is_matmul ? w->channel_axis - 1 : 1;
}

int tn_runs_per_slice(const tn_sliding *w)
{
    return w->window_runs[0] * w->window_runs[1] * w->window_runs[2];
}

tn_dim tn_run_count(const tn_sliding *w)
{
    return tn_dim_multiply(w->slice_runs, tn_runs_per_slice(w));
}

void tn_locate_run(const tn_sliding *w, int run, int *at)
{
    for (int i = 0; i < TN_MAX_SPATIAL_RANK; run /= w->window_runs[i++])
        at[i] = run % w->window_runs[i];
    at[TN_MAX_SPATIAL_RANK] = run;
}

const char *tn_run_variable(int i)
{
    static const char *const NAMES[] = {"run.x", "run.y", "run.z"};
    return NAMES[i];
}

tn_dim tn_products(const tn_sliding *w)
{
    return tn_dim_multiply(w->depth, w->has_weights ? tn_runs_per_slice(w) * w->taps : 0);
}

int tn_contiguous_length(const tn_sliding *w, int pixels)
{
    return (pixels - 1) * w->axes[0].stride + (w->taps - 1) * w->axes[0].dilation + 1;
}

int tn_row_length(const tn_sliding *w, int pixels)
{
    return tn_min(tn_contiguous_length(w, pixels), pixels * w->taps);
}

int tn_input_lanes(const tn_sliding *w)
{
    if (!w->dense)
        return 1;
    return tn_dim_is_open(w->depth) ? 4 : tn_min(tn_max((int)tn_dim_low(w->depth), 1), 4);
}

bool tn_may_be_padded(const tn_sliding *w, int i)
{
    return tn_dim_high(w->axes[i].pad_before) > 0 || tn_dim_high(w->axes[i].pad_after) > 0;
}

bool tn_has_ragged_depth(const tn_sliding *w)
{
    return (tn_dim_is_open(w->depth) || tn_dim_low(w->depth) > 4) &&
           !tn_dim_same(tn_dim_modulo(w->depth, 4), 0);
}

tn_tiling tn_sliding_tiling(const tn_sliding *w, const tn_variant *variant)
{
    tn_tiling tiling = tn_tiling_along(&w->shape, w->channel_axis, tn_sliding_axis(w, 0));
    if (variant->weights == TN_WEIGHTS_TEXTURE)
        tiling.packing = w->packing;
    tn_set_tile(&tiling, tn_max(variant->pixels, 1), tn_max(variant->slices, 1));
    tiling.interleaved = variant->interleaved;
    tiling.quad_axes = variant->quads && tiling.paired ? tn_min(w->spatial_rank, 2) : 0;
    return tiling;
}

bool tn_has_one_constant_matrix(const tn_sliding *w)
{
    return w->dense && !w->grouped && w->weights.values && !tn_dim_is_open(w->group_outputs) &&
           !tn_dim_same(tn_products(w), 0) &&
           tn_dim_same(tn_dims_count(&w->weights.shape),
                       tn_dim_multiply(w->group_outputs, tn_products(w)));
}

/* Of such a matrix, whose dims are all fixed. */
static int outputs_of(const tn_sliding *w)
{
    return (int)tn_dim_low(w->group_outputs);
}

/* The weight that a run, tap and lane of the input have for one output; 0 past either end. */
static double weight_value(const tn_sliding *w, int run, int tap, int lane, int output)
{
    const int runs_per_slice = tn_runs_per_slice(w), depth = (int)tn_dim_low(w->depth);
    const int channel = run / runs_per_slice * 4 + lane, area = runs_per_slice * w->taps;
    if (channel >= depth || output >= outputs_of(w))
        return 0;
    if (w->is_matmul)
        return w->weights.values[channel * outputs_of(w) + output];
    return w->weights
        .values[(output * depth + channel) * area + run % runs_per_slice * w->taps + tap];
}

int tn_weight_texels_per_run(const tn_sliding *w, int slices)
{
    return tn_divide_up(outputs_of(w), 4 * slices) * slices * w->taps * tn_input_lanes(w);
}

const float *tn_weights_by_run(tn_job *job, const tn_sliding *w, int slices)
{
    const tn_shape order = {5,
                            {(int)tn_dim_low(tn_run_count(w)),
                             tn_divide_up(outputs_of(w), 4 * slices), w->taps, tn_input_lanes(w),
                             4 * slices}};
    float *values = TN_NEW(job, float, tn_shape_count(&order)), *next = values;
    int at[TN_MAX_RANK] = {0};
    do
        *next++ = (float)weight_value(w, at[0], at[2], at[3], at[1] * 4 * slices + at[4]);
    while (tn_shape_next(&order, at) >= 0);
    return values;
}
