#include "ir/infer.h"

#include "ir/shape.h"
#include "support/text.h"

static const char *shape_of(tn_job *job, const tn_node *node)
{
    return tn_shape_string(job, &node->shape);
}

static tn_shape infer_reshape(tn_job *job, const tn_node *node)
{
    if (tn_count(node) != tn_count(node->inputs[0]))
        tn_fail(job, TN_ERROR_INVALID, "cannot reshape %s to %s", shape_of(job, node->inputs[0]),
                shape_of(job, node));
    return node->shape;
}

static tn_shape infer_transpose(tn_job *job, const tn_node *node)
{
    const tn_shape *from = &node->inputs[0]->shape;
    tn_shape shape = {.rank = from->rank};
    unsigned seen = 0;
    for (int axis = 0; axis < from->rank; axis++) {
        const int source = node->permutation[axis];
        if (source < 0 || source >= from->rank || seen >> source & 1)
            tn_fail(job, TN_ERROR_INVALID, "the order of axes is no permutation of 0 to %d",
                    from->rank - 1);
        seen |= 1u << source;
        shape.dims[axis] = from->dims[source];
    }
    return shape;
}

static tn_shape infer_slice(tn_job *job, const tn_node *node)
{
    for (int axis = 0; axis < node->shape.rank; axis++) {
        const int size = node->inputs[0]->shape.dims[axis], count = node->shape.dims[axis];
        const int64_t first = node->slice.starts[axis];
        const int64_t last = first + (int64_t)(count - 1) * node->slice.steps[axis];
        if (count && (first < 0 || first >= size || last < 0 || last >= size))
            tn_fail(job, TN_ERROR_INVALID, "elements %lld to %lld are outside axis %d of %s",
                    (long long)first, (long long)last, axis, shape_of(job, node->inputs[0]));
    }
    return node->shape;
}

static tn_shape infer_expand(tn_job *job, const tn_node *node)
{
    const tn_shape shape = tn_shape_broadcast(job, &node->inputs[0]->shape, &node->shape);
    if (!tn_shape_equal(&shape, &node->shape))
        tn_fail(job, TN_ERROR_INVALID, "cannot broadcast %s to %s", shape_of(job, node->inputs[0]),
                shape_of(job, node));
    return shape;
}

static tn_shape infer_pad(tn_job *job, const tn_node *node)
{
    if (node->pad.mode != TN_PAD_CONSTANT && tn_count(node) && !tn_count(node->inputs[0]))
        tn_fail(job, TN_ERROR_INVALID, "an empty tensor can only be padded with a constant");
    return node->shape;
}

static tn_shape infer_concat(tn_job *job, const tn_node *node)
{
    const tn_shape *first = &node->inputs[0]->shape;
    int64_t total = 0;
    for (int i = 0; i < node->input_count; i++) {
        tn_shape part = node->inputs[i]->shape;
        total += part.dims[node->axis];
        part.dims[node->axis] = first->dims[node->axis];
        if (!tn_shape_equal(&part, first))
            tn_fail(job, TN_ERROR_INVALID, "cannot join %s and %s along axis %d",
                    tn_shape_string(job, first), shape_of(job, node->inputs[i]), node->axis);
    }
    return tn_shape_with(job, first, node->axis, total);
}

static tn_shape infer_pointwise(tn_job *job, const tn_node *node)
{
    tn_shape shape = {0};
    for (int i = 0; i < node->input_count; i++)
        shape = tn_shape_broadcast(job, &shape, &node->inputs[i]->shape);
    return shape;
}

static bool is_sane_distance(int64_t distance)
{
    return distance >= -TN_MAX_ELEMENTS && distance <= TN_MAX_ELEMENTS;
}

static int64_t window_positions(tn_job *job, const tn_window_axis *w, int size)
{
    if (w->size < 1 || w->stride < 1 || w->dilation < 1)
        tn_fail(job, TN_ERROR_INVALID,
                "the window has size %d, stride %d and dilation %d; each must be 1 or more",
                w->size, w->stride, w->dilation);
    const int64_t reach = (int64_t)(w->size - 1) * w->dilation + 1;
    if (!is_sane_distance(reach) || !is_sane_distance(w->pad_before) ||
        !is_sane_distance(w->pad_after) || !is_sane_distance((int64_t)w->stride * 64) ||
        !is_sane_distance((int64_t)w->dilation * 64))
        tn_fail(job, TN_ERROR_UNSUPPORTED, "the window or its padding is too large");
    const int64_t padded = (int64_t)size + w->pad_before + w->pad_after;
    if (padded < reach)
        tn_fail(job, TN_ERROR_INVALID, "a window of %lld does not fit in %lld padded elements",
                (long long)reach, (long long)padded);
    return (padded - reach) / w->stride + 1;
}

int tn_spatial_rank(tn_job *job, const tn_shape *x)
{
    if (x->rank < 3 || x->rank > 2 + TN_MAX_SPATIAL_RANK)
        tn_fail(job, x->rank < 3 ? TN_ERROR_INVALID : TN_ERROR_UNSUPPORTED,
                "the input is %s; expected a batch, channels and 1 to 3 spatial axes",
                tn_shape_string(job, x));
    return x->rank - 2;
}

