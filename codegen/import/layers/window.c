#include "import/layers/window.h"

#include "import/layers/arrange.h"

int tn_window_span(tn_job *job, const tn_window_axis *axis)
{
    if (axis->size < 1 || axis->stride < 1 || axis->dilation < 1)
        tn_fail(job, TN_ERROR_INVALID,
                "the window has size %d, stride %d and dilation %d; each must be 1 or more",
                axis->size, axis->stride, axis->dilation);
    const int64_t span = (int64_t)(axis->size - 1) * axis->dilation + 1;
    if (span > TN_MAX_ELEMENTS || axis->stride > TN_MAX_ELEMENTS)
        tn_fail(job, TN_ERROR_UNSUPPORTED, "the window is too large");
    return (int)span;
}

void tn_pad_same(tn_job *job, tn_window_axis *axis, int length, bool extra_before)
{
    const int span = tn_window_span(job, axis);
    const int total =
        tn_max((tn_divide_up(length, axis->stride) - 1) * axis->stride + span - length, 0);
    axis->pad_before = (total + extra_before) / 2;
    axis->pad_after = total - axis->pad_before;
}

typedef struct tap_range {
    int first, count;
} tap_range;

/* The taps of the window at `position` that lie from `first` up to, but without, `end`. */
static tap_range taps_within(const tn_window_axis *axis, int position, int first, int end)
{
    const int start = position * axis->stride - axis->pad_before;
    const int skipped = tn_divide_up(tn_max(first - start, 0), axis->dilation);
    const int reached = tn_min(tn_divide_up(tn_max(end - start, 0), axis->dilation), axis->size);
    return (tap_range){skipped, tn_max(reached - skipped, 0)};
}

/* One over the number of counted taps along an axis: a scalar if it is the same everywhere. */
static tn_node *shares(tn_graph *graph, const tn_node *sums, int axis, int first, int end)
{
    const int positions = sums->shape.dims[axis];
    double *values = TN_NEW(graph->job, double, positions);
    bool uniform = true;
    for (int i = 0; i < positions; i++) {
        values[i] =
            1.0 / tn_max(taps_within(&sums->pool.window.axes[axis - 2], i, first, end).count, 1);
        uniform &= values[i] == values[0];
    }
    if (uniform)
        return tn_scalar(graph, values[0]);
    tn_node *vector = tn_constant(graph, TN_FLOAT32, TN_SHAPE(graph->job, positions), values);
    return tn_along_axis(graph, vector, sums->shape.rank, axis);
}

tn_node *tn_average_pool(tn_graph *graph, tn_node *x, const tn_window *window,
                         const tn_window *counted)
{
    tn_node *sums = tn_pool(graph, x, TN_REDUCE_SUM, window), *factor = tn_scalar(graph, 1);
    for (int axis = 2; axis < x->shape.rank; axis++) {
        const tn_window_axis padding = counted ? counted->axes[axis - 2] : (tn_window_axis){0};
        factor = tn_binary(graph, TN_MULTIPLY, factor,
                           shares(graph, sums, axis, -padding.pad_before,
                                  x->shape.dims[axis] + padding.pad_after));
    }
    return tn_binary(graph, TN_MULTIPLY, sums, factor);
}

tn_node *tn_unfold(tn_graph *graph, tn_node *x, const tn_window *window, const tn_shape *pooled)
{
    for (int axis = pooled->rank - 1; axis >= 2; axis--) {
        const tn_window_axis *along = &window->axes[axis - 2];
        const int length = x->shape.dims[axis];
        const tn_shape shape = TN_SHAPE(graph->job, pooled->dims[axis], along->size);
        double *indices = TN_NEW(graph->job, double, tn_shape_count(&shape)), *next = indices;
        for (int position = 0; position < pooled->dims[axis]; position++) {
            const tap_range inside = taps_within(along, position, 0, length);
            const int start = position * along->stride - along->pad_before;
            for (int tap = 0; tap < along->size && inside.count; tap++)
                next[tap] = start + (inside.first + tap % inside.count) * along->dilation;
            next += along->size;
        }
        x = tn_gather(graph, x, axis, tn_constant(graph, TN_INT32, shape, indices));
    }
    return x;
}
