#include "schedule/lean.h"

#include "schedule/sliding.h"
#include "schedule/sum.h"

#include <math.h>

enum {
    ADDRESS_REGISTERS = 8, /* coordinates, cursors and the counter */
    /* Of multiply-adds in a turn. Past the first the loop's own cost is negligible, and past the
     * second the code would crowd the instruction cache. */
    ENOUGH_IN_A_TURN = 256,
    MOST_IN_A_TURN = 2048,
    MOST_TURN_SLICES = 4,
    MOST_WINDOW_RUNS = 9,
    AMPLE_REGISTERS = 64,
};

/* Of the registers, that a turn's fetches may fill. Compilers issue them all first, and so give up
 * occupancy, but they hold some back rather than spill. */
#define TURN_SHARE 1.25

/* The texels that a run fetches besides its weights. */
static int run_inputs(const tn_sliding *w, int pixels)
{
    return tn_row_length(w, pixels) + (w->gate.node != NULL);
}

bool tn_is_short_of_registers(const tn_scheduler *s)
{
    return s->target->registers < AMPLE_REGISTERS;
}

int tn_window_registers(const tn_scheduler *s, const tn_sliding *w, int pixels, int slices)
{
    const int sums = 4 * pixels * slices, row = run_inputs(w, pixels);
    const int weights = !w->has_weights ? 0 : 4 * (w->dense ? tn_input_lanes(w) : w->taps);
    /* VideoCore's compiler holds a loop's sums twice, and whole texels for all of a tap. */
    if (tn_is_short_of_registers(s))
        return 2 * sums + 4 * row + weights * slices + ADDRESS_REGISTERS;
    /* Without a loop, compilers begin on the next row's addresses early. */
    const int addresses = ADDRESS_REGISTERS * (tn_dim_same(w->slice_runs, 1) ? 2 : 1);
    return sums + (w->dense ? tn_input_lanes(w) : 4) * row + weights + addresses;
}

/* For the sums, and all that is fetched in so many runs. */
static int turn_registers(const tn_sliding *w, const tn_variant *variant, int runs)
{
    const int weights = w->taps * tn_input_lanes(w) * variant->slices;
    return 4 *
           (variant->pixels * variant->slices + runs * (run_inputs(w, variant->pixels) + weights));
}

int tn_choose_turn_slices(const tn_scheduler *s, const tn_sliding *w, const tn_variant *variant)
{
    if (s->target->software || variant->weights != TN_WEIGHTS_TEXTURE || tn_sum_is_split(s, w) ||
        tn_takes_a_pair(variant->pixels, variant->slices) ||
        tn_runs_per_slice(w) > MOST_WINDOW_RUNS)
        return 0;
    if (tn_is_short_of_registers(s) && tn_runs_per_slice(w) > 1)
        return 0;
    const int per_slice =
        tn_runs_per_slice(w) * w->taps * tn_input_lanes(w) * 4 * variant->pixels * variant->slices;
    if (per_slice > MOST_IN_A_TURN)
        return 0;
    int slices = 1;
    while (slices < MOST_TURN_SLICES && slices * per_slice < ENOUGH_IN_A_TURN &&
           turn_registers(w, variant, 2 * slices) <= s->target->registers * TURN_SHARE &&
           tn_dim_same(tn_dim_modulo(w->slice_runs, 2 * slices), 0))
        slices *= 2;
    return slices;
}

/* Of the `count` places that a tile reads along an axis, `step` apart, those that need no guard.
 * The window of its first pixel ends within the padding, and without padding there, whatever lies
 * past the end only goes into pixels that do too. No size comes into it, so sizes share programs.
 */
static tn_inside inside_along(const tn_window_axis *axis, const char *parameter, int count,
                              int step)
{
    const double extent = (axis->size - 1.0) * axis->dilation + 1,
                 after = tn_dim_high(axis->pad_after);
    const double first = fmax(ceil(tn_dim_high(axis->pad_before) / step), 0);
    const double end = after > 0 ? ceil((extent - after) / step) : count;
    return first < end ? (tn_inside){parameter, (int)first, (int)end} : (tn_inside){0};
}

void tn_trim_window_guards(const tn_scheduler *s, const tn_stage *stage, tn_read *source)
{
    const tn_sliding *w = &stage->window.sliding;
    const bool runs_are_constants = w->turn_slices || stage->window.weights == TN_WEIGHTS_LITERAL;
    if (w->window_runs[0] == 1)
        source->inside[tn_sliding_axis(w, 0)] = inside_along(
            &w->axes[0], "offset", tn_contiguous_length(w, stage->result->tiling.tile_pixels), 1);
    for (int i = 1; i < w->spatial_rank; i++) {
        const int axis = tn_sliding_axis(w, i);
        if (!tn_is_short_of_registers(s))
            source->skipped_axes |= source->guarded_axes & 1u << axis;
        if (runs_are_constants)
            source->inside[axis] = inside_along(&w->axes[i], tn_run_variable(i), w->window_runs[i],
                                                w->axes[i].dilation);
    }
}

static bool holds_only_halves(const tn_source *source)
{
    if (source->kind == TN_SOURCE_CHOICE)
        return holds_only_halves(source->if_negative) && holds_only_halves(source->otherwise);
    if (source->kind == TN_SOURCE_NUMBER)
        return tn_dim_same(source->number, 0);
    return source->kind == TN_SOURCE_TENSOR && source->buffer->format == TN_RGBA16F;
}

/* What the choice of precisions left at 32 bits needs them in its arithmetic too. */
bool tn_may_multiply_halves(const tn_scheduler *s, const tn_stage *stage)
{
    const tn_read *gate = tn_find_read(stage, "gate");
    return s->desc->precision == TN_PRECISION_FP16_ARITHMETIC &&
           stage->window.route == TN_SUM_STEPPED && stage->window.sliding.has_weights &&
           stage->result->format == TN_RGBA16F &&
           holds_only_halves(tn_find_read(stage, "source")->source) &&
           holds_only_halves(tn_find_read(stage, "weights")->source) &&
           (!gate || holds_only_halves(gate->source));
}
