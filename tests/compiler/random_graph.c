#include "compiler/random_graph.h"

#include <stdlib.h>

enum {
    OPERATORS = 12,
    MAX_ELEMENTS = 6000,
};

typedef struct grower {
    sketch *s;
    tn_job *job;
    tn_graph *graph;
    bool open;
    tn_node *values[2 * OPERATORS];
    int count;
} grower;

static int pick(grower *g, int least, int most)
{
    return sketch_int(g->s, least, most);
}

/* At the size that the graph is grown at. */
static int length(tn_dim dim)
{
    return (int)tn_dim_estimate(dim);
}

static void multiply_some_axis(grower *g, tn_dims *shape, tn_dim factor)
{
    tn_dim *dim = &shape->dims[pick(g, 0, shape->rank - 1)];
    *dim = tn_dim_multiply(*dim, factor);
}

/* With the elements of `from`: its open dimensions and prime factors, dealt out anew. */
static tn_dims random_shape(grower *g, const tn_dims *from, int rank)
{
    tn_dims shape = tn_dims_raised(&(tn_dims){0}, rank);
    int count = 1;
    for (int axis = 0; axis < from->rank; axis++) {
        if (tn_dim_is_open(from->dims[axis]))
            multiply_some_axis(g, &shape, from->dims[axis]);
        else
            count *= length(from->dims[axis]);
    }
    for (int factor = 2; count > 1; factor++)
        for (; count % factor == 0; count /= factor)
            multiply_some_axis(g, &shape, tn_dim_of(factor));
    return shape;
}

static tn_node *with_rank(grower *g, tn_node *x, int least, int most)
{
    if (x->shape.rank >= least && x->shape.rank <= most)
        return x;
    return tn_reshape(g->graph, x, random_shape(g, &x->shape, pick(g, least, most)));
}

static tn_dims without_open_axes(tn_dims shape)
{
    for (int axis = 0; axis < shape.rank; axis++)
        if (tn_dim_is_open(shape.dims[axis]))
            shape.dims[axis] = tn_dim_of(1);
    return shape;
}

/* No constant has an open shape, so this is one plus a wave through all the elements. */
static tn_node *open_weights(grower *g, tn_dims shape)
{
    tn_node *places = tn_retype(g->graph, tn_counting(g->graph, tn_dims_count(&shape)), TN_FLOAT32);
    return tn_binary(g->graph, TN_ADD, sketch_weights(g->s, without_open_axes(shape)),
                     tn_reshape(g->graph, tn_unary(g->graph, TN_SIN, places), shape));
}

/* The kinds come in turn, since a file may hold its weights in any of them. */
static tn_node *layer_weights(grower *g, tn_dims shape, int output_axis)
{
    return sketch_weights_of(g->s, shape, output_axis, g->count % (WEIGHTS_UINT8 + 1));
}

/* An earlier value of that shape, a new input or a constant. */
static tn_node *operand(grower *g, tn_dims shape)
{
    for (int i = pick(g, 0, g->count - 1); i < g->count; i++)
        if (tn_dim_same(tn_count(g->values[i]), tn_dims_count(&shape)))
            return tn_reshape(g->graph, g->values[i], shape);
    if (tn_dims_are_open(&shape))
        return open_weights(g, shape);
    const bool may_add_input = !g->open && g->graph->input_count < SKETCH_MAX_INPUTS;
    return may_add_input && !pick(g, 0, 2) ? sketch_input(g->s, shape)
                                           : sketch_weights(g->s, shape);
}

static tn_dims broadcastable(grower *g, const tn_dims *to)
{
    tn_dims shape = *to;
    const int kind = pick(g, 0, 3), kept = pick(g, 0, 1) ? 1 : to->rank - 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (kind == 1 ? pick(g, 0, 1) : kind == 2 ? axis != kept : kind == 3)
            shape.dims[axis] = tn_dim_of(1);
    return shape;
}

static tn_node *grow_pointwise(grower *g, tn_node *x)
{
    static const tn_pointwise_op OPS[] = {TN_RELU, TN_SIGMOID,  TN_TANH,     TN_HARD_SWISH, TN_ADD,
                                          TN_ADD,  TN_SUBTRACT, TN_MULTIPLY, TN_MAXIMUM};
    const tn_pointwise_op op = OPS[pick(g, 0, TN_COUNT_OF(OPS) - 1)];
    if (tn_pointwise_table[op].arity == 1)
        return tn_unary(g->graph, op, x);
    tn_node *other = operand(g, broadcastable(g, &x->shape));
    return pick(g, 0, 3) ? tn_binary(g->graph, op, x, other) : tn_binary(g->graph, op, other, x);
}

