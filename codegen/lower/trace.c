#include "lower/trace.h"

typedef struct tracer {
    tn_lowering *lowering;
    tn_algebra *algebra;
} tracer;

static const tn_source *trace(const tracer *t, const tn_node *node, const tn_index *at);

static const tn_source *make(const tracer *t, tn_source source)
{
    return tn_copy(t->algebra->job, &source, 1, sizeof source);
}

static const tn_source *number(const tracer *t, double value)
{
    return make(t, (tn_source){.kind = TN_SOURCE_NUMBER, .number = value});
}

static bool is_whole_texel(const tracer *t, tn_index index)
{
    return tn_index_equal(tn_index_modulo(t->algebra, index, 4),
                          tn_index_variable(t->algebra, TN_LANE, 4)) &&
           !tn_index_varies_by_lane(tn_index_divide(t->algebra, index, 4));
}

static const tn_source *tensor(const tracer *t, const tn_node *node, const tn_index *at)
{
    tn_source source = {.kind = TN_SOURCE_TENSOR, .node = node, .lane_axis = TN_NO_AXIS};
    int varying_axes = 0;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        source.at[axis] = tn_index_resolve(t->algebra, at[axis]);
        varying_axes += tn_index_varies_by_lane(source.at[axis]);
        if (is_whole_texel(t, source.at[axis]))
            source.lane_axis = axis;
    }
    if (varying_axes > 1)
        source.lane_axis = TN_NO_AXIS;
    if (node->op != TN_OP_CONSTANT) {
        source.buffer = tn_value_of(t->lowering, node)->buffers;
        for (tn_buffer *copy = source.buffer; copy; copy = copy->next)
            if (source.lane_axis != TN_NO_AXIS && copy->layout.lane_axis == source.lane_axis)
                source.buffer = copy;
        if (source.buffer && source.buffer->layout.lane_axis != source.lane_axis)
            source.lane_axis = TN_NO_AXIS;
    }
    source.scattered = varying_axes && source.lane_axis == TN_NO_AXIS;
    return make(t, source);
}

/* Picks `below` where index < bound. Either side may be NULL if it cannot be picked. */
static const tn_source *choice(const tracer *t, tn_index index, int bound, const tn_source *below,
                               const tn_source *otherwise)
{
    if (index.high < bound || index.low >= bound)
        return index.high < bound ? below : otherwise;
    tn_index test = tn_index_affine(t->algebra, tn_index_resolve(t->algebra, index), 1, -bound);
    const tn_index by_texel = tn_index_divide(t->algebra, test, 4);
    if (tn_index_varies_by_lane(test) && !tn_index_varies_by_lane(by_texel))
        test = by_texel;
    return make(t, (tn_source){.kind = TN_SOURCE_CHOICE,
                               .test = test,
                               .if_negative = below,
                               .otherwise = otherwise,
                               .scattered = tn_index_varies_by_lane(test) || below->scattered ||
                                            otherwise->scattered});
}

