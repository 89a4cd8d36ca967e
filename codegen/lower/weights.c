#include "lower/weights.h"

#include "kernels.h"
#include "lower/accessor.h"
#include "lower/storage.h"
#include "lower/tiling.h"

#include <math.h>

enum {
    /* llvmpipe takes about a quarter of a millisecond to compile each. */
    MAX_LITERAL_WEIGHTS = 4096,
    MAX_BLOCKS = 64, /* of one layer: each takes a draw */
};

static int weight_output_axis(const tn_sliding *w)
{
    return w->is_matmul ? w->channel_axis : 0;
}

static int weight_input_axis(const tn_sliding *w)
{
    return w->is_matmul ? w->channel_axis - 1 : 1;
}

/* All the weights of a tap lie at one place, in a layer each, so they share their address. */
static tn_buffer *store_weights(tn_shader *shader, const tn_sliding *w)
{
    tn_layout layout =
        tn_tiled_layout(&w->weights->shape, weight_output_axis(w), weight_input_axis(w));
    layout.tile_slices = shader->result->layout.tile_slices;
    layout.tile_pixels = tn_input_lanes(w) == 3 ? 4 : tn_input_lanes(w);
    return tn_store_constant(shader->lowering, w->weights, layout,
                             tn_format_for(shader->lowering, w->node));
}

static void define_texture_weights(tn_shader *shader, const tn_sliding *w)
{
    tn_accessor *a =
        tn_accessor_begin(shader, "weights", "ivec4 run, int k, int c, int s", w->weights);
    tn_algebra *algebra = &a->algebra;
    a->at[weight_output_axis(w)] = a->at[w->channel_axis];
    a->at[weight_input_axis(w)] =
        tn_index_scale_add(algebra, tn_run_coordinate(w, algebra, 3), 4,
                           tn_index_variable(algebra, "c", tn_input_lanes(w)));
    for (int i = 0; i < w->spatial_rank - w->weights_per_plane && !w->is_matmul; i++)
        a->at[tn_sliding_axis(w, i)] =
            i ? tn_run_coordinate(w, algebra, i)
              : tn_index_scale_add(algebra, tn_run_coordinate(w, algebra, 0), w->taps,
                                   tn_index_variable(algebra, "k", w->taps));
    if (w->weights->op == TN_OP_CONSTANT && tn_count(w->weights) > 1)
        a->buffer = store_weights(shader, w);
    else if (w->depth > 4 && w->depth % 4)
        a->guarded_axes = 1u << weight_input_axis(w);
    tn_accessor_define(shader, a);
}

/* The weight that a run, tap and lane of the input have for one output; 0 past either end. */
static double weight_value(const tn_sliding *w, int run, int tap, int lane, int output)
{
    const int runs_per_slice = tn_run_count(&w->sum) / w->sum.runs[3];
    const int channel = run / runs_per_slice * 4 + lane, area = runs_per_slice * w->taps;
    if (channel >= w->depth || output >= w->group_outputs)
        return 0;
    if (w->is_matmul)
        return w->weights->values[channel * w->group_outputs + output];
    return w->weights
        ->values[(output * w->depth + channel) * area + run % runs_per_slice * w->taps + tap];
}

/* Of one run, padded to whole tiles. */
static int texels_per_run(const tn_sliding *w, int slices)
{
    return tn_divide_up(w->group_outputs, 4 * slices) * slices * w->taps * tn_input_lanes(w);
}

/* In the order run, tile, tap, lane, slice. */
static const float *weights_by_run(tn_job *job, const tn_sliding *w, int slices)
{
    const int lanes = tn_input_lanes(w), tiles = tn_divide_up(w->group_outputs, 4 * slices);
    const tn_shape order = TN_SHAPE(job, tn_run_count(&w->sum), tiles, w->taps, lanes, 4 * slices);
    float *values = TN_NEW(job, float, tn_shape_count(&order)), *next = values;
    int at[TN_MAX_RANK] = {0};
    do
        *next++ = (float)weight_value(w, at[0], at[2], at[3], at[1] * 4 * slices + at[4]);
    while (tn_shape_next(&order, at) >= 0);
    return values;
}