/* Divides by the lengths of its axes, which a shader reads as numbers. */
static tn_node *grow_sizes(grower *g, tn_node *x)
{
    const int rank = x->shape.rank;
    tn_node *sizes = tn_sizes_node(g->graph, TN_FLOAT32, TN_DIMS(g->job, rank),
                                   tn_copy(g->job, x->shape.dims, rank, sizeof(tn_dim)));
    return tn_binary(g->graph, TN_DIVIDE, x,
                     tn_reduce(g->graph, tn_unary(g->graph, TN_TANH, sizes), TN_REDUCE_SUM, 1));
}

static tn_window random_window(grower *g, const tn_dims *x, bool overlaps_input)
{
    tn_window window = {0};
    for (int i = 0; i < x->rank - 2; i++) {
        const int size = x->rank == 3 && !pick(g, 0, 3) ? pick(g, 8, 11) : pick(g, 1, 3);
        const int stride = pick(g, 0, 2) ? 1 : pick(g, 2, 3);
        const int dilation = overlaps_input || pick(g, 0, 3) ? 1 : pick(g, 2, 3);
        const int reach = (size - 1) * dilation + 1, before = pick(g, 0, reach - 1);
        const int after = tn_max(pick(g, 0, reach - 1), reach - length(x->dims[2 + i]) - before);
        window.axes[i] = sketch_axis(size, stride, dilation, before, after);
    }
    return window;
}

static tn_node *grow_conv(grower *g, tn_node *x)
{
    x = with_rank(g, x, 3, 5);
    if (tn_dim_is_open(x->shape.dims[1]))
        return NULL;
    const tn_window window = random_window(g, &x->shape, false);
    const int channels = length(x->shape.dims[1]);
    int groups = pick(g, 0, 1) ? 1 : pick(g, 0, 1) ? channels : pick(g, 2, 4);
    while (channels % groups)
        groups--;
    tn_dims shape = x->shape;
    shape.dims[0] = tn_dim_of(groups * pick(g, 1, groups > 4 ? 2 : 12));
    shape.dims[1] = tn_dim_divide(channels, groups);
    for (int axis = 2; axis < shape.rank; axis++)
        shape.dims[axis] = tn_dim_of(window.axes[axis - 2].size);
    tn_node *weights = pick(g, 0, 5) ? layer_weights(g, shape, 0) : operand(g, shape);
    tn_node *bias = pick(g, 0, 2) ? operand(g, TN_DIMS(g->job, shape.dims[0])) : NULL;
    x = tn_conv(g->graph, x, weights, bias, &window, groups);
    /* An open graph is compared with other plans, whose last bits could round the other way. */
    return g->count % 3 == 0 && !g->open ? sketch_quantize(g->s, x) : x;
}

/* Squeeze-and-excite, and the 1x1 convolution after it. */
static tn_node *grow_gate(grower *g, tn_node *x)
{
    x = with_rank(g, x, 3, 5);
    if (tn_dim_is_open(x->shape.dims[1]))
        return NULL;
    tn_window window = {0};
    tn_dims shape = x->shape;
    shape.dims[0] = tn_dim_of(pick(g, 1, 17));
    for (int axis = 2; axis < shape.rank; axis++) {
        window.axes[axis - 2] = sketch_axis(1, pick(g, 0, 3) ? 1 : 2, 1, 0, 0);
        shape.dims[axis] = tn_dim_of(1);
    }
    x = tn_conv(g->graph, x, layer_weights(g, shape, 0), NULL, &window, 1);
    const unsigned spatial_axes = (1u << shape.rank) - 4;
    tn_node *gate =
        tn_unary(g->graph, TN_TANH, tn_reduce(g->graph, x, TN_REDUCE_MEAN, spatial_axes));
    shape.dims[1] = shape.dims[0];
    shape.dims[0] = tn_dim_of(pick(g, 1, 17));
    return tn_conv(g->graph, tn_binary(g->graph, TN_MULTIPLY, x, gate), layer_weights(g, shape, 0),
                   NULL, &window, 1);
}

static tn_node *grow_pool(grower *g, tn_node *x)
{
    x = with_rank(g, x, 3, 5);
    const tn_window window = random_window(g, &x->shape, true);
    return tn_pool(g->graph, x, pick(g, 0, 1) ? TN_REDUCE_MAX : TN_REDUCE_SUM, &window);
}

