#include "schedule/packed.h"

#include "plan/element.h"
#include "schedule/grid.h"
#include "schedule/packed_tiles.h"
#include "schedule/precision.h"
#include "schedule/sliding.h"
#include "schedule/sum.h"

#include <math.h>

enum {
    /* A packed half is a weight over its scale, which is under 2, times 2 to this power. That
     * keeps it clear of the subnormals, which shaders/unpack_halves.glsl may flush. */
    HALF_EXPONENT = 14,
};

/* Of a channel's peak: weights under it may be flushed. */
#define LEAST_HALF_SHARE 0x1p-28

/* Powers of two, so that a half float stays exact. NULL if a weight is not finite, or if one that
 * has to be `exact` is too small beside its channel's peak. */
static const tn_grid *scale_halves(tn_job *job, const tn_operand *weights, int axis, bool exact)
{
    const tn_axis_view view = tn_view_along(&weights->shape, axis);
    double *scales = TN_NEW(job, double, view.length);
    for (size_t place = 0; place < view.length; place++) {
        int exponent = 0;
        frexp(tn_view_peak(&view, weights->values, place), &exponent);
        scales[place] = ldexp(0.5, exponent);
    }
    for (size_t i = 0; i < tn_view_count(&view); i++) {
        const double share = fabs(weights->values[i]) / scales[tn_view_place(&view, i)];
        if (!isfinite(share) || (exact && share > 0 && share < LEAST_HALF_SHARE))
            return NULL;
    }
    return tn_copy(job, &(tn_grid){scales, 0}, 1, sizeof(tn_grid));
}

static void find_codes(tn_job *job, const tn_operand *weights, tn_packed *packed)
{
    packed->grid = tn_find_grid(job, weights, packed->output_axis);
    packed->per_word = packed->grid ? 4 : 2;
    if (!packed->grid && (packed->may_round || tn_holds_only_halves(weights)))
        packed->grid = scale_halves(job, weights, packed->output_axis, !packed->may_round);
}

/* Whether a run uses several weights that a word could hold, of whole texels. */
static bool suits_packing(const tn_sliding *w)
{
    if (!w->has_weights || !w->weights.values || tn_is_empty(w->weights.node) ||
        tn_dim_low(w->weights.shape.dims[tn_weight_output_axis(w)]) < 4)
        return false;
    return w->dense ? tn_input_lanes(w) > 1 : w->taps > 1 && w->window_runs[0] == 1;
}

static void choose_for_weights(tn_scheduler *s, const tn_node *node, tn_sliding *w)
{
    const tn_packed wanted = {
        .output_axis = tn_weight_output_axis(w),
        .word_axis = w->dense ? tn_weight_input_axis(w) : tn_sliding_axis(w, 0),
        .may_round = tn_value_of(s, node)->halved && tn_suits_half(w->weights.node)};
    tn_value *value = tn_value_of(s, w->weights.node);
    tn_packed *packed = value->packed;
    if (!packed || packed->output_axis != wanted.output_axis ||
        packed->word_axis != wanted.word_axis || packed->may_round != wanted.may_round) {
        packed = value->packed = tn_copy(s->job, &wanted, 1, sizeof wanted);
        find_codes(s->job, &w->weights, packed);
    }
    w->packed = packed->grid ? packed : NULL;
}

void tn_choose_packing(tn_scheduler *s, const tn_node *node, tn_sliding *w)
{
    if (!s->target->software || tn_sum_is_split(s, w))
        return;
    if (s->target->packed_weights && suits_packing(w))
        choose_for_weights(s, node, w);
    if (s->target->packed_results)
        tn_choose_tile_packing(s, node, w);
}

int tn_weight_fetches(const tn_sliding *w)
{
    const int per_word = w->packed ? w->packed->per_word : 1;
    return w->dense ? w->taps * tn_divide_up(tn_input_lanes(w), per_word)
                    : tn_divide_up(w->taps, per_word);
}

static uint32_t code_of(const tn_packed *packed, size_t channel, double weight)
{
    if (packed->per_word == 4)
        return (uint8_t)tn_byte_on_grid(packed->grid, channel, weight);
    return tn_half_from_float((float)ldexp(weight / packed->grid->scales[channel], HALF_EXPONENT));
}

/* A run of a dense layer takes the words of four channels, so there are whole runs of them. What
 * lies past the end is the code for zero. */
static tn_operand make_words(tn_job *job, const tn_sliding *w, int run_words)
{
    const tn_packed *packed = w->packed;
    const tn_axis_view from = tn_view_along(&w->weights.shape, packed->word_axis);
    const tn_dims shape =
        tn_dims_with(job, &w->weights.shape, packed->word_axis,
                     tn_dim_multiply(w->dense ? w->slice_runs : tn_dim_of(1), run_words));
    const tn_axis_view to = tn_view_along(&shape, packed->word_axis);
    const tn_axis_view channels = tn_view_along(&shape, packed->output_axis);
    double *words = TN_NEW(job, double, tn_view_count(&to));
    for (size_t i = 0; i < tn_view_count(&to); i++) {
        const size_t channel = tn_view_place(&channels, i);
        const double *row =
            w->weights.values + i / (to.length * to.inner) * from.length * to.inner + i % to.inner;
        uint32_t word = 0;
        for (int k = 0; k < packed->per_word; k++) {
            const size_t place = tn_view_place(&to, i) * packed->per_word + k;
            word |= code_of(packed, channel, place < from.length ? row[place * to.inner] : 0)
                    << 32 / packed->per_word * k;
        }
        words[i] = word;
    }
    return (tn_operand){.shape = shape, .values = words};
}

tn_buffer *tn_store_words(tn_scheduler *s, const tn_sliding *w, int slices)
{
    tn_packed *packed = w->packed;
    if (packed->words[slices - 1])
        return packed->words[slices - 1];
    const int run_words = tn_weight_fetches(w) / (w->dense ? w->taps : 1);
    const tn_operand words = make_words(s->job, w, run_words);
    tn_tiling tiling = tn_tiling_along(&words.shape, packed->output_axis, tn_weight_input_axis(w));
    tiling.tile_slices = slices;
    tiling.tile_pixels = w->dense ? run_words : 1;
    return packed->words[slices - 1] = tn_store_constant(s, &words, &tiling, TN_RGBA32UI);
}

tn_buffer *tn_store_scales(tn_scheduler *s, const tn_sliding *w)
{
    tn_packed *packed = w->packed;
    if (packed->scales && packed->source_scale == w->source_scale)
        return packed->scales;
    const tn_dim channels = w->weights.shape.dims[packed->output_axis];
    const size_t count = (size_t)tn_dim_low(channels);
    double *values = tn_copy(s->job, packed->grid->scales, count, sizeof *values);
    for (size_t i = 0; i < count && w->source_scale > 0; i++)
        values[i] *= w->source_scale;
    const tn_operand scales = {.shape = TN_DIMS(s->job, channels), .values = values};
    const tn_tiling tiling = tn_tiling_along(&scales.shape, 0, TN_NO_AXIS);
    packed->source_scale = w->source_scale;
    return packed->scales = tn_store_constant(s, &scales, &tiling, TN_RGBA32F);
}
