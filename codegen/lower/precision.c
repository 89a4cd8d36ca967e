/* Half floats end at 65504. Past that a driver stores either that or infinity, and a softmax of
 * infinities is NaN. Run-time values are the caller's to keep in range, but the constants of a
 * model can be seen: an attention mask of -1e9, or a scale that was folded into weights. */
#include "lower/precision.h"

#include <math.h>

#define LARGEST_HALF 65504.0
/* A driver may flush what is under 2^-14 to zero, which must be little beside the largest value. */
#define LEAST_PEAK 0x1p-7

static double finite_peak(const double *values, int count)
{
    double peak = 0;
    for (int i = 0; i < count; i++)
        if (isfinite(values[i]))
            peak = fmax(peak, fabs(values[i]));
    return peak;
}

bool tn_suits_half(const tn_node *constant)
{
    const double peak = finite_peak(constant->values, tn_count(constant));
    return peak >= LEAST_PEAK && peak <= LARGEST_HALF;
}

static bool holds_large_constant(const tn_node *node)
{
    if (node->op == TN_OP_PAD)
        return finite_peak(&node->pad.value, 1) > LARGEST_HALF;
    return node->op == TN_OP_CONSTANT && finite_peak(node->values, tn_count(node)) > LARGEST_HALF;
}

/* How many of the node's first inputs say nothing about the size of its result. */
static int rescaled_inputs(const tn_node *node)
{
    if (node->op == TN_OP_CONV || node->op == TN_OP_MATMUL)
        return 2;
    return node->op == TN_OP_NORMALIZE && node->normalize.kind != TN_NORMALIZE_LOG_SOFTMAX;
}

void tn_choose_precisions(tn_lowering *l)
{
    if (l->desc->precision != TN_PRECISION_FP16)
        return;
    bool *large = TN_NEW(l->job, bool, l->graph->node_count);
    for (int id = 0; id < l->graph->node_count; id++) {
        const tn_node *node = l->graph->nodes[id];
        large[id] = holds_large_constant(node);
        for (int i = rescaled_inputs(node); i < node->input_count; i++)
            large[id] |= large[node->inputs[i]->id];
        l->values[id]->halved =
            !large[id] && (node->type == TN_FLOAT32 || node->type == TN_FLOAT16);
    }
}