static tn_node *grow_matmul(grower *g, tn_node *x)
{
    x = with_rank(g, x, 2, 4);
    tn_dims shape = broadcastable(g, &x->shape);
    const int last = shape.rank - 1, swapped = pick(g, 0, 3) == 0;
    const tn_dim depth = x->shape.dims[last - swapped], kept = x->shape.dims[last - 1 + swapped];
    if (length(depth) > 256 && tn_dim_is_open(depth)) /* too long for the least loop budget */
        return NULL;
    shape.dims[last - 1 + swapped] = depth;
    shape.dims[last - swapped] =
        tn_dim_is_open(kept) && pick(g, 0, 1) ? kept : tn_dim_of(pick(g, 1, 14));
    tn_node *other = operand(g, shape);
    return swapped ? tn_matmul(g->graph, other, x) : tn_matmul(g->graph, x, other);
}

static tn_node *grow_reduction(grower *g, tn_node *x)
{
    const unsigned axes = (unsigned)pick(g, 0, (1 << x->shape.rank) - 1) | 1u;
    if (pick(g, 0, 1))
        return tn_normalize(g->graph, tn_unary(g->graph, TN_TANH, x), pick(g, 0, TN_NORMALIZE_RMS),
                            axes, 0.1);
    const tn_reduction kind = pick(g, 0, TN_REDUCE_MIN);
    return tn_reduce(g->graph, x, kind, 1u << pick(g, 0, x->shape.rank - 1) | (axes & 5));
}

static tn_node *grow_sample(grower *g, tn_node *x)
{
    const int axis = pick(g, 0, x->shape.rank - 1), taps = pick(g, 1, 3);
    const int size = length(x->shape.dims[axis]);
    tn_dims shape = without_open_axes(broadcastable(g, &x->shape));
    shape.dims[axis] = tn_dim_of(pick(g, 1, 9));
    shape = tn_dims_raised(&shape, shape.rank + 1);
    shape.dims[0] = tn_dim_of(taps);
    const int count = length(tn_dims_count(&shape));
    double *indices = TN_NEW(g->job, double, count);
    for (int i = 0; i < count; i++)
        indices[i] = pick(g, -size, size - 1);
    return tn_sample(g->graph, x, axis, tn_constant(g->graph, TN_INT32, shape, indices),
                     taps > 1 ? operand(g, shape) : NULL);
}

/* With the centres of the pixels lined up, as ONNX's half_pixel has them. */
static tn_node *grow_resample(grower *g, tn_node *x)
{
    const int axis = pick(g, 0, x->shape.rank - 1);
    const tn_dim from = x->shape.dims[axis];
    const tn_dim to = tn_dim_add(tn_dim_divide(tn_dim_multiply(from, pick(g, 1, 5)), 2), 1);
    const tn_interpolation filter = pick(g, 0, TN_INTERPOLATE_CUBIC);
    const bool widened = filter != TN_INTERPOLATE_NEAREST && pick(g, 0, 1);
    const tn_resampling resampling = {
        .axis = axis,
        .stride = tn_dim_multiply(from, 2),
        .offset = filter == TN_INTERPOLATE_NEAREST ? from : tn_dim_subtract(from, to),
        .denominator = tn_dim_multiply(to, 2),
        .filter = filter,
        .cubic_coefficient = -0.75,
        .widening = widened ? tn_dim_max(tn_dim_ratio(from, to), 1) : tn_dim_of(1),
        .exclude_outside = filter != TN_INTERPOLATE_NEAREST && pick(g, 0, 1)};
    /* At one size its taps must fit the least loop budget. */
    return g->open ? tn_resample(g->graph, x, &resampling, to) : NULL;
}

static tn_node *grow_bilinear(grower *g, tn_node *x)
{
    x = with_rank(g, x, 2, 5);
    const int rank = x->shape.rank, first = pick(g, 0, rank - 1);
    tn_dims shape = x->shape;
    tn_resampling pair[2];
    for (int i = 0; i < 2; i++) {
        const int axis = i ? (first + pick(g, 1, rank - 1)) % rank : first;
        const tn_dim from = shape.dims[axis];
        const tn_dim to = tn_dim_add(tn_dim_divide(tn_dim_multiply(from, pick(g, 1, 4)), 2), 1);
        shape.dims[axis] = to;
        pair[i] = (tn_resampling){.axis = axis,
                                  .stride = tn_dim_multiply(from, 2),
                                  .offset = tn_dim_subtract(from, to),
                                  .denominator = tn_dim_multiply(to, 2),
                                  .filter = TN_INTERPOLATE_LINEAR,
                                  .widening = tn_dim_of(1)};
    }
    return tn_bilinear(g->graph, x, pair, shape);
}

