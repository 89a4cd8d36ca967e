#include "schedule/window.h"

#include "schedule/blocks.h"
#include "schedule/copy.h"
#include "schedule/cost.h"
#include "schedule/grid.h"
#include "schedule/lean.h"
#include "schedule/packed.h"
#include "schedule/sliding.h"
#include "schedule/stage.h"
#include "schedule/sum.h"

#include <float.h>
#include <math.h>

enum {
    /* llvmpipe takes about a quarter of a millisecond to compile each. */
    MAX_LITERAL_WEIGHTS = 4096,
    MAX_BLOCKS = 64, /* of one layer: each takes a draw */
};

static bool all_finite(const double *values, int count)
{
    for (int i = 0; i < count; i++)
        if (!isfinite((float)values[i]))
            return false;
    return true;
}

bool tn_weights_allowed(const tn_scheduler *s, const tn_sliding *w, tn_weight_source source)
{
    if (source == TN_WEIGHTS_TEXTURE || !tn_has_one_constant_matrix(w))
        return source == TN_WEIGHTS_TEXTURE;
    const double outputs = tn_dim_low(w->group_outputs);
    const double count = tn_dim_low(tn_dims_count(&w->weights.shape));
    if (source == TN_WEIGHTS_BLOCK)
        return outputs <= 4 * TN_BLOCK_TEXELS &&
               tn_dim_low(tn_run_count(w)) <= MAX_BLOCKS * tn_runs_per_block(w, tn_most_layers(s));
    /* Literals are the same in every fragment, so one tile has to span all the channels. */
    return count <= MAX_LITERAL_WEIGHTS && outputs <= 4 * tn_most_layers(s) &&
           !tn_sum_is_split(s, w) && all_finite(w->weights.values, (int)count);
}

void tn_prepare_window_operands(tn_scheduler *s, const tn_sliding *w, const tn_variant *variant)
{
    const tn_tiling tiling = tn_sliding_tiling(w, variant);
    const double rows = tn_likely(tn_fragment_count(&tiling)) * tn_likely(tn_run_count(w)) /
                        (tiling.paired ? 2 : 1);
    const double elements_read =
        rows * tn_row_length(w, tiling.tile_pixels) * tn_input_lanes(w) * (w->dense ? 1 : 4);
    tn_copy_if_cheaper(s, &w->x, w->channel_axis,
                       elements_read / fmax(tn_likely_elements(&w->x.shape), 1));
    /* At each fetch of a window, a branch takes a GPU more than the products do. An address that is
     * no fixed step from its neighbour's takes registers that the tile needs. */
    if (!s->target->software && w->dense && w->taps * tn_runs_per_slice(w) > 1)
        tn_copy_unless_linear(s, &w->x, w->channel_axis);
    if (!w->has_weights)
        return;
    const double uses = tn_likely_elements(&w->shape) * tn_likely(tn_products(w)) /
                        fmax(tn_likely_elements(&w->weights.shape), 1);
    tn_copy_if_cheaper(s, &w->weights, tn_weight_output_axis(w), uses / tiling.tile_pixels);
}

static tn_index window_run(const tn_sliding *w, tn_algebra *algebra, int i)
{
    return tn_index_variable(algebra, tn_run_variable(i), w->window_runs[i]);
}

/* In a stepped loop, run.w counts from the first slice of the turn. */
static tn_index run_slice(const tn_sliding *w, tn_algebra *algebra)
{
    if (!w->turn_slices)
        return tn_index_variable(algebra, "run.w", w->slice_runs);
    const tn_index turn =
        tn_index_variable(algebra, TN_TURN, tn_dim_divide(w->slice_runs, w->turn_slices));
    return tn_index_scale_add(algebra, turn, w->turn_slices,
                              tn_index_variable(algebra, "run.w", w->turn_slices));
}

/* The input channel of one lane in the run's slice. */
static tn_index run_channel(const tn_sliding *w, tn_algebra *algebra, const char *lane, int lanes)
{
    const tn_index within = tn_index_variable(algebra, lane, lanes);
    return tn_index_scale_add(algebra, run_slice(w, algebra), 4, within);
}

static void give_cursor(const tn_sliding *w, tn_read *read)
{
    read->has_cursor =
        w->turn_slices && read->source->kind == TN_SOURCE_TENSOR && !read->source->scattered;
}

/* Takes a coordinate of the result to that of the first element in its tile. */
static tn_index tile_start(tn_algebra *algebra, tn_index at, int span)
{
    return tn_index_affine(algebra, tn_index_divide(algebra, at, span), span, 0);
}

