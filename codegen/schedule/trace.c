#include "schedule/trace.h"

#include "support/text.h"

typedef struct tracer {
    const tn_scheduler *scheduler;
    tn_algebra *algebra;
} tracer;

static tn_source *trace(const tracer *t, const tn_node *node, const tn_index *at);

static tn_source *make(const tracer *t, tn_source source)
{
    return tn_copy(t->algebra->job, &source, 1, sizeof source);
}

static tn_source *number(const tracer *t, tn_dim value)
{
    return make(t, (tn_source){.kind = TN_SOURCE_NUMBER, .number = value});
}

static bool is_whole_texel(const tracer *t, tn_index index)
{
    return tn_index_equal(tn_index_modulo(t->algebra, index, 4), tn_index_lane(t->algebra)) &&
           !tn_index_varies_by_lane(tn_index_divide(t->algebra, index, 4));
}

/* `copies` is a list of the tensor's buffers, or NULL for a constant. */
static tn_source *tensor(const tracer *t, const tn_node *node, int rank, tn_buffer *copies,
                         const tn_index *at)
{
    tn_source source = {
        .kind = TN_SOURCE_TENSOR, .node = node, .buffer = copies, .lane_axis = TN_NO_AXIS};
    int varying_axes = 0;
    for (int axis = 0; axis < rank; axis++) {
        source.at[axis] = tn_index_resolve(t->algebra, at[axis]);
        varying_axes += tn_index_varies_by_lane(source.at[axis]);
        if (is_whole_texel(t, source.at[axis]))
            source.lane_axis = axis;
    }
    if (varying_axes > 1)
        source.lane_axis = TN_NO_AXIS;
    for (tn_buffer *copy = copies; copy; copy = copy->next)
        if (source.lane_axis != TN_NO_AXIS && copy->tiling.lane_axis == source.lane_axis)
            source.buffer = copy;
    if (source.buffer && source.buffer->tiling.lane_axis != source.lane_axis)
        source.lane_axis = TN_NO_AXIS;
    source.scattered = varying_axes && source.lane_axis == TN_NO_AXIS;
    return make(t, source);
}

static bool may_be_below(tn_index index, tn_dim bound)
{
    return (double)index.low < tn_dim_high(bound);
}

static bool may_reach(tn_index index, tn_dim bound)
{
    return (double)index.high >= tn_dim_low(bound);
}