static tn_node *grow_warp(grower *g, tn_node *x)
{
    x = with_rank(g, x, 4, 4);
    const int rows = pick(g, 1, 5), columns = pick(g, 1, 9);
    tn_node *grid = operand(g, TN_DIMS(g->job, x->shape.dims[0], rows, columns, 2));
    const bool zero_border = pick(g, 0, 1);
    return tn_warp(g->graph, x, grid, zero_border, pick(g, 0, 1));
}

/* It gives the value at the index, for the same reason as grow_top. */
static tn_node *grow_locate(grower *g, tn_node *x)
{
    const int axis = pick(g, 0, x->shape.rank - 1);
    const tn_reduction kind = pick(g, TN_REDUCE_MAX, TN_REDUCE_MIN);
    tn_node *index = tn_locate(g->graph, x, kind, axis, pick(g, 0, 1));
    index = tn_reshape(g->graph, index, tn_dims_raised(&index->shape, x->shape.rank + 1));
    return tn_sample(g->graph, x, axis, index, NULL);
}

/* With a last axis that is fixed, or NULL. */
static tn_node *as_rows(grower *g, tn_node *x)
{
    const int last = x->shape.rank - 1;
    if (tn_dim_is_open(x->shape.dims[last]))
        return NULL;
    return tn_reshape(g->graph, x,
                      TN_DIMS(g->job, tn_dims_product(&x->shape, 0, last), x->shape.dims[last]));
}

/* It gives values, since a last bit may decide between the indices of two that are nearly equal. */
static tn_node *grow_top(grower *g, tn_node *x)
{
    const int longest_in_least_loop_budget = 7;
    x = as_rows(g, x);
    if (!x)
        return NULL;
    const int count = pick(g, 1, tn_min(length(x->shape.dims[1]), longest_in_least_loop_budget));
    tn_node *indices = tn_top(g->graph, x, tn_dim_of(count));
    return tn_sample(g->graph, x, 1,
                     tn_reshape(g->graph, indices, tn_dims_raised(&indices->shape, 3)), NULL);
}

/* Zeroes the elements whose boxes go. Those are constants, so no rounding decides an overlap. */
static tn_node *grow_suppress(grower *g, tn_node *x)
{
    x = as_rows(g, x);
    if (!x || length(x->shape.dims[1]) > 100)
        return NULL;
    const tn_dims shape = TN_DIMS(g->job, x->shape.dims[0], x->shape.dims[1], 4);
    tn_node *boxes = tn_expand(g->graph, sketch_weights(g->s, without_open_axes(shape)), shape);
    tn_node *eligible = tn_binary(g->graph, TN_MAXIMUM, x, tn_scalar(g->graph, 1));
    const int limit = pick(g, 1, 20);
    tn_node *stays =
        tn_suppress(g->graph, eligible, boxes, tn_scalar(g->graph, 0.1), limit, pick(g, 0, 1));
    return tn_binary(g->graph, TN_MULTIPLY, x, stays);
}

static tn_node *grow_reshape(grower *g, tn_node *x)
{
    return tn_reshape(g->graph, x, random_shape(g, &x->shape, pick(g, 1, 6)));
}

static tn_node *grow_transpose(grower *g, tn_node *x)
{
    int order[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int other = pick(g, 0, axis);
        order[axis] = order[other];
        order[other] = axis;
    }
    return tn_transpose(g->graph, x, order);
}

static tn_node *grow_slice(grower *g, tn_node *x)
{
    const int axis = pick(g, 0, x->shape.rank - 1);
    const tn_dim size = x->shape.dims[axis];
    const int stride = pick(g, 0, 1) ? 1 : pick(g, 0, 1) ? 2 : -pick(g, 1, 2);
    const tn_dim skipped =
        pick(g, 0, 1) ? tn_dim_divide(size, pick(g, 2, 6)) : tn_dim_of(length(size) > 4 ? 4 : 0);
    const tn_dim left = tn_dim_subtract(size, skipped);
    const tn_dim most = tn_dim_divide_up(left, abs(stride));
    const tn_dim count = tn_dim_subtract(most, pick(g, 0, length(most) / 2));
    return tn_slice(g->graph, x, axis, stride > 0 ? skipped : tn_dim_subtract(left, 1), count,
                    stride);
}

