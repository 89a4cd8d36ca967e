/* Removes views that do nothing, and merges or reorders the others so that more of them do. */
#include "rewrite/rules.h"

static bool keeps_element_order(const tn_node *transpose)
{
    for (int axis = 0, previous = -1; axis < transpose->shape.rank; axis++) {
        if (transpose->shape.dims[axis] == 1)
            continue;
        if (transpose->permutation[axis] < previous)
            return false;
        previous = transpose->permutation[axis];
    }
    return true;
}

/* Brings the padding next to the convolution that may take it over. */
static tn_node *pad_after_transposing(tn_graph *graph, const tn_node *transpose, const tn_node *pad)
{
    tn_node *x = tn_transpose(graph, pad->inputs[0], transpose->permutation);
    int before[TN_MAX_RANK] = {0}, after[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        before[axis] = pad->pad.before[transpose->permutation[axis]];
        after[axis] = transpose->shape.dims[axis] - x->shape.dims[axis] - before[axis];
    }
    graph->origin = pad->origin;
    return tn_pad(graph, x, before, after, pad->pad.mode, pad->pad.value);
}

static tn_node *simplify_transpose(tn_graph *graph, const tn_node *node)
{
    tn_node *x = node->inputs[0];
    if (keeps_element_order(node))
        return tn_reshape(graph, x, node->shape);
    if (x->op == TN_OP_PAD && x->uses == 1)
        return pad_after_transposing(graph, node, x);
    if (x->op != TN_OP_TRANSPOSE)
        return NULL;
    int permutation[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        permutation[axis] = x->permutation[node->permutation[axis]];
    return tn_transpose(graph, x->inputs[0], permutation);
}

static tn_node *simplify_slice(tn_graph *graph, const tn_node *node)
{
    tn_node *x = node->inputs[0], merged = *node;
    bool whole = tn_shape_equal(&x->shape, &node->shape);
    for (int axis = 0; axis < node->shape.rank; axis++)
        whole &= node->slice.steps[axis] == 1;
    if (whole)
        return x;
    if (x->op != TN_OP_SLICE)
        return NULL;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        merged.slice.starts[axis] =
            x->slice.starts[axis] + node->slice.starts[axis] * x->slice.steps[axis];
        merged.slice.steps[axis] *= x->slice.steps[axis];
    }
    merged.inputs = x->inputs;
    return tn_graph_add(graph, &merged);
}

static tn_node *simplify_concat(tn_graph *graph, const tn_node *node)
{
    tn_node **parts = TN_NEW(graph->job, tn_node *, node->input_count);
    int count = 0;
    for (int i = 0; i < node->input_count; i++)
        if (tn_count(node->inputs[i]))
            parts[count++] = node->inputs[i];
    if (count == node->input_count && count > 1 && count <= TN_MAX_CONCAT_PARTS)
        return NULL;
    /* A wide one becomes a tree. */
    while (count > 1) {
        const int total = count;
        count = 0;
        for (int first = 0; first < total; first += TN_MAX_CONCAT_PARTS)
            parts[count++] = tn_concat(graph, parts + first,
                                       tn_min(total - first, TN_MAX_CONCAT_PARTS), node->axis);
    }
    return parts[0];
}

tn_node *tn_simplify_view(const tn_rewriter *rewriter, tn_node *node)
{
    tn_graph *graph = rewriter->graph;
    if (!tn_is_view(node))
        return NULL;
    tn_node *x = node->inputs[0];
    if (node->op == TN_OP_TRANSPOSE)
        return simplify_transpose(graph, node);
    if (node->op == TN_OP_SLICE)
        return simplify_slice(graph, node);
    if (node->op == TN_OP_CONCAT)
        return simplify_concat(graph, node);
    if (tn_shape_equal(&x->shape, &node->shape))
        return x;
    if (node->op == TN_OP_RESHAPE && x->op == TN_OP_RESHAPE)
        return tn_reshape(graph, x->inputs[0], node->shape);
    return NULL;
}
