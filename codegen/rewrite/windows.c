/* Brings convolutions and pools to the forms that their kernel is fast on. */
#include "rewrite/rules.h"

/* A window pads for free, and without a size in its source. */
tn_node *tn_merge_padding(const tn_rewriter *rewriter, tn_node *node)
{
    const bool sums =
        node->op == TN_OP_CONV || (node->op == TN_OP_POOL && node->pool.kind == TN_REDUCE_SUM);
    const tn_node *pad = sums ? node->inputs[0] : NULL;
    if (!pad || pad->op != TN_OP_PAD || pad->pad.mode != TN_PAD_CONSTANT || pad->pad.value != 0)
        return NULL;
    tn_node *x = pad->inputs[0];
    if (x->shape.dims[0] != pad->shape.dims[0] || x->shape.dims[1] != pad->shape.dims[1])
        return NULL;
    tn_window *window = node->op == TN_OP_CONV ? &node->conv.window : &node->pool.window;
    for (int axis = 2; axis < x->shape.rank; axis++) {
        const int added = pad->shape.dims[axis] - x->shape.dims[axis];
        window->axes[axis - 2].pad_before += pad->pad.before[axis];
        window->axes[axis - 2].pad_after += added - pad->pad.before[axis];
    }
    (void)rewriter;
    node->inputs[0] = x;
    x->uses++;
    return node;
}

/* The kernel needs groups that start at a whole texel, on both sides. Others are merged until they
 * do, with zeros between them in the weights. Depthwise convolutions have a kernel of their own. */
tn_node *tn_widen_groups(const tn_rewriter *rewriter, tn_node *node)
{
    if (node->op != TN_OP_CONV || node->inputs[1]->shape.dims[1] <= 1)
        return NULL;
    tn_graph *graph = rewriter->graph;
    tn_job *job = graph->job;
    const tn_shape *shape = &node->inputs[1]->shape;
    const int groups = node->conv.groups, outputs = shape->dims[0] / groups, depth = shape->dims[1];
    const int aligning = (outputs | depth) % 4 == 0 ? 1 : (outputs | depth) % 2 == 0 ? 2 : 4;
    const int merged = groups % aligning ? groups : aligning;
    if (merged == 1)
        return NULL;

    const tn_shape diagonal_shape = TN_SHAPE(job, merged, 1, merged, 1);
    double *diagonal = TN_NEW(job, double, tn_shape_count(&diagonal_shape));
    for (int i = 0; i < merged; i++)
        diagonal[i * merged + i] = 1;
    tn_node *weights = tn_reshape(graph, node->inputs[1],
                                  TN_SHAPE(job, groups / merged, merged, outputs, 1,
                                           tn_shape_product(shape, 1, shape->rank)));
    weights = tn_binary(graph, TN_MULTIPLY, weights,
                        tn_constant(graph, TN_FLOAT32, diagonal_shape, diagonal));
    weights = tn_reshape(graph, weights, tn_shape_with(job, shape, 1, depth * merged));
    tn_node *wide = tn_conv(graph, node->inputs[0], weights, node->inputs[2], &node->conv.window,
                            groups / merged);
    wide->type = node->type;
    wide->conv.widening = merged;
    return wide;
}
