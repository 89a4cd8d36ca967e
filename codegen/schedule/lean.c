#include "schedule/lean.h"

#include "schedule/precision.h"
#include "schedule/sliding.h"
#include "schedule/sum.h"
#include "schedule/trace.h"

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
    /* These are what Mali's compiler was seen to need. */
    LANE_MASK_REGISTERS = 4,
    HELD_LANE_MASK_REGISTERS = 8,
    COORDINATE_REGISTERS = 3,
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

/* For the masks of a row that cannot be worked out before the loop. */
static int mask_registers(const tn_sliding *w, int pixels)
{
    const int border =
        tn_may_be_padded(w, 0) && w->window_runs[0] > 1 ? tn_row_length(w, pixels) : 0;
    return border + (w->taps > 1 && tn_has_ragged_depth(w) ? LANE_MASK_REGISTERS : 0);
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
    return sums + (w->dense ? tn_input_lanes(w) : 4) * row + weights + addresses +
           mask_registers(w, pixels);
}

/* For the sums, and all that is fetched in so many runs. */
static int turn_registers(const tn_sliding *w, const tn_variant *variant, int runs)
{
    const int weights = w->taps * tn_input_lanes(w) * variant->slices;
    return 4 *
           (variant->pixels * variant->slices + runs * (run_inputs(w, variant->pixels) + weights));
}

static bool epilogue_fetches(const tn_node *node)
{
    for (int i = node->operand_count; i < node->input_count; i++)
        if (!tn_is_scalar_constant(node->inputs[i]))
            return true;
    return false;
}

/* What the runs of an unrolled window have in common, a compiler works out once and holds. */
static int held_registers(const tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                          const tn_variant *variant)
{
    int held = tn_input_lanes(w) * (variant->slices - 1); /* the layers of further weights */
    /* Unless a row begins where a tile of the input does, each texel has a place and a layer. */
    if (variant->pixels * w->axes[0].stride % tn_read_tile_pixels(s, &w->x, w->channel_axis))
        held += 2 * tn_row_length(w, variant->pixels) * w->window_runs[0];
    if (tn_has_ragged_depth(w))
        held += HELD_LANE_MASK_REGISTERS;
    return held + (epilogue_fetches(node) ? COORDINATE_REGISTERS : 0);
}

static bool may_unroll_window(const tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                              const tn_variant *variant)
{
    if (tn_runs_per_slice(w) > MOST_WINDOW_RUNS || tn_is_short_of_registers(s))
        return false;
    if (s->target->has_spare_registers || variant->pixels * variant->slices == 1)
        return true;
    /* Half floats leave room, and only an unrolled window is multiplied in them. */
    if (s->desc->precision == TN_PRECISION_FP16_ARITHMETIC && w->has_weights &&
        tn_format_for(s, node) == TN_RGBA16F)
        return true;
    return tn_window_registers(s, w, variant->pixels, variant->slices) +
               held_registers(s, node, w, variant) <=
           s->target->registers;
}

int tn_choose_turn_slices(const tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                          const tn_variant *variant)
{
    if (s->target->software || variant->weights != TN_WEIGHTS_TEXTURE || tn_sum_is_split(s, w) ||
        tn_takes_a_pair(variant->pixels, variant->slices))
        return 0;
    if (tn_runs_per_slice(w) > 1 && !may_unroll_window(s, node, w, variant))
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

/* The most runs of a turn that follow each other without the branch around a row of padding. */
static int unbranched_runs(const tn_sliding *w, const tn_read *source)
{
    if (!w->turn_slices)
        return 1;
    int runs = w->window_runs[0];
    for (int i = 1; i < w->spatial_rank; i++) {
        const int axis = tn_sliding_axis(w, i);
        const tn_inside *inside = &source->inside[axis];
        runs *= source->skipped_axes >> axis & 1 ? tn_max(inside->end - inside->first, 1)
                                                 : w->window_runs[i];
    }
    return runs;
}

tn_fences tn_choose_fences(const tn_scheduler *s, const tn_stage *stage)
{
    const tn_sliding *w = &stage->window.sliding;
    if (!s->target->fetches_early || s->target->software ||
        stage->window.weights != TN_WEIGHTS_TEXTURE)
        return TN_FENCE_NOTHING;
    const tn_tiling *tiling = &stage->result->tiling;
    const tn_variant tile = {.pixels = tiling->tile_pixels, .slices = tiling->tile_slices};
    const int runs = unbranched_runs(w, tn_find_read(stage, "source"));
    /* With few registers, a compiler does hold back enough for a tile of one texel. */
    const bool overflows = tn_is_short_of_registers(s)
                               ? tile.pixels * tile.slices > 1
                               : turn_registers(w, &tile, runs) > s->target->registers;
    if (!overflows)
        return TN_FENCE_NOTHING;
    return w->dense && w->taps > 1 ? TN_FENCE_TAPS : runs > 1 ? TN_FENCE_RUNS : TN_FENCE_NOTHING;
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
