#include "ir/build.h"

#include "ir/evaluate.h"
#include "ir/infer.h"

#include <assert.h>

/* For an operator that reads all of `inputs` and has no epilogue yet. */
static tn_node *add(tn_graph *graph, tn_node node, tn_node *const *inputs, int count)
{
    node.inputs = (tn_node **)inputs;
    node.input_count = count;
    node.operand_count = node.op == TN_OP_POINTWISE ? 0 : count;
    node.type = inputs[0]->type;
    node.shape = tn_infer_shape(graph->job, &node);
    return tn_graph_add(graph, &node);
}

tn_node *tn_add_input(tn_graph *graph, const tn_port_info *info, const void *data)
{
    int64_t dims[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < tn_min(info->shape.rank, TN_MAX_RANK); axis++)
        dims[axis] = info->shape.dims[axis];
    tn_node *node =
        tn_graph_add(graph, &(tn_node){.op = TN_OP_INPUT,
                                       .type = info->type,
                                       .shape = tn_shape_make(graph->job, info->shape.rank, dims),
                                       .input_index = graph->input_count});
    *TN_APPEND(graph->job, graph->inputs, graph->input_count) = (tn_graph_port){*info, node, data};
    return node;
}

tn_port_info *tn_add_output(tn_graph *graph, const char *name, tn_node *node)
{
    tn_graph_port *port = TN_APPEND(graph->job, graph->outputs, graph->output_count);
    port->info = (tn_port_info){.name = name, .type = node->type, .shape = node->shape};
    port->node = node;
    node->uses++;
    return &port->info;
}

tn_node *tn_constant(tn_graph *graph, tn_type type, tn_shape shape, const double *values)
{
    return tn_graph_add(
        graph, &(tn_node){.op = TN_OP_CONSTANT, .type = type, .shape = shape, .values = values});
}

tn_node *tn_constant_from_bytes(tn_graph *graph, tn_type type, tn_shape shape, const void *data)
{
    return tn_constant(graph, type, shape,
                       tn_decode_elements(graph->job, type, data, tn_shape_count(&shape)));
}

tn_node *tn_scalar(tn_graph *graph, double value)
{
    return tn_constant(graph, TN_FLOAT32, (tn_shape){0},
                       tn_copy(graph->job, &value, 1, sizeof value));
}

tn_node *tn_reshape(tn_graph *graph, tn_node *x, tn_shape shape)
{
    return add(graph, (tn_node){.op = TN_OP_RESHAPE, .shape = shape}, &x, 1);
}

tn_node *tn_transpose(tn_graph *graph, tn_node *x, const int *permutation)
{
    tn_node node = {.op = TN_OP_TRANSPOSE};
    for (int axis = 0; axis < x->shape.rank; axis++)
        node.permutation[axis] = permutation[axis];
    return add(graph, node, &x, 1);
}

tn_node *tn_slice(tn_graph *graph, tn_node *x, int axis, int start, int count, int step)
{
    axis = tn_shape_axis(graph->job, x->shape.rank, axis);
    tn_node node = {.op = TN_OP_SLICE, .shape = tn_shape_with(graph->job, &x->shape, axis, count)};
    for (int i = 0; i < x->shape.rank; i++)
        node.slice.steps[i] = i == axis && count > 1 ? step : 1;
    node.slice.starts[axis] = count ? start : 0;
    return add(graph, node, &x, 1);
}

tn_node *tn_expand(tn_graph *graph, tn_node *x, tn_shape shape)
{
    return add(graph, (tn_node){.op = TN_OP_EXPAND, .shape = shape}, &x, 1);
}

tn_node *tn_pad(tn_graph *graph, tn_node *x, const int *before, const int *after, tn_pad_mode mode,
                double value)
{
    tn_node node = {.op = TN_OP_PAD, .pad = {.mode = mode, .value = value}};
    int64_t dims[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int64_t kept =
            (int64_t)x->shape.dims[axis] + tn_min(before[axis], 0) + tn_min(after[axis], 0);
        if (kept < 0)
            tn_fail(graph->job, TN_ERROR_INVALID, "the padding removes more than all of axis %d",
                    axis);
        if (kept < x->shape.dims[axis])
            x = tn_slice(graph, x, axis, -tn_min(before[axis], 0), (int)kept, 1);
        node.pad.before[axis] = tn_max(before[axis], 0);
        dims[axis] = kept + node.pad.before[axis] + tn_max(after[axis], 0);
    }
    node.shape = tn_shape_make(graph->job, x->shape.rank, dims);
    return add(graph, node, &x, 1);
}

tn_node *tn_concat(tn_graph *graph, tn_node *const *parts, int count, int axis)
{
    if (count < 1)
        tn_fail(graph->job, TN_ERROR_INVALID, "there is nothing to join");
    axis = tn_shape_axis(graph->job, parts[0]->shape.rank, axis);
    return add(graph, (tn_node){.op = TN_OP_CONCAT, .axis = axis}, parts, count);
}

