/* Operators that cut, join, pad and index tensors. */
#include "import/layers/arrange.h"
#include "import/tflite/operator.h"

#include <stdlib.h>

/* ---- Cutting ---- */

static void slice(tn_tflite_call *call)
{
    tn_node *x = tn_tflite_input(call, 0);
    const int *starts = tn_tflite_integers(call, 1, x->shape.rank);
    const int *counts = tn_tflite_integers(call, 2, x->shape.rank);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int count = counts[axis] == -1 ? x->shape.dims[axis] - starts[axis] : counts[axis];
        x = tn_slice(call->graph, x, axis, starts[axis], count, 1);
    }
    tn_tflite_result(call, x);
}

/* One item of a subscript as Python writes it: x[begin:end:step, index, None, ...] */
typedef struct subscript {
    int begin, end, step;
    bool open_begin, open_end, ellipsis, new_axis, index;
    bool relative_end; /* the end counts from the beginning */
} subscript;

static int read_subscripts(tn_tflite_call *call, subscript **items)
{
    enum {
        BEGIN_MASK,
        END_MASK,
        ELLIPSIS_MASK,
        NEW_AXIS_MASK,
        SHRINK_MASK,
        OFFSET
    };
    tn_tflite_list begins = tn_tflite_list_input(call, 1);
    const int *ends = tn_tflite_integers(call, 2, begins.count);
    const int *steps = tn_tflite_integers(call, 3, begins.count);
    if (begins.count > 2 * TN_MAX_RANK)
        tn_fail(call->job, TN_ERROR_INVALID, "it has %d subscripts", begins.count);
    *items = TN_NEW(call->job, subscript, begins.count);
    for (int i = 0; i < begins.count; i++) {
        subscript *s = &(*items)[i];
        *s = (subscript){begins.items[i], ends[i], .step = steps[i]};
        s->open_begin = tn_tflite_int_option(call, BEGIN_MASK, 0) & 1 << i;
        s->open_end = tn_tflite_int_option(call, END_MASK, 0) & 1 << i;
        s->ellipsis = tn_tflite_int_option(call, ELLIPSIS_MASK, 0) & 1 << i;
        s->new_axis = tn_tflite_int_option(call, NEW_AXIS_MASK, 0) & 1 << i;
        s->index = tn_tflite_int_option(call, SHRINK_MASK, 0) & 1 << i;
        s->relative_end = tn_tflite_byte_option(call, OFFSET);
    }
    return begins.count;
}

static int slice_bound(int bound, int length, bool backwards)
{
    return tn_min(tn_max(bound < 0 ? bound + length : bound, -backwards), length - backwards);
}

static tn_node *slice_axis(tn_tflite_call *call, tn_node *x, int axis, const subscript *s)
{
    if (axis >= x->shape.rank)
        tn_fail(call->job, TN_ERROR_INVALID, "it has more subscripts than the input has axes");
    if (!s->step)
        tn_fail(call->job, TN_ERROR_INVALID, "a stride is 0");
    int length = x->shape.dims[axis];
    bool backwards = s->step < 0;
    int near = backwards ? length - 1 : 0, far = backwards ? -1 : length;
    int begin = s->open_begin ? near : slice_bound(s->begin, length, backwards);
    if (s->index)
        return tn_slice(call->graph, x, axis, begin, 1, 1);
    int end = slice_bound(s->relative_end ? begin + s->end : s->end, length, backwards);
    if (s->open_end)
        end = far;
    int count = tn_divide_up(tn_max(backwards ? begin - end : end - begin, 0), abs(s->step));
    return tn_slice(call->graph, x, axis, count ? begin : 0, count, count > 1 ? s->step : 1);
}

static void strided_slice(tn_tflite_call *call)
{
    tn_node *x = tn_tflite_input(call, 0);
    subscript *items;
    int count = read_subscripts(call, &items), unnamed = x->shape.rank;
    for (int i = 0; i < count; i++)
        unnamed -= !items[i].ellipsis && !items[i].new_axis;

    int64_t dims[3 * TN_MAX_RANK];
    int rank = 0, axis = 0;
    /* An ellipsis takes the axes that no subscript names, and one is implied at the end. */
    for (int i = 0; i <= count; i++) {
        if (i == count || items[i].ellipsis) {
            for (; unnamed > 0; unnamed--)
                dims[rank++] = x->shape.dims[axis++];
        } else if (items[i].new_axis) {
            dims[rank++] = 1;
        } else {
            x = slice_axis(call, x, axis, &items[i]);
            if (!items[i].index)
                dims[rank++] = x->shape.dims[axis];
            axis++;
        }
    }
    tn_tflite_result(call, tn_reshape(call->graph, x, tn_shape_make(call->job, rank, dims)));
}