static tn_index input_channel(const tn_sliding *w, tn_algebra *algebra, tn_index output,
                              int tile_span)
{
    const int slices = tile_span / 4;
    if (!w->dense && slices > 1) { /* run.w is then the slice of the tile */
        const tn_index slice = tn_index_variable(algebra, "run.w", slices);
        return tn_index_scale_add(algebra,
                                  tn_index_scale_add(algebra, slice, 4, tn_index_lane(algebra)), 1,
                                  tile_start(algebra, output, tile_span));
    }
    if (!w->dense)
        return tn_index_divide(algebra, output, w->group_outputs);
    const tn_index channel = run_channel(w, algebra, TN_LANE, 4);
    if (!w->grouped)
        return channel;
    const tn_index group =
        tn_index_divide(algebra, tile_start(algebra, output, tile_span), w->group_outputs);
    return tn_index_scale_add(algebra, tn_index_multiply(algebra, group, w->depth), 1, channel);
}

static tn_read *begin_source(tn_scheduler *s, tn_stage *stage, const tn_sliding *w,
                             const char *name)
{
    const tn_tiling *tiling = &stage->result->tiling;
    tn_read *read = tn_begin_read(s, stage, name, "ivec4 run, int offset", w->x);
    tn_algebra *algebra = &read->algebra;
    for (int i = 0; i < w->spatial_rank; i++) {
        const tn_window_axis *axis = &w->axes[i];
        tn_index *at = &read->at[tn_sliding_axis(w, i)];
        tn_index tap = tn_index_affine(algebra, window_run(w, algebra, i),
                                       (int64_t)(i ? 1 : w->taps) * axis->dilation,
                                       tn_dim_subtract(0, axis->pad_before));
        if (i == 0) {
            const int length = tn_contiguous_length(w, tiling->tile_pixels);
            tap = tn_index_scale_add(algebra, tn_index_variable(algebra, "offset", length), 1, tap);
            *at = tile_start(algebra, *at, tiling->tile_pixels);
        }
        *at = tn_index_scale_add(algebra, *at, axis->stride, tap);
    }
    read->at[w->channel_axis] =
        input_channel(w, algebra, read->at[w->channel_axis], 4 * tiling->tile_slices);
    return read;
}

static void add_source_words(tn_scheduler *s, tn_stage *stage, const tn_sliding *w)
{
    tn_read *read = begin_source(s, stage, w, "source_words");
    read->gives_words = true;
    tn_end_read(s, stage, read, NULL);
}

static void add_source(tn_scheduler *s, tn_stage *stage, const tn_sliding *w)
{
    tn_read *read = begin_source(s, stage, w, "source");
    read->is_held = w->texel_slices > 0;
    read->in_steps = w->source_scale > 0;
    for (int i = 0; i < w->spatial_rank; i++)
        if (tn_may_be_padded(w, i))
            read->guarded_axes |= 1u << tn_sliding_axis(w, i);
    /* A weight of zero would not silence a NaN in an unused lane. */
    if (tn_has_ragged_depth(w))
        read->guarded_axes |= 1u << w->channel_axis;
    if (!w->additive) { /* shaders/maximum.glsl says why */
        read->through = "raised";
        read->fill = -FLT_MAX;
    }
    if (!s->target->software)
        tn_trim_window_guards(s, stage, read);
    tn_end_read(s, stage, read, NULL);
    give_cursor(w, read);
}

static void add_gate(tn_scheduler *s, tn_stage *stage, const tn_sliding *w)
{
    tn_read *read = tn_begin_read(s, stage, "gate", "ivec4 run", w->gate);
    const int channel_axis = w->channel_axis + w->gate.shape.rank - w->shape.rank;
    read->at[channel_axis] = run_channel(w, &read->algebra, TN_LANE, 4);
    if (tn_has_ragged_depth(w))
        read->guarded_axes = 1u << channel_axis;
    tn_end_read(s, stage, read, NULL);
    give_cursor(w, read);
}

/* All the weights of a tap in one turn lie at one place, in a layer each, so they share their
 * address. */
static tn_buffer *store_weights(tn_scheduler *s, const tn_stage *stage, const tn_sliding *w)
{
    tn_tiling tiling =
        tn_tiling_along(&w->weights.shape, tn_weight_output_axis(w), tn_weight_input_axis(w));
    tiling.tile_slices = stage->result->tiling.tile_slices;
    tiling.tile_pixels = tn_input_lanes(w) == 3 ? 4 : tn_input_lanes(w);
    tiling.tile_pixels *= tn_max(w->turn_slices, 1);
    const int earlier_buffers = s->schedule->buffer_count;
    tn_buffer *buffer = tn_store_constant(s, &w->weights, &tiling, tn_format_for(s, stage->node));
    buffer->is_mixed = w->weights_per_plane;
    if (buffer->id >= earlier_buffers && buffer->format == TN_RGBA32F && !buffer->is_mixed)
        buffer->grid = tn_find_grid(s->job, &w->weights, tiling.lane_axis);
    return buffer;
}

