/* Checks all that does not depend on where the part lies. */
#include "ir/build.h"
#include "tiles/agreement.h"

#include <string.h>

/* -1 unless there is exactly one. */
static int differing_axis(const tn_shape *a, const tn_shape *b)
{
    int found = -1, count = 0;
    for (int axis = 0; axis < a->rank && a->rank == b->rank; axis++)
        if (a->dims[axis] != b->dims[axis]) {
            found = axis;
            count++;
        }
    return count == 1 ? found : -1;
}

static bool same_but_for(const int *a, const int *b, int count, int exempt)
{
    for (int i = 0; i < count; i++)
        if (i != exempt && a[i] != b[i])
            return false;
    return true;
}

static bool same_windows(const tn_node_pair *pair, const tn_window *a, const tn_window *b)
{
    for (int axis = 2; axis < pair->part->shape.rank; axis++) {
        const tn_window_axis *x = &a->axes[axis - 2], *y = &b->axes[axis - 2];
        if (x->size != y->size || x->stride != y->stride || x->dilation != y->dilation ||
            (axis != pair->axis && x->pad_before != y->pad_before))
            return false;
    }
    return pair->axis != 1;
}

static bool attributes_allow(const tn_node_pair *pair)
{
    const tn_node *a = pair->part, *b = pair->whole;
    const int axis = pair->axis, rank = a->shape.rank;
    switch (a->op) {
    case TN_OP_TRANSPOSE:
        return same_but_for(a->permutation, b->permutation, rank, -1);
    case TN_OP_SLICE:
        return same_but_for(a->slice.starts, b->slice.starts, rank, axis) &&
               same_but_for(a->slice.steps, b->slice.steps, rank, -1) && a->slice.steps[axis] > 0;
    case TN_OP_PAD:
        return same_but_for(a->pad.before, b->pad.before, rank, axis) &&
               a->pad.mode == b->pad.mode && a->pad.value == b->pad.value;
    case TN_OP_CONCAT:
        return a->axis == b->axis && a->axis != axis;
    case TN_OP_POINTWISE:
        return a->steps->op == b->steps->op;
    case TN_OP_CONV:
        return same_windows(pair, &a->conv.window, &b->conv.window);
    case TN_OP_POOL:
        return same_windows(pair, &a->pool.window, &b->pool.window) && a->pool.kind == b->pool.kind;
    case TN_OP_REDUCE:
        return a->reduce.axes == b->reduce.axes && a->reduce.kind == b->reduce.kind;
    case TN_OP_NORMALIZE:
        return a->normalize.axes == b->normalize.axes && a->normalize.kind == b->normalize.kind &&
               a->normalize.epsilon == b->normalize.epsilon && !(a->normalize.axes >> axis & 1);
    case TN_OP_SAMPLE:
        return a->axis == b->axis;
    default:
        return true;
    }
}

/* Whether positions along `from` of an input stay positions along the pair's axis. */
static bool carries_axis(const tn_node_pair *pair, int input, int from)
{
    const tn_node *node = pair->part;
    const tn_shape *shape = &node->inputs[input]->shape;
    if (node->op == TN_OP_RESHAPE)
        return tn_shape_product(shape, 0, from) == tn_shape_product(&node->shape, 0, pair->axis);
    if (node->op == TN_OP_TRANSPOSE)
        return node->permutation[pair->axis] == from;
    if (node->op == TN_OP_CONV && input > 0)
        return false;
    if (node->op == TN_OP_MATMUL && from == shape->rank - 1 - input && input < 2)
        return false;
    if (node->op == TN_OP_SAMPLE && node->axis == pair->axis && input > 0)
        return !node->inputs[input]->varies && from == pair->axis + 1;
    return from - shape->rank == pair->axis - node->shape.rank;
}

static bool constant_allows(tn_graph *part, tn_graph *whole, const tn_node_pair *pair, int input)
{
    tn_node *a = pair->part->inputs[input], *b = pair->whole->inputs[input];
    const double *in_part = tn_known_values(part, a), *in_whole = tn_known_values(whole, b);
    if (tn_shape_equal(&a->shape, &b->shape))
        return !tn_count(a) || memcmp(in_part, in_whole, tn_count(a) * sizeof *in_part) == 0;
    const int axis = differing_axis(&a->shape, &b->shape);
    return axis >= 0 && a->shape.dims[axis] == pair->part->shape.dims[pair->axis] &&
           b->shape.dims[axis] == pair->whole->shape.dims[pair->axis] &&
           carries_axis(pair, input, axis);
}

/* Gives the inputs that vary their pairs. */
static bool works_locally(tn_graph *part, tn_graph *whole, tn_node_pair *pairs, int id)
{
    const tn_node_pair *pair = &pairs[id];
    const tn_node *a = pair->part, *b = pair->whole;
    if (pair->axis < 0 || !tn_count(a) || !tn_count(b) || a->op != b->op ||
        a->input_count != b->input_count || !attributes_allow(pair))
        return false;
    for (int i = 0; i < a->input_count; i++) {
        const tn_node *x = a->inputs[i], *y = b->inputs[i];
        if (x->varies != y->varies || (!x->varies && !constant_allows(part, whole, pair, i)))
            return false;
        if (!x->varies)
            continue;
        const int from = differing_axis(&x->shape, &y->shape);
        if (from < 0 || !carries_axis(pair, i, from) ||
            (pairs[x->id].whole && pairs[x->id].whole != y))
            return false;
        pairs[x->id] = (tn_node_pair){x, y, from};
    }
    return true;
}

/* The first node whose result no longer follows the input's size says most about the cause. */
static const tn_node *first_to_lose_axis(const tn_node *a, const tn_node *b)
{
    for (int i = 0; i < tn_min(a->input_count, b->input_count); i++) {
        const tn_node *x = a->inputs[i], *y = b->inputs[i];
        if (x->varies && y->varies && differing_axis(&x->shape, &y->shape) < 0) {
            a = x;
            b = y;
            i = -1;
        }
    }
    return a;
}

tn_graph_pair tn_pair_graphs(tn_graph *part, tn_graph *whole)
{
    tn_job *job = part->job;
    const tn_node *a = part->outputs->node, *b = whole->outputs->node;
    tn_node_pair *pairs = TN_NEW(job, tn_node_pair, part->node_count);
    if (!a->varies || !b->varies)
        tn_fail(job, TN_ERROR_UNSUPPORTED, "the output does not depend on the input");
    pairs[a->id] = (tn_node_pair){a, b, differing_axis(&a->shape, &b->shape)};
    for (int id = a->id; id >= 0; id--)
        if (pairs[id].part && !works_locally(part, whole, pairs, id)) {
            tn_graph_resume(part, first_to_lose_axis(pairs[id].part, pairs[id].whole)->origin);
            tn_fail(job, TN_ERROR_UNSUPPORTED, "it needs the whole input, or depends on its size");
        }
    return (tn_graph_pair){.nodes = pairs,
                           .agreements = TN_NEW(job, tn_agreement, part->node_count),
                           .node_count = part->node_count,
                           .input = &pairs[part->inputs->node->id],
                           .output = &pairs[a->id]};
}