static void split(tn_tflite_call *call)
{
    tn_node *x = tn_tflite_input(call, 1);
    int axis = tn_tflite_axis_input(call, 0, x->shape.rank);
    int parts = call->node->outputs.count, size = x->shape.dims[axis] / parts;
    if (x->shape.dims[axis] % parts)
        tn_fail(call->job, TN_ERROR_INVALID, "an axis of %d does not split into %d equal parts",
                x->shape.dims[axis], parts);
    for (int i = 0; i < parts; i++)
        tn_tflite_result(call, tn_slice(call->graph, x, axis, i * size, size, 1));
}

/* One size may be -1, for the rest. */
static void split_v(tn_tflite_call *call)
{
    tn_node *x = tn_tflite_input(call, 0);
    int axis = tn_tflite_axis_input(call, 2, x->shape.rank), parts = call->node->outputs.count;
    const int *sizes = tn_tflite_integers(call, 1, parts);
    int rest = x->shape.dims[axis], start = 0;
    for (int i = 0; i < parts && rest >= 0; i++)
        rest -= tn_max(sizes[i], 0);
    for (int i = 0; i < parts; i++) {
        int size = sizes[i] == -1 ? rest : sizes[i];
        tn_tflite_result(call, tn_slice(call->graph, x, axis, start, size, 1));
        start += size;
    }
    if (start != x->shape.dims[axis])
        tn_fail(call->job, TN_ERROR_INVALID, "the sizes add up to %d, expected %d", start,
                x->shape.dims[axis]);
}

static void unpack(tn_tflite_call *call)
{
    enum {
        AXIS = 1
    };
    tn_node *x = tn_tflite_input(call, 0);
    int axis = tn_shape_axis(call->job, x->shape.rank, tn_tflite_int_option(call, AXIS, 0));
    for (int i = 0; i < x->shape.dims[axis]; i++) {
        tn_node *part = tn_slice(call->graph, x, axis, i, 1, 1);
        tn_tflite_result(call, tn_squeeze(call->graph, part, 1u << axis));
    }
}

/* ---- Joining ---- */

static tn_node *join(tn_tflite_call *call, int axis_field, bool new_axis)
{
    int rank = tn_tflite_input(call, 0)->shape.rank + new_axis, count = call->node->inputs.count;
    int axis = tn_shape_axis(call->job, rank, tn_tflite_int_option(call, axis_field, 0));
    tn_node **parts = TN_NEW(call->job, tn_node *, count);
    for (int i = 0; i < count; i++) {
        parts[i] = tn_tflite_input_of_rank(call, i, rank - new_axis);
        if (new_axis)
            parts[i] = tn_unsqueeze(call->graph, parts[i], 1u << axis);
    }
    return tn_concat(call->graph, parts, count, axis);
}

static void concatenation(tn_tflite_call *call)
{
    enum {
        AXIS,
        ACTIVATION
    };
    tn_tflite_result(call, tn_tflite_activate(call, join(call, AXIS, false), ACTIVATION));
}

static void pack(tn_tflite_call *call)
{
    enum {
        AXIS = 1
    };
    tn_tflite_result(call, join(call, AXIS, true));
}

/* ---- Padding ---- */

static void pad_with(tn_tflite_call *call, tn_pad_mode mode, double value)
{
    tn_node *x = tn_tflite_input(call, 0);
    const int *amounts = tn_tflite_integers(call, 1, 2 * x->shape.rank);
    int before[TN_MAX_RANK] = {0}, after[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        before[axis] = amounts[2 * axis];
        after[axis] = amounts[2 * axis + 1];
        if (before[axis] < 0 || after[axis] < 0)
            tn_fail(call->job, TN_ERROR_INVALID, "the padding of axis %d is negative", axis);
    }
    tn_tflite_result(call, tn_pad(call->graph, x, before, after, mode, value));
}