static const tn_source *trace_concat(const tracer *t, const tn_node *node, const tn_index *at)
{
    const tn_index along = at[node->axis];
    tn_index inner[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        inner[axis] = at[axis];
    const tn_source *later = NULL;
    for (int i = node->input_count - 1, end = node->shape.dims[node->axis]; i >= 0; i--) {
        const int start = end - node->inputs[i]->shape.dims[node->axis];
        if (along.low < end && along.high >= start) {
            inner[node->axis] = tn_index_affine(t->algebra, along, 1, -start);
            const tn_source *part = trace(t, node->inputs[i], inner);
            later = later ? choice(t, along, end, part, later) : part;
        }
        end = start;
    }
    return later ? later : number(t, 0);
}

/* Where a padded coordinate, counted from the first real element, reads. */
static tn_index pad_coordinate(tn_algebra *algebra, tn_pad_mode mode, tn_index i, int size)
{
    if (mode == TN_PAD_CONSTANT || (i.low >= 0 && i.high < size))
        return i;
    if (mode == TN_PAD_EDGE || size == 1)
        return tn_index_clamp(algebra, i, size - 1);
    if (mode == TN_PAD_WRAP)
        return tn_index_modulo(algebra, i, size);
    /* A triangle wave. In doubled coordinates it turns at 0 and `turn`: at the outer elements for
     * REFLECT, and half an element beyond them for SYMMETRIC. */
    const int beyond = mode == TN_PAD_SYMMETRIC, turn = beyond ? 2 * size : size - 1;
    if (beyond)
        i = tn_index_affine(algebra, i, 2, 1);
    i = tn_index_modulo(algebra, tn_index_absolute(algebra, i), 2 * turn);
    i = tn_index_affine(algebra, tn_index_absolute(algebra, tn_index_affine(algebra, i, 1, -turn)),
                        -1, turn);
    return beyond ? tn_index_divide(algebra, i, 2) : i;
}

static const tn_source *trace_pad(const tracer *t, const tn_node *node, const tn_index *at)
{
    const tn_shape *from = &node->inputs[0]->shape;
    tn_index inner[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < from->rank; axis++) {
        inner[axis] = tn_index_affine(t->algebra, at[axis], 1, -node->pad.before[axis]);
        if (from->dims[axis] != node->shape.dims[axis])
            inner[axis] = pad_coordinate(t->algebra, node->pad.mode, inner[axis], from->dims[axis]);
    }
    const tn_source *source = trace(t, node->inputs[0], inner), *fill = number(t, node->pad.value);
    for (int axis = 0; axis < from->rank && node->pad.mode == TN_PAD_CONSTANT; axis++) {
        if (node->pad.before[axis] + from->dims[axis] < node->shape.dims[axis])
            source = choice(t, inner[axis], from->dims[axis], source, fill);
        if (node->pad.before[axis])
            source = choice(t, inner[axis], 0, fill, source);
    }
    return source;
}

static void unreshape(tn_algebra *algebra, const tn_node *node, const tn_index *at, tn_index *inner)
{
    const tn_shape *from = &node->inputs[0]->shape;
    for (tn_axis_run run = {0}; tn_next_axis_run(from, &node->shape, &run);) {
        tn_index rest = tn_index_constant(0);
        for (int axis = run.to_first; axis < run.to_end; axis++)
            rest = tn_index_scale_add(algebra, rest, node->shape.dims[axis], at[axis]);
        for (int axis = run.from_end - 1; axis > run.from_first; axis--) {
            inner[axis] = tn_index_modulo(algebra, rest, from->dims[axis]);
            rest = tn_index_divide(algebra, rest, from->dims[axis]);
        }
        inner[run.from_first] = rest;
    }
}

static const tn_source *trace(const tracer *t, const tn_node *node, const tn_index *at)
{
    if (!tn_count(node) || tn_is_scalar_constant(node))
        return number(t, tn_count(node) ? node->values[0] : 0);
    if (!tn_is_view(node) || tn_value_of(t->lowering, node)->buffers)
        return tensor(t, node, at);
    if (node->op == TN_OP_CONCAT)
        return trace_concat(t, node, at);
    if (node->op == TN_OP_PAD)
        return trace_pad(t, node, at);

    const tn_shape *from = &node->inputs[0]->shape;
    tn_index inner[TN_MAX_RANK] = {0};
    if (node->op == TN_OP_RESHAPE)
        unreshape(t->algebra, node, at, inner);
    for (int axis = 0; axis < from->rank; axis++) {
        if (node->op == TN_OP_TRANSPOSE)
            inner[node->permutation[axis]] = at[axis];
        else if (node->op == TN_OP_SLICE)
            inner[axis] = tn_index_affine(t->algebra, at[axis], node->slice.steps[axis],
                                          node->slice.starts[axis]);
        else if (node->op == TN_OP_EXPAND && from->dims[axis] > 1)
            inner[axis] = at[axis + node->shape.rank - from->rank];
    }
    return trace(t, node->inputs[0], inner);
}

const tn_source *tn_trace(tn_lowering *l, tn_algebra *algebra, const tn_node *node,
                          const tn_index *at)
{
    tn_index inside[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        inside[axis] = tn_index_assume(algebra, at[axis], node->shape.dims[axis]);
    return trace(&(tracer){l, algebra}, node, inside);
}

/* A CPU runs both sides of a branch; a GPU mostly takes one. */
static int fetches(const tn_source *source, bool software)
{
    if (source->kind != TN_SOURCE_CHOICE)
        return source->kind == TN_SOURCE_TENSOR;
    const int below = fetches(source->if_negative, software);
    const int otherwise = fetches(source->otherwise, software);
    return software ? below + otherwise : tn_max(below, otherwise);
}

int tn_read_cost(tn_lowering *l, const tn_node *node, int lane_axis)
{
    tn_algebra algebra = {.job = l->job};
    tn_index at[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        const int size = node->shape.dims[axis];
        at[axis] = tn_index_variable(&algebra, tn_string(l->job, "axis%d", axis),
                                     axis == lane_axis ? tn_divide_up(size, 4) : size);
        if (axis == lane_axis)
            at[axis] =
                tn_index_scale_add(&algebra, at[axis], 4, tn_index_variable(&algebra, TN_LANE, 4));
    }
    const tn_source *source = tn_trace(l, &algebra, node, at);
    return fetches(source, l->target.software) * (source->scattered ? 4 : 1);
}