static tn_node *pointwise(tn_graph *graph, tn_pointwise_op op, tn_node *const *inputs, int count)
{
    assert(count == tn_pointwise_table[op].arity);
    tn_step *step = TN_NEW(graph->job, tn_step, 1);
    step->op = op;
    step->origin = graph->origin;
    for (int i = 0; i < count; i++)
        step->arguments[i] = (tn_argument){TN_FROM_INPUT, i};
    return add(graph, (tn_node){.op = TN_OP_POINTWISE, .steps = step, .step_count = 1}, inputs,
               count);
}

tn_node *tn_unary(tn_graph *graph, tn_pointwise_op op, tn_node *a)
{
    return pointwise(graph, op, &a, 1);
}

tn_node *tn_binary(tn_graph *graph, tn_pointwise_op op, tn_node *a, tn_node *b)
{
    return pointwise(graph, op, (tn_node *[]){a, b}, 2);
}

tn_node *tn_ternary(tn_graph *graph, tn_pointwise_op op, tn_node *a, tn_node *b, tn_node *c)
{
    return pointwise(graph, op, (tn_node *[]){a, b, c}, 3);
}

tn_node *tn_retype(tn_graph *graph, tn_node *x, tn_type type)
{
    if (x->type == type)
        return x;
    tn_node *node = tn_unary(graph, TN_IDENTITY, x);
    node->type = type;
    return node;
}

static tn_node *zeros(tn_graph *graph, int count)
{
    return tn_constant(graph, TN_FLOAT32, TN_SHAPE(graph->job, count),
                       TN_NEW(graph->job, double, count));
}

tn_node *tn_conv(tn_graph *graph, tn_node *x, tn_node *weights, tn_node *bias,
                 const tn_window *window, int groups)
{
    tn_node node = {.op = TN_OP_CONV, .conv = {*window, groups, 1}};
    for (int i = 0; i < tn_min(weights->shape.rank - 2, TN_MAX_SPATIAL_RANK); i++)
        node.conv.window.axes[i].size = weights->shape.dims[2 + i];
    if (!bias)
        bias = zeros(graph, weights->shape.rank ? weights->shape.dims[0] : 0);
    return add(graph, node, (tn_node *[]){x, weights, bias}, 3);
}

static tn_shape without_axis(tn_shape shape, int axis)
{
    for (shape.rank--; axis < shape.rank; axis++)
        shape.dims[axis] = shape.dims[axis + 1];
    shape.dims[shape.rank] = 0;
    return shape;
}

static tn_node *raised(tn_graph *graph, tn_node *x, int rank)
{
    return x->shape.rank == rank ? x : tn_reshape(graph, x, tn_shape_raised(&x->shape, rank));
}

tn_node *tn_matmul(tn_graph *graph, tn_node *a, tn_node *b)
{
    if (!a->shape.rank || !b->shape.rank)
        tn_fail(graph->job, TN_ERROR_INVALID, "a scalar has no matrix product");
    const bool a_is_row = a->shape.rank == 1, b_is_column = b->shape.rank == 1;
    if (b_is_column)
        b = tn_reshape(graph, b, TN_SHAPE(graph->job, b->shape.dims[0], 1));
    const int rank = tn_max(a->shape.rank, b->shape.rank);
    a = raised(graph, a, rank);
    b = raised(graph, b, rank);
    tn_node *product = add(graph, (tn_node){.op = TN_OP_MATMUL},
                           (tn_node *[]){a, b, zeros(graph, b->shape.dims[rank - 1])}, 3);
    if (b_is_column)
        product = tn_reshape(graph, product, without_axis(product->shape, rank - 1));
    if (a_is_row)
        product = tn_reshape(graph, product, without_axis(product->shape, rank - 2));
    return product;
}

tn_node *tn_pool(tn_graph *graph, tn_node *x, tn_reduction kind, const tn_window *window)
{
    assert(kind == TN_REDUCE_SUM || kind == TN_REDUCE_MAX);
    return add(graph, (tn_node){.op = TN_OP_POOL, .pool = {*window, kind}}, &x, 1);
}

tn_node *tn_reduce(tn_graph *graph, tn_node *x, tn_reduction kind, unsigned axes)
{
    return add(graph, (tn_node){.op = TN_OP_REDUCE, .reduce = {axes, kind}}, &x, 1);
}

tn_node *tn_normalize(tn_graph *graph, tn_node *x, tn_normalization kind, unsigned axes,
                      double epsilon)
{
    return add(graph, (tn_node){.op = TN_OP_NORMALIZE, .normalize = {axes, kind, epsilon}}, &x, 1);
}

tn_node *tn_sample(tn_graph *graph, tn_node *x, int axis, tn_node *indices, tn_node *weights)
{
    axis = tn_shape_axis(graph->job, x->shape.rank, axis);
    return add(graph, (tn_node){.op = TN_OP_SAMPLE, .axis = axis},
               (tn_node *[]){x, indices, weights}, weights ? 3 : 2);
}
