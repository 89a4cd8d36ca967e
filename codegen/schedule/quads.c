#include "schedule/quads.h"

#include "schedule/cost.h"
#include "schedule/sliding.h"
#include "schedule/winograd.h"

#include <math.h>

/* In fetches, as measured. A quad's fragment finds two tiles, and joins its sums twice. */
#define QUAD_COST 20
/* Of a run's weights, for each lane. Twice the sums spill more, which eats up a third of the
 * fetches that a quad shares in a 1x1 window, and all that a wider one would add. */
#define WEIGHTS_COST 1.3

bool tn_quads_allowed(const tn_sliding *w, const tn_variant *variant)
{
    const tn_tiling tiling = tn_sliding_tiling(w, variant);
    return tiling.paired && tn_is_long_axis(&tiling.shape, tiling.pixel_axis);
}

/* What quads save over pairs. */
static double saving(const tn_scheduler *s, const tn_node *node, const tn_variant *variant)
{
    const tn_sliding direct = tn_describe_sliding(node);
    const tn_sliding w = variant->winograd ? tn_winograd_product(s->job, &direct) : direct;
    const tn_tiling tiling = tn_sliding_tiling(&w, variant);
    const double weights = WEIGHTS_COST * tn_input_lanes(&w);
    const double products = 2 * w.taps * tn_input_lanes(&w) * variant->pixels;
    const double own = tn_row_length(&w, variant->pixels) + TN_CPU_MULTIPLY_ADD_COST * products;
    const double slices = tn_likely(w.slice_runs), window = tn_runs_per_slice(&w);
    const double pair = (own + weights) * window * ceil(slices / 2);
    const double quad = (2 * own + weights) * window * ceil(slices / 4) + QUAD_COST;

    double tiles = 1; /* that have the same weights, and are evened by a spare one */
    for (int i = 0; i < tn_min(w.spatial_rank, 2); i++)
        tiles *= tn_likely(tn_tiles_along(&tiling, tn_sliding_axis(&w, i)));
    return tn_likely(tn_fragment_count(&tiling)) * (pair - quad * 2 * ceil(tiles / 2) / tiles);
}

static bool have_same_steps(const tn_node *a, const tn_node *b)
{
    if (a->step_count != b->step_count)
        return false;
    for (int i = 0; i < a->step_count; i++)
        if (a->steps[i].op != b->steps[i].op)
            return false;
    return true;
}

/* Whether `b` is likely to have the program that `a` has under this variant. Winograd's product has
 * no epilogue. */
static bool are_alike(const tn_node *a, const tn_variant *variant, const tn_node *b)
{
    if (a->op != b->op || a->shape.rank != b->shape.rank ||
        !(variant->winograd || have_same_steps(a, b)))
        return false;
    if (a->op != TN_OP_CONV)
        return true;
    const int x = a->shape.rank - 3;
    const tn_window_axis *along_a = &a->conv.window.axes[x], *along_b = &b->conv.window.axes[x];
    return a->conv.groups == b->conv.groups && along_a->size == along_b->size &&
           along_a->stride == along_b->stride &&
           (a->inputs[0]->op == TN_OP_CONCAT) == (b->inputs[0]->op == TN_OP_CONCAT);
}

/* Layers that are alike decide together, since they share the time to compile. A quad's program
 * takes twice as long as a pair's, and a wide window's twice as long as a 1x1's. */
static void decide_for_kind(tn_scheduler *s, const tn_node *node, const tn_variant *variant)
{
    const double pair_program = TN_PROGRAM_COST * (tn_describe_sliding(node).taps > 1 ? 2 : 1);
    double all_quads = -pair_program, either = -2 * pair_program; /* their gains over all pairs */
    for (int id = 0; id < s->graph->node_count; id++)
        if (are_alike(node, variant, s->graph->nodes[id])) {
            const double gain = saving(s, s->graph->nodes[id], variant);
            all_quads += gain;
            either += fmax(gain, 0);
        }
    const tn_sharing sharing = either > fmax(all_quads, 0) ? TN_SHARING_EITHER
                               : all_quads > 0             ? TN_SHARING_QUADS
                                                           : TN_SHARING_PAIRS;
    for (int id = 0; id < s->graph->node_count; id++)
        if (are_alike(node, variant, s->graph->nodes[id]))
            s->values[id].kind_sharing = sharing;
}

bool tn_quads_pay(tn_scheduler *s, const tn_node *node, const tn_variant *variant)
{
    if (tn_value_of(s, node)->kind_sharing == TN_SHARING_UNDECIDED)
        decide_for_kind(s, node, variant);
    const tn_sharing sharing = tn_value_of(s, node)->kind_sharing;
    return sharing == TN_SHARING_EITHER ? saving(s, node, variant) > 0
                                        : sharing == TN_SHARING_QUADS;
}