/* Picks `below` where index < bound. */
static tn_source *choice(const tracer *t, tn_index index, tn_dim bound, tn_source *below,
                         tn_source *otherwise)
{
    if (!may_reach(index, bound) || !may_be_below(index, bound))
        return may_reach(index, bound) ? otherwise : below;
    tn_index test = tn_index_affine(t->algebra, tn_index_resolve(t->algebra, index), 1,
                                    tn_dim_subtract(0, bound));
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

/* The row-major place of an element among the axes from `first` up to, but without, `end`. */
static tn_index flatten(tn_algebra *algebra, const tn_dims *shape, const tn_index *at, int first,
                        int end)
{
    tn_index place = tn_index_constant(0);
    for (int axis = first; axis < end; axis++)
        place = tn_index_scale_add(algebra, tn_index_multiply(algebra, place, shape->dims[axis]), 1,
                                   at[axis]);
    return place;
}

/* ---- Sources ---- */

static tn_source *trace_stored(const tracer *t, const tn_node *node, const tn_index *at)
{
    return tensor(t, node, node->shape.rank, tn_value_of(t->scheduler, node)->buffers, at);
}

#define trace_input trace_stored

static tn_source *trace_constant(const tracer *t, const tn_node *node, const tn_index *at)
{
    return tn_is_scalar_constant(node) ? number(t, tn_dim_of(node->values[0]))
                                       : tensor(t, node, node->shape.rank, NULL, at);
}

static tn_source *trace_sizes(const tracer *t, const tn_node *node, const tn_index *at)
{
    const tn_index place = flatten(t->algebra, &node->shape, at, 0, node->shape.rank);
    int i = tn_constant_count(node) - 1;
    tn_source *later = number(t, node->sizes[i]);
    for (; i > 0; i--)
        later = choice(t, place, tn_dim_of(i), number(t, node->sizes[i - 1]), later);
    return later;
}

tn_source *tn_coordinate_source(tn_job *job, tn_index index)
{
    const tn_source source = {
        .kind = TN_SOURCE_COORDINATE, .at = {index}, .scattered = tn_index_varies_by_lane(index)};
    return tn_copy(job, &source, 1, sizeof source);
}

static tn_source *trace_iota(const tracer *t, const tn_node *node, const tn_index *at)
{
    (void)node;
    return tn_coordinate_source(t->algebra->job, tn_index_resolve(t->algebra, at[0]));
}

/* ---- Views ---- */

static tn_source *trace_reshape(const tracer *t, const tn_node *node, const tn_index *at)
{
    const tn_dims *from = &node->inputs[0]->shape;
    tn_index inner[TN_MAX_RANK] = {0};
    for (tn_axis_run run = {0}; tn_next_axis_run(from, &node->shape, &run);) {
        tn_index rest = flatten(t->algebra, &node->shape, at, run.to_first, run.to_end);
        for (int axis = run.from_end - 1; axis > run.from_first; axis--) {
            inner[axis] = tn_index_modulo(t->algebra, rest, from->dims[axis]);
            rest = tn_index_divide(t->algebra, rest, from->dims[axis]);
        }
        if (run.from_first < run.from_end)
            inner[run.from_first] = rest;
    }
    return trace(t, node->inputs[0], inner);
}

static tn_source *trace_transpose(const tracer *t, const tn_node *node, const tn_index *at)
{
    tn_index inner[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        inner[node->permutation[axis]] = at[axis];
    return trace(t, node->inputs[0], inner);
}

/* A thin slice of a long axis is likely to be one of many that the turns of a loop take. A longer
 * one than a single element keeps its place in a texel in the source, to be fetched whole. */
static tn_index slice_start(const tracer *t, const tn_node *slice, int axis)
{
    const int least_turns = 8;
    const tn_dim start = slice->slice.starts[axis], length = slice->shape.dims[axis];
    const tn_dim whole = slice->inputs[0]->shape.dims[axis];
    if (!t->scheduler->has_turns || tn_dim_is_open(start) || tn_dim_is_open(whole) ||
        tn_dim_low(whole) < least_turns * tn_dim_high(length))
        return tn_index_constant(start);
    const int unit = tn_dim_same(length, 1) ? 1 : 4;
    const tn_index units =
        tn_index_offset(t->algebra, tn_dim_divide(start, unit),
                        tn_dim_low(tn_dim_divide(tn_dim_subtract(whole, 1), unit)));
    return tn_index_affine(t->algebra, units, unit, tn_dim_modulo(start, unit));
}

static tn_source *trace_slice(const tracer *t, const tn_node *node, const tn_index *at)
{
    tn_index inner[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        inner[axis] = tn_index_scale_add(t->algebra, at[axis], node->slice.strides[axis],
                                         slice_start(t, node, axis));
    return trace(t, node->inputs[0], inner);
}

static tn_source *trace_expand(const tracer *t, const tn_node *node, const tn_index *at)
{
    const tn_dims *from = &node->inputs[0]->shape;
    tn_index inner[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < from->rank; axis++)
        if (tn_is_long_axis(from, axis))
            inner[axis] = at[axis + node->shape.rank - from->rank];
    return trace(t, node->inputs[0], inner);
}

/* Where a padded coordinate, counted from the first real element, reads. */
static tn_index pad_coordinate(tn_algebra *algebra, const tn_node *pad, int axis, tn_index i)
{
    const tn_pad_mode mode = pad->pad.mode;
    const tn_dim size = pad->inputs[0]->shape.dims[axis], last = tn_dim_subtract(size, 1);
    if (mode == TN_PAD_CONSTANT || (i.low >= 0 && !may_reach(i, size)))
        return i;
    if (mode == TN_PAD_EDGE || tn_dim_same(size, 1))
        return tn_index_clamp(algebra, i, last);
    if (mode == TN_PAD_WRAP) {
        const tn_dim laps = tn_dim_multiply(tn_dim_divide_up(pad->pad.before[axis], size), size);
        return tn_index_modulo(algebra, tn_index_affine(algebra, i, 1, laps), size);
    }
    /* A triangle wave. In doubled coordinates it turns at 0 and `turn`: at the outer elements for
     * REFLECT, and half an element beyond them for SYMMETRIC. */
    const bool beyond = mode == TN_PAD_SYMMETRIC;
    const tn_dim turn = beyond ? tn_dim_multiply(size, 2) : last;
    if (beyond)
        i = tn_index_affine(algebra, i, 2, 1);
    i = tn_index_modulo(algebra, tn_index_absolute(algebra, i),
                        tn_dim_max(tn_dim_multiply(turn, 2), 1));
    i = tn_index_absolute(algebra, tn_index_affine(algebra, i, 1, tn_dim_subtract(0, turn)));
    i = tn_index_affine(algebra, i, -1, turn);
    return beyond ? tn_index_divide(algebra, i, 2) : i;
}

static tn_source *trace_pad(const tracer *t, const tn_node *node, const tn_index *at)
{
    const tn_dims *from = &node->inputs[0]->shape;
    const tn_dim *before = node->pad.before;
    tn_index inner[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < from->rank; axis++) {
        inner[axis] = tn_index_affine(t->algebra, at[axis], 1, tn_dim_subtract(0, before[axis]));
        if (!tn_dim_same(from->dims[axis], node->shape.dims[axis]))
            inner[axis] = pad_coordinate(t->algebra, node, axis, inner[axis]);
    }
    tn_source *source = trace(t, node->inputs[0], inner);
    tn_source *fill = number(t, tn_dim_of(node->pad.value));
    for (int axis = 0; axis < from->rank && node->pad.mode == TN_PAD_CONSTANT; axis++) {
        if (!tn_dim_same(tn_dim_add(before[axis], from->dims[axis]), node->shape.dims[axis]))
            source = choice(t, inner[axis], from->dims[axis], source, fill);
        if (!tn_dim_same(before[axis], 0))
            source = choice(t, inner[axis], tn_dim_of(0), fill, source);
    }
    return source;
}

static tn_source *trace_concat(const tracer *t, const tn_node *node, const tn_index *at)
{
    const tn_index along = at[node->axis];
    tn_index inner[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        inner[axis] = at[axis];
    tn_source *later = NULL;
    tn_dim end = node->shape.dims[node->axis];
    for (int i = node->input_count - 1; i >= 0; i--) {
        const tn_dim start =
            i ? tn_dim_subtract(end, node->inputs[i]->shape.dims[node->axis]) : tn_dim_of(0);
        if (may_be_below(along, end) && may_reach(along, start)) {
            inner[node->axis] = tn_index_affine(t->algebra, along, 1, tn_dim_subtract(0, start));
            tn_source *part = trace(t, node->inputs[i], inner);
            later = later ? choice(t, along, end, part, later) : part;
        }
        end = start;
    }
    return later ? later : number(t, tn_dim_of(0));
}

static tn_source *trace(const tracer *t, const tn_node *node, const tn_index *at)
{
    static tn_source *(*const TRACERS[])(const tracer *, const tn_node *, const tn_index *) = {
#define TN_SOURCE(id, name) trace_##name,
#define TN_VIEW TN_SOURCE
#define TN_KERNEL(id, name) trace_stored,
#include "ir/operators.def"
    };
    if (tn_is_empty(node))
        return number(t, tn_dim_of(0));
    const bool is_copied = node->op != TN_OP_CONSTANT && tn_value_of(t->scheduler, node)->buffers;
    return is_copied ? trace_stored(t, node, at) : TRACERS[node->op](t, node, at);
}

tn_source *tn_trace(const tn_scheduler *s, tn_algebra *algebra, const tn_operand *operand,
                    const tn_index *at)
{
    const tracer t = {s, algebra};
    tn_index inside[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < operand->shape.rank; axis++)
        inside[axis] = tn_index_assume(algebra, at[axis], operand->shape.dims[axis]);
    if (operand->node)
        return trace(&t, operand->node, inside);
    if (operand->buffer || operand->values)
        return tensor(&t, NULL, operand->shape.rank, operand->buffer, inside);
    return number(&t, tn_dim_of(0));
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

static const tn_source *trace_any_texel(const tn_scheduler *s, const tn_operand *operand,
                                        int lane_axis)
{
    tn_algebra algebra = {.job = s->job};
    tn_index at[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < operand->shape.rank; axis++) {
        const tn_dim size = operand->shape.dims[axis];
        at[axis] = tn_index_variable(&algebra, tn_string(s->job, "axis%d", axis),
                                     tn_dim_divide_up(size, axis == lane_axis ? 4 : 1));
        if (axis == lane_axis)
            at[axis] = tn_index_scale_add(&algebra, at[axis], 4, tn_index_lane(&algebra));
    }
    return tn_trace(s, &algebra, operand, at);
}

static bool is_linear(tn_index index)
{
    for (int i = 0; i < index.term_count; i++) {
        const tn_atom *atom = index.terms[i].atom;
        if (atom->kind == TN_ATOM_PRODUCT
                ? !is_linear(atom->operand)
                : atom->kind != TN_ATOM_VARIABLE && atom->kind != TN_ATOM_OFFSET)
            return false;
    }
    return true;
}

bool tn_read_is_linear(const tn_scheduler *s, const tn_operand *operand, int lane_axis)
{
    const tn_source *source = trace_any_texel(s, operand, lane_axis);
    if (source->kind != TN_SOURCE_TENSOR)
        return source->kind != TN_SOURCE_CHOICE;
    for (int axis = 0; axis < TN_MAX_RANK; axis++)
        if (!is_linear(source->at[axis]))
            return false;
    return true;
}

int tn_read_tile_pixels(const tn_scheduler *s, const tn_operand *operand, int lane_axis)
{
    const tn_buffer *buffer = trace_any_texel(s, operand, lane_axis)->buffer;
    return buffer ? buffer->tiling.tile_pixels : 1;
}

int tn_read_cost(const tn_scheduler *s, const tn_operand *operand, int lane_axis)
{
    const tn_source *source = trace_any_texel(s, operand, lane_axis);
    return fetches(source, s->target->software) * (source->scattered ? 4 : 1);
}