static void pad(tn_tflite_call *call)
{
    double value = 0;
    if (tn_tflite_has_input(call, 2)) {
        tn_node *scalar = tn_reshape(call->graph, tn_tflite_input(call, 2), (tn_shape){0});
        value = *tn_known_values(call->graph, scalar);
    }
    pad_with(call, TN_PAD_CONSTANT, value);
}

static void mirror_pad(tn_tflite_call *call)
{
    enum {
        SYMMETRIC
    };
    pad_with(call, tn_tflite_byte_option(call, SYMMETRIC) ? TN_PAD_SYMMETRIC : TN_PAD_REFLECT, 0);
}

/* ---- Indexing ---- */

/* x and the indices share their first `batch_rank` axes. */
static tn_node *gather_in_batches(tn_tflite_call *call, tn_node *x, int axis, tn_node *indices,
                                  int batch_rank)
{
    tn_job *job = call->job;
    const tn_shape *from = &x->shape, *picks = &indices->shape;
    int64_t dims[2 * TN_MAX_RANK];
    int rank = 0;
    for (int i = 0; i < from->rank; i++) {
        if (i < batch_rank && from->dims[i] != picks->dims[i])
            tn_fail(job, TN_ERROR_INVALID, "the input and the indices differ on batch axis %d", i);
        if (i != axis)
            dims[rank++] = from->dims[i];
        for (int j = batch_rank; j < picks->rank && i == axis; j++)
            dims[rank++] = picks->dims[j];
    }
    int batch = tn_shape_product(from, 0, batch_rank);
    tn_shape table = TN_SHAPE(job, batch, tn_shape_product(from, batch_rank, axis),
                              from->dims[axis], tn_shape_product(from, axis + 1, from->rank));
    tn_shape taps = TN_SHAPE(job, 1, batch, 1, tn_shape_product(picks, batch_rank, picks->rank), 1);
    x = tn_reshape(call->graph, x, table);
    x = tn_sample(call->graph, x, 2, tn_reshape(call->graph, indices, taps), NULL);
    return tn_reshape(call->graph, x, tn_shape_make(job, rank, dims));
}

static void gather(tn_tflite_call *call)
{
    enum {
        AXIS,
        BATCH_RANK
    };
    tn_node *x = tn_tflite_input(call, 0), *indices = tn_tflite_input(call, 1);
    int axis = tn_shape_axis(call->job, x->shape.rank, tn_tflite_int_option(call, AXIS, 0));
    int batch_rank = tn_tflite_int_option(call, BATCH_RANK, 0);
    if (batch_rank < 0)
        batch_rank += indices->shape.rank;
    if (batch_rank < 0 || batch_rank > tn_min(axis, indices->shape.rank))
        tn_fail(call->job, TN_ERROR_INVALID, "batch_dims does not fit the axis and the indices");
    tn_tflite_result(call, batch_rank ? gather_in_batches(call, x, axis, indices, batch_rank)
                                      : tn_gather(call->graph, x, axis, indices));
}

static void gather_nd(tn_tflite_call *call)
{
    tn_node *x = tn_tflite_input(call, 0), *indices = tn_tflite_input(call, 1);
    tn_tflite_result(call, tn_gather_nd(call->graph, x, indices, 0));
}

static void embedding_lookup(tn_tflite_call *call)
{
    tn_node *indices = tn_tflite_input(call, 0), *table = tn_tflite_input(call, 1);
    int axis = tn_shape_axis(call->job, table->shape.rank, 0);
    tn_tflite_result(call, tn_gather(call->graph, table, axis, indices));
}

const tn_tflite_operator tn_tflite_slicing_operators[] = {
    {"CONCATENATION", "Concat", .build = concatenation},
    {"EMBEDDING_LOOKUP", "Gather", .build = embedding_lookup},
    {"GATHER", "Gather", .build = gather},
    {"GATHER_ND", "GatherND", .build = gather_nd},
    {"MIRROR_PAD", "Pad", .build = mirror_pad},
    {"PACK", "Concat", .build = pack},
    {"PAD", "Pad", .build = pad},
    {"PADV2", "Pad", .build = pad},
    {"SLICE", "Slice", .build = slice},
    {"SPLIT", "Split", .build = split},
    {"SPLIT_V", "Split", .build = split_v},
    {"STRIDED_SLICE", "Slice", .build = strided_slice},
    {"UNPACK", "Split", .build = unpack},
    {0},
};
