#include "schedule/quads.h"

#include "schedule/cost.h"
#include "schedule/sliding.h"

#include <math.h>

/* Of a quad's fragment beyond a pair's, in fetches: it finds two tiles, and joins its sums twice.
 */
#define QUAD_COST 20

bool tn_quads_allowed(const tn_sliding *w, const tn_variant *variant)
{
    const tn_tiling tiling = tn_sliding_tiling(w, variant);
    return tiling.paired && tn_is_long_axis(&tiling.shape, tiling.pixel_axis);
}

/* What quads save over pairs in the direct sum, which stands for Winograd's too. */
static double saving(const tn_node *node, const tn_variant *variant)
{
    const tn_sliding w = tn_describe_sliding(node);
    const tn_tiling tiling = tn_sliding_tiling(&w, variant);
    const double weights = 2 * w.taps * tn_input_lanes(&w);
    const double own =
        tn_row_length(&w, variant->pixels) + TN_CPU_MULTIPLY_ADD_COST * weights * variant->pixels;
    const double slices = tn_likely(w.slice_runs), window = tn_runs_per_slice(&w);
    const double pair = (own + weights) * window * ceil(slices / 2);
    const double quad = (2 * own + weights) * window * ceil(slices / 4) + QUAD_COST;

    double tiles = 1; /* that have the same weights, and are evened by a spare one */
    for (int i = 0; i < tn_min(w.spatial_rank, 2); i++)
        tiles *= tn_likely(tn_tiles_along(&tiling, tn_sliding_axis(&w, i)));
    return tn_likely(tn_fragment_count(&tiling)) * (pair - quad * 2 * ceil(tiles / 2) / tiles);
}

/* Whether the two are likely to have the same program. */
static bool are_alike(const tn_node *a, const tn_node *b)
{
    if (a->op != b->op || a->step_count != b->step_count || a->shape.rank != b->shape.rank)
        return false;
    for (int i = 0; i < a->step_count; i++)
        if (a->steps[i].op != b->steps[i].op)
            return false;
    if (a->op != TN_OP_CONV)
        return true;
    const int x = a->shape.rank - 3;
    const tn_window_axis *along_a = &a->conv.window.axes[x], *along_b = &b->conv.window.axes[x];
    return a->conv.groups == b->conv.groups && along_a->size == along_b->size &&
           along_a->stride == along_b->stride;
}

/* Layers that are alike decide together, or each kind would take two programs. */
static void decide_for_kind(tn_scheduler *s, const tn_node *node, const tn_variant *variant)
{
    double total = 0;
    for (int id = 0; id < s->graph->node_count; id++)
        if (are_alike(node, s->graph->nodes[id]))
            total +=
                fmin(fmax(saving(s->graph->nodes[id], variant), -TN_PROGRAM_COST), TN_PROGRAM_COST);
    for (int id = 0; id < s->graph->node_count; id++)
        if (are_alike(node, s->graph->nodes[id]))
            s->values[id].kind_sharing = total > 0 ? TN_SHARING_QUADS : TN_SHARING_PAIRS;
}

bool tn_quads_pay(tn_scheduler *s, const tn_node *node, const tn_variant *variant)
{
    const double own = saving(node, variant);
    if (fabs(own) > TN_PROGRAM_COST)
        return own > 0;
    if (tn_value_of(s, node)->kind_sharing == TN_SHARING_UNDECIDED)
        decide_for_kind(s, node, variant);
    return tn_value_of(s, node)->kind_sharing == TN_SHARING_QUADS;
}