static tn_shape infer_window(tn_job *job, const tn_shape *x, const tn_window *window, int channels)
{
    tn_spatial_rank(job, x);
    int64_t dims[TN_MAX_RANK] = {x->dims[0], channels}, taps = 1;
    for (int axis = 2; axis < x->rank; axis++) {
        dims[axis] = window_positions(job, &window->axes[axis - 2], x->dims[axis]);
        taps *= window->axes[axis - 2].size;
        if (taps > TN_MAX_ELEMENTS)
            tn_fail(job, TN_ERROR_UNSUPPORTED, "the window is too large");
    }
    return tn_shape_make(job, x->rank, dims);
}

static void check_bias(tn_job *job, const tn_node *bias, int outputs)
{
    if (bias->shape.rank != 1 || bias->shape.dims[0] != outputs)
        tn_fail(job, TN_ERROR_INVALID, "the bias is %s, expected %d", shape_of(job, bias), outputs);
}

static tn_shape infer_conv(tn_job *job, const tn_node *node)
{
    const tn_shape *x = &node->inputs[0]->shape, *weights = &node->inputs[1]->shape;
    const int groups = node->conv.groups;
    if (weights->rank != x->rank || x->rank < 2 || groups < 1 || weights->dims[0] % groups ||
        (int64_t)weights->dims[1] * groups != x->dims[1])
        tn_fail(job, TN_ERROR_INVALID, "weights of %s in %d group%s do not fit an input of %s",
                tn_shape_string(job, weights), groups, groups == 1 ? "" : "s",
                tn_shape_string(job, x));
    check_bias(job, node->inputs[2], weights->dims[0]);
    return infer_window(job, x, &node->conv.window, weights->dims[0]);
}

static tn_shape infer_matmul(tn_job *job, const tn_node *node)
{
    tn_shape a = node->inputs[0]->shape, b = node->inputs[1]->shape;
    const int rows = a.rank - 2, columns = a.rank - 1;
    if (a.dims[columns] != b.dims[rows])
        tn_fail(job, TN_ERROR_INVALID, "cannot multiply %s by %s", tn_shape_string(job, &a),
                tn_shape_string(job, &b));
    check_bias(job, node->inputs[2], b.dims[columns]);
    a.dims[columns] = b.dims[rows] = 1;
    return tn_shape_broadcast(job, &a, &b);
}

static tn_shape infer_reduction(tn_job *job, const tn_node *x, unsigned axes)
{
    tn_shape shape = x->shape;
    if (axes >> shape.rank)
        tn_fail(job, TN_ERROR_INVALID, "an axis is outside %s", shape_of(job, x));
    for (int axis = 0; axis < shape.rank; axis++)
        if (axes >> axis & 1)
            shape.dims[axis] = 1;
    return shape;
}

static tn_shape infer_sample(tn_job *job, const tn_node *node)
{
    tn_shape x = node->inputs[0]->shape, taps = node->inputs[1]->shape;
    if (node->operand_count > 2)
        taps = tn_shape_broadcast(job, &taps, &node->inputs[2]->shape);
    if (node->inputs[1]->shape.rank != x.rank + 1 ||
        node->inputs[node->operand_count - 1]->shape.rank != x.rank + 1 ||
        (node->operand_count == 2 && taps.dims[0] != 1))
        tn_fail(job, TN_ERROR_INVALID, "indices of %s do not fit %s", tn_shape_string(job, &taps),
                tn_shape_string(job, &x));
    if (!x.dims[node->axis] && tn_shape_count(&taps))
        tn_fail(job, TN_ERROR_INVALID, "cannot take elements from an empty axis");
    tn_shape one_tap = {.rank = x.rank};
    for (int axis = 0; axis < x.rank; axis++)
        one_tap.dims[axis] = taps.dims[axis + 1];
    x.dims[node->axis] = 1;
    return tn_shape_broadcast(job, &x, &one_tap);
}

tn_shape tn_infer_shape(tn_job *job, const tn_node *node)
{
    switch (node->op) {
    case TN_OP_INPUT:
    case TN_OP_CONSTANT:
        break;
    case TN_OP_RESHAPE:
        return infer_reshape(job, node);
    case TN_OP_TRANSPOSE:
        return infer_transpose(job, node);
    case TN_OP_SLICE:
        return infer_slice(job, node);
    case TN_OP_EXPAND:
        return infer_expand(job, node);
    case TN_OP_PAD:
        return infer_pad(job, node);
    case TN_OP_CONCAT:
        return infer_concat(job, node);
    case TN_OP_POINTWISE:
        return infer_pointwise(job, node);
    case TN_OP_CONV:
        return infer_conv(job, node);
    case TN_OP_MATMUL:
        return infer_matmul(job, node);
    case TN_OP_POOL:
        return infer_window(job, &node->inputs[0]->shape, &node->pool.window,
                            node->inputs[0]->shape.dims[1]);
    case TN_OP_REDUCE:
        return infer_reduction(job, node->inputs[0], node->reduce.axes);
    case TN_OP_NORMALIZE:
        infer_reduction(job, node->inputs[0], node->normalize.axes);
        return node->inputs[0]->shape;
    case TN_OP_SAMPLE:
        return infer_sample(job, node);
    }
    return node->shape;
}