static tn_read *begin_weights(tn_scheduler *s, tn_stage *stage, const tn_sliding *w,
                              const char *name, tn_operand weights)
{
    tn_read *read = tn_begin_read(s, stage, name, "ivec4 run, int k, int c, int s", weights);
    tn_algebra *algebra = &read->algebra;
    read->at[tn_weight_output_axis(w)] = read->at[w->channel_axis];
    read->at[tn_weight_input_axis(w)] = run_channel(w, algebra, "c", tn_input_lanes(w));
    if (w->is_part) {
        const tn_dim last = tn_dim_subtract(w->weights.shape.dims[1], w->depth);
        const tn_index first =
            tn_index_offset(algebra, tn_dim_of(w->first_slice), tn_dim_low(last) / 4);
        read->at[1] = tn_index_scale_add(algebra, first, 4, read->at[1]);
    }
    for (int i = 0; i < w->spatial_rank - w->weights_per_plane && !w->is_matmul; i++) {
        const tn_index tap = i ? tn_index_constant(0) : tn_index_variable(algebra, "k", w->taps);
        read->at[tn_sliding_axis(w, i)] =
            tn_index_scale_add(algebra, window_run(w, algebra, i), i ? 1 : w->taps, tap);
    }
    return read;
}

static void add_weights(tn_scheduler *s, tn_stage *stage, const tn_sliding *w)
{
    tn_read *read = begin_weights(s, stage, w, "weights", w->weights);
    /* Laid out here, their unused lanes are zero. */
    const bool is_laid_out = w->weights.values && tn_likely_elements(&w->weights.shape) > 1;
    if (!is_laid_out && tn_has_ragged_depth(w))
        read->guarded_axes = 1u << tn_weight_input_axis(w);
    tn_end_read(s, stage, read, is_laid_out ? store_weights(s, stage, w) : NULL);
    give_cursor(w, read);
}

static void add_channel_read(tn_scheduler *s, tn_stage *stage, const tn_sliding *w,
                             const char *name, tn_operand operand)
{
    tn_read *read = tn_begin_read(s, stage, name, TN_TILE_PARAMETERS, operand);
    tn_index own[TN_MAX_RANK];
    tn_own_coordinates(stage, read, own);
    read->at[0] = own[w->channel_axis];
    tn_end_read(s, stage, read, NULL);
}

/* Along the axis that the words pack, the parameter counts words. */
static void add_packed_weights(tn_scheduler *s, tn_stage *stage, const tn_sliding *w)
{
    tn_buffer *words = tn_store_words(s, w, stage->result->tiling.tile_slices);
    tn_read *read = begin_weights(s, stage, w, "words", tn_buffer_operand(words));
    tn_algebra *algebra = &read->algebra;
    const int run_words = words->tiling.tile_pixels;
    if (w->dense)
        read->at[w->packed->word_axis] = tn_index_scale_add(
            algebra, run_slice(w, algebra), run_words, tn_index_variable(algebra, "c", run_words));
    read->gives_words = true;
    tn_end_read(s, stage, read, NULL);
    add_channel_read(s, stage, w, "scales", tn_buffer_operand(tn_store_scales(s, w)));
}

void tn_add_window_reads(tn_scheduler *s, tn_stage *stage, const tn_sliding *w,
                         tn_weight_source weights)
{
    stage->window.sliding = *w;
    stage->window.weights = weights;
    if (weights != TN_WEIGHTS_TEXTURE)
        tn_forget_packing(&stage->window.sliding);
    w = &stage->window.sliding;
    add_source(s, stage, w);
    if (w->gate.node)
        add_gate(s, stage, w);
    if (w->texel_slices)
        add_source_words(s, stage, w);
    if (w->packed)
        add_packed_weights(s, stage, w);
    else if (w->has_weights && weights == TN_WEIGHTS_TEXTURE)
        add_weights(s, stage, w);
    else if (w->has_weights)
        stage->window.weights_by_run =
            tn_weights_by_run(s->job, w, stage->result->tiling.tile_slices);
    if (w->has_weights)
        add_channel_read(s, stage, w, "initial", w->bias);
}

tn_stage *tn_add_window_stage(tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                              const tn_variant *variant, tn_format format)
{
    tn_tiling tiling = tn_sliding_tiling(w, variant);
    if (!s->target->software)
        tn_choose_row_axes(s, w, &tiling);
    tn_sliding turns = *w;
    turns.turn_slices = tn_choose_turn_slices(s, node, w, variant);
    tn_stage *stage = tn_add_stage(s, TN_KERNEL_WINDOW, node, &tiling, format);
    stage->sampled = variant->sampled;
    tn_add_window_reads(s, stage, &turns, variant->weights);
    stage->window.fences = tn_choose_fences(s, stage);
    return stage;
}