static void define_literal_weights(tn_shader *shader, const tn_sliding *w)
{
    const int slices = shader->result->layout.tile_slices;
    const int count = tn_run_count(&w->sum) * texels_per_run(w, slices);
    const float *values = weights_by_run(shader->job, w, slices);
    tn_text *code = &shader->code;
    tn_text_add(code, "\nconst vec4 WEIGHTS[%d] = vec4[](", count);
    for (int i = 0; i < 4 * count; i++)
        tn_text_add(code, "%s%s",
                    i % 4 ? ", "
                    : i   ? "),\n    vec4("
                          : "\n    vec4(",
                    tn_float_string(shader->job, values[i]));
    tn_text_add(code, "));\n");
    tn_shader_include(shader, tn_file_weights_literal_glsl);
}

int tn_runs_per_block(const tn_sliding *w, int slices)
{
    return TN_BLOCK_TEXELS / texels_per_run(w, slices);
}

static void define_block_weights(tn_shader *shader, const tn_sliding *w, tn_sum *sum)
{
    const tn_layout *layout = &shader->result->layout;
    tn_shader_constant(shader, "BLOCK_TEXELS", TN_BLOCK_TEXELS);
    tn_shader_int(shader, "slice_tiles", tn_tiles_along(layout, layout->lane_axis));
    tn_shader_define_coordinate(shader, "own_slice_tile", layout->lane_axis);
    tn_shader_include(shader, tn_file_weights_block_glsl);
    sum->block.weights = weights_by_run(shader->job, w, layout->tile_slices);
    sum->block.texels_per_run = texels_per_run(w, layout->tile_slices);
    sum->block.start_uniform = tn_shader_int(shader, "block_start", 0);
}

static bool is_one_constant_matrix(const tn_sliding *w)
{
    return w->dense && w->weights->op == TN_OP_CONSTANT && w->sum.products &&
           w->depth == w->x->shape.dims[w->channel_axis] &&
           tn_count(w->weights) == (int64_t)w->group_outputs * w->sum.products;
}

static bool all_finite(const tn_node *constant)
{
    for (int i = 0; i < tn_count(constant); i++)
        if (!isfinite((float)constant->values[i]))
            return false;
    return true;
}

bool tn_weights_allowed(const tn_lowering *l, const tn_sliding *w, tn_weight_source source)
{
    if (source == TN_WEIGHTS_TEXTURE || !is_one_constant_matrix(w))
        return source == TN_WEIGHTS_TEXTURE;
    if (source == TN_WEIGHTS_BLOCK)
        return w->group_outputs <= 4 * TN_BLOCK_TEXELS &&
               tn_run_count(&w->sum) <= MAX_BLOCKS * tn_runs_per_block(w, tn_most_layers(l));
    /* Literals are the same in every fragment, so one tile has to span all the channels. */
    return tn_count(w->weights) <= MAX_LITERAL_WEIGHTS &&
           w->group_outputs <= 4 * tn_most_layers(l) && !tn_sum_is_split(l, &w->sum) &&
           all_finite(w->weights);
}

void tn_prepare_weights(tn_lowering *l, const tn_sliding *w, int tile_pixels)
{
    const double uses =
        (double)tn_count(w->node) * w->sum.products / tn_max(tn_count(w->weights), 1);
    tn_prepare_operand(l, w->weights, weight_output_axis(w), uses / tile_pixels);
}

void tn_define_weights(tn_shader *shader, const tn_sliding *w, tn_weight_source source, tn_sum *sum)
{
    if (source == TN_WEIGHTS_LITERAL)
        define_literal_weights(shader, w);
    else if (source == TN_WEIGHTS_BLOCK)
        define_block_weights(shader, w, sum);
    else
        define_texture_weights(shader, w);
}