static tn_node *grow_expand(grower *g, tn_node *x)
{
    const tn_dims *input = &g->values[0]->shape;
    tn_dims shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (tn_dim_same(shape.dims[axis], 1))
            shape.dims[axis] = pick(g, 0, 3) ? tn_dim_of(pick(g, 1, 4)) : input->dims[2];
    return tn_expand(g->graph, x, shape);
}

static tn_node *grow_pad(grower *g, tn_node *x)
{
    tn_dim before[TN_MAX_RANK] = {0}, after[TN_MAX_RANK] = {0};
    for (int i = 0; i < 2; i++) {
        const int axis = pick(g, 0, x->shape.rank - 1);
        const tn_dim size = x->shape.dims[axis];
        const tn_dim to_multiple = tn_dim_modulo(tn_dim_subtract(0, size), pick(g, 2, 5));
        before[axis] = pick(g, 0, 3) ? tn_dim_of(pick(g, 0, 4)) : to_multiple;
        after[axis] =
            pick(g, 0, 3) ? tn_dim_of(pick(g, length(size) > 1 ? -1 : 0, 4)) : to_multiple;
    }
    return tn_pad(g->graph, x, before, after,
                  pick(g, 0, 1) ? TN_PAD_CONSTANT : pick(g, 1, TN_PAD_WRAP), 0.7 * pick(g, 0, 1));
}

static tn_node *grow_concat(grower *g, tn_node *x)
{
    const int axis = pick(g, 0, x->shape.rank - 1), count = pick(g, 0, 5) ? pick(g, 2, 3) : 10;
    tn_node *parts[10];
    for (int i = 0; i < count; i++) {
        tn_dims shape = x->shape;
        shape.dims[axis] = pick(g, 0, 1) ? shape.dims[axis] : tn_dim_of(pick(g, 0, 4));
        parts[i] = operand(g, tn_dims_are_empty(&shape) && g->open ? x->shape : shape);
    }
    parts[pick(g, 0, count - 1)] = x;
    return tn_concat(g->graph, parts, count, axis);
}

static void fix_size(sketch *s, const tn_shape *size)
{
    s->graph = tn_graph_at_size(s->job, s->graph, tn_sizes_evaluate(s->graph->sizes, size));
    sketch_refill(s, 0, size);
}

void grow_random_graph(sketch *s, const void *context)
{
    /* Each gives NULL if it does not suit the tensor. */
    static tn_node *(*const GROW[])(grower *, tn_node *) = {
        grow_pointwise, grow_pointwise, grow_pointwise, grow_pointwise, grow_pointwise,
        grow_sizes,     grow_conv,      grow_conv,      grow_conv,      grow_pool,
        grow_matmul,    grow_reduction, grow_sample,    grow_resample,  grow_reshape,
        grow_transpose, grow_transpose, grow_slice,     grow_expand,    grow_pad,
        grow_concat,    grow_top,       grow_suppress,  grow_bilinear,  grow_warp,
        grow_locate,    grow_gate};
    const random_graph *wanted = context;
    grower g = {.s = s, .job = s->job, .graph = s->graph, .open = wanted->open, .count = 1};
    s->random = wanted->seed;
    tn_dims shape = {.rank = 4, .dims = {tn_dim_of(pick(&g, 1, 2))}};
    shape.dims[1] = tn_dim_of(pick(&g, 0, 1) ? 8 : pick(&g, 1, 13));
    shape.dims[2] = tn_dim_of(pick(&g, 1, 9));
    shape.dims[3] = tn_dim_of(pick(&g, 1, 18));
    const unsigned open_axes = pick(&g, 0, 1) ? 0xc : (unsigned)pick(&g, 1, 15);
    g.values[0] = sketch_open_input(s, shape, g.open ? open_axes : 0);
    while (g.count <= OPERATORS) {
        tn_node *x = g.values[tn_max(g.count - (pick(&g, 0, 5) ? 1 : pick(&g, 2, 3)), 0)];
        sketch_node(s, "Op");
        tn_node *y = GROW[pick(&g, 0, TN_COUNT_OF(GROW) - 1)](&g, x);
        if (y && length(tn_count(y)) <= MAX_ELEMENTS &&
            length(tn_count(y)) >= tn_min(length(tn_count(x)), 8))
            g.values[g.count++] = y;
    }
    sketch_output(s, g.values[OPERATORS]);
    sketch_output(s, g.values[pick(&g, 1, OPERATORS)]);
    if (wanted->size)
        fix_size(s, wanted->size);
}
