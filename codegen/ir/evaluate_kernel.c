#include "ir/cursor.h"
#include "ir/evaluate.h"

#include <math.h>

double tn_reduction_identity(tn_reduction kind)
{
    if (kind == TN_REDUCE_MAX || kind == TN_REDUCE_MIN)
        return kind == TN_REDUCE_MAX ? -INFINITY : INFINITY;
    return kind == TN_REDUCE_PRODUCT;
}

static void fill(double *values, int count, double value)
{
    for (int i = 0; i < count; i++)
        values[i] = value;
}

/* The spatial axes of a conv or pool, always three. */
typedef struct sliding {
    tn_window_axis axes[3];
    int from[3], to[3];
    tn_shape taps;
    int from_count, to_count;
} sliding;

static sliding sliding_of(const tn_node *node, const tn_window *window)
{
    const int rank = node->shape.rank;
    sliding s = {.taps.rank = 3,
                 .from_count = tn_shape_product(&node->inputs[0]->shape, 2, rank),
                 .to_count = tn_shape_product(&node->shape, 2, rank)};
    for (int i = 0, axis = rank - 3; i < 3; i++, axis++) {
        s.axes[i] = axis < 2 ? (tn_window_axis){1, 1, 1, 0, 0} : window->axes[axis - 2];
        s.from[i] = axis < 2 ? 1 : node->inputs[0]->shape.dims[axis];
        s.to[i] = axis < 2 ? 1 : node->shape.dims[axis];
        s.taps.dims[i] = s.axes[i].size;
    }
    return s;
}

/* Adds one tap of the window, or takes its maximum, at every position where it is inside x. */
static void slide_tap(const sliding *s, const int *tap, tn_reduction kind, double weight,
                      const double *x, double *out)
{
    int shift[3], first[3], end[3];
    for (int i = 0; i < 3; i++) {
        shift[i] = tap[i] * s->axes[i].dilation - s->axes[i].pad_before;
        first[i] = tn_divide_up(tn_max(-shift[i], 0), s->axes[i].stride);
        end[i] =
            tn_min(tn_divide_up(tn_max(s->from[i] - shift[i], 0), s->axes[i].stride), s->to[i]);
    }
    for (int z = first[0]; z < end[0]; z++)
        for (int y = first[1]; y < end[1]; y++) {
            const int from_z = z * s->axes[0].stride + shift[0];
            const int from_y = y * s->axes[1].stride + shift[1];
            const double *from = x + (from_z * s->from[1] + from_y) * s->from[2];
            double *to = out + (z * s->to[1] + y) * s->to[2];
            for (int i = first[2]; i < end[2]; i++) {
                const double value = from[i * s->axes[2].stride + shift[2]];
                to[i] = kind == TN_REDUCE_MAX ? fmax(to[i], value) : to[i] + weight * value;
            }
        }
}

/* `weights`, one for each tap, may be NULL. */
static void slide(const sliding *s, tn_reduction kind, const double *weights, const double *x,
                  double *out)
{
    int tap[TN_MAX_RANK] = {0};
    do
        slide_tap(s, tap, kind, weights ? *weights++ : 1, x, out);
    while (tn_shape_next(&s->taps, tap) >= 0);
}

static void evaluate_conv(const tn_node *node, const double *const *inputs, double *out)
{
    const sliding s = sliding_of(node, &node->conv.window);
    const int channels = node->inputs[0]->shape.dims[1], outputs = node->shape.dims[1];
    const int groups = node->conv.groups, depth = channels / groups;
    const int taps = (int)tn_shape_count(&s.taps);
    for (int n = 0; n < node->shape.dims[0]; n++)
        for (int o = 0; o < outputs; o++, out += s.to_count) {
            const int first_plane = n * channels + o / (outputs / groups) * depth;
            fill(out, s.to_count, inputs[2][o]);
            for (int c = 0; c < depth; c++)
                slide(&s, TN_REDUCE_SUM, inputs[1] + (o * depth + c) * taps,
                      inputs[0] + (first_plane + c) * s.from_count, out);
        }
}

static void evaluate_pool(const tn_node *node, const double *x, double *out)
{
    const sliding s = sliding_of(node, &node->pool.window);
    fill(out, tn_count(node), tn_reduction_identity(node->pool.kind));
    for (int plane = 0; plane < tn_shape_product(&node->shape, 0, 2); plane++)
        slide(&s, node->pool.kind, NULL, x + plane * s.from_count, out + plane * s.to_count);
}

static void evaluate_matmul(const tn_node *node, const double *const *inputs, double *out)
{
    tn_shape batch = node->shape, a = node->inputs[0]->shape, b = node->inputs[1]->shape;
    const int rows = a.dims[a.rank - 2], depth = a.dims[a.rank - 1], columns = b.dims[b.rank - 1];
    batch.rank = a.rank = b.rank = batch.rank - 2;
    tn_cursor matrices[] = {tn_cursor_broadcast(&batch, &a), tn_cursor_broadcast(&batch, &b)};
    int at[TN_MAX_RANK] = {0};
    do {
        const double *left = inputs[0] + matrices[0].offset * rows * depth;
        const double *right = inputs[1] + matrices[1].offset * depth * columns;
        for (int row = 0; row < rows; row++, out += columns) {
            for (int column = 0; column < columns; column++)
                out[column] = inputs[2][column];
            for (int k = 0; k < depth; k++)
                for (int column = 0; column < columns; column++)
                    out[column] += left[row * depth + k] * right[k * columns + column];
        }
    } while (tn_cursors_advance(&batch, at, matrices, 2));
}

static void reduce(const tn_shape *from, const double *x, const tn_shape *to, tn_reduction kind,
                   double *out)
{
    const int count = (int)tn_shape_count(from), results = (int)tn_shape_count(to);
    tn_cursor cursor = tn_cursor_broadcast(from, to);
    int at[TN_MAX_RANK] = {0};
    fill(out, results, tn_reduction_identity(kind));
    for (int i = 0; i < count; i++, tn_cursors_advance(from, at, &cursor, 1)) {
        double *result = &out[cursor.offset];
        *result = kind == TN_REDUCE_MAX       ? fmax(*result, x[i])
                  : kind == TN_REDUCE_MIN     ? fmin(*result, x[i])
                  : kind == TN_REDUCE_PRODUCT ? *result * x[i]
                                              : *result + x[i];
    }
    for (int i = 0; kind == TN_REDUCE_MEAN && i < results; i++)
        out[i] /= (double)count / results;
}

/* The reduction of `x` over the node's axes, repeated to the node's shape. */
static double *statistic(tn_job *job, const tn_node *node, const double *x, tn_reduction kind)
{
    tn_shape reduced = node->shape;
    for (int axis = 0; axis < reduced.rank; axis++)
        if (node->normalize.axes >> axis & 1)
            reduced.dims[axis] = 1;
    double *results = TN_NEW(job, double, tn_shape_count(&reduced));
    double *repeated = TN_NEW(job, double, tn_count(node)), *next = repeated;
    reduce(&node->shape, x, &reduced, kind, results);
    tn_cursor cursor = tn_cursor_broadcast(&node->shape, &reduced);
    int at[TN_MAX_RANK] = {0};
    do
        *next++ = results[cursor.offset];
    while (tn_cursors_advance(&node->shape, at, &cursor, 1));
    return repeated;
}

static void evaluate_normalize(tn_job *job, const tn_node *node, const double *x, double *out)
{
    const tn_normalization kind = node->normalize.kind;
    const bool exponential = kind == TN_NORMALIZE_SOFTMAX || kind == TN_NORMALIZE_LOG_SOFTMAX;
    const int count = tn_count(node);
    double *centred = statistic(job, node, x, exponential ? TN_REDUCE_MAX : TN_REDUCE_MEAN);
    for (int i = 0; i < count; i++) {
        centred[i] = kind == TN_NORMALIZE_RMS ? x[i] : x[i] - centred[i];
        out[i] = exponential ? exp(centred[i]) : centred[i] * centred[i];
    }
    const double *spread = statistic(job, node, out, exponential ? TN_REDUCE_SUM : TN_REDUCE_MEAN);
    for (int i = 0; i < count; i++)
        out[i] = kind == TN_NORMALIZE_SOFTMAX ? out[i] / spread[i]
                 : exponential                ? centred[i] - log(spread[i])
                               : centred[i] / sqrt(spread[i] + node->normalize.epsilon);
}

static void evaluate_sample(const tn_node *node, const double *const *inputs, double *out)
{
    const tn_shape *x = &node->inputs[0]->shape, *indices = &node->inputs[1]->shape;
    const bool weighted = node->operand_count > 2;
    const tn_shape *weights = weighted ? &node->inputs[2]->shape : indices;
    const int size = x->dims[node->axis];
    tn_shape walked = tn_shape_raised(&node->shape, x->rank + 1);
    walked.dims[0] = tn_sample_taps(node);
    if (!walked.dims[0])
        return;

    int strides[TN_MAX_RANK] = {0}, at[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < x->rank; axis++)
        if (axis != node->axis && x->dims[axis] > 1)
            strides[axis + 1] = tn_shape_product(x, axis + 1, x->rank);
    const int stride = tn_shape_product(x, node->axis + 1, x->rank);
    tn_cursor cursors[] = {
        tn_cursor_strided(&walked, 0, strides), tn_cursor_broadcast(&walked, indices),
        tn_cursor_broadcast(&walked, weights), tn_cursor_broadcast(&walked, &node->shape)};
    do {
        const double index = inputs[1][cursors[1].offset];
        const int i = (int)fmin(fmax(index < 0 ? index + size : index, 0), size - 1);
        out[cursors[3].offset] += inputs[0][cursors[0].offset + i * stride] *
                                  (weighted ? inputs[2][cursors[2].offset] : 1);
    } while (tn_cursors_advance(&walked, at, cursors, TN_COUNT_OF(cursors)));
}

double *tn_evaluate_kernel(tn_job *job, const tn_node *node, const double *const *inputs)
{
    double *out = TN_NEW(job, double, tn_count(node));
    if (node->op == TN_OP_CONV)
        evaluate_conv(node, inputs, out);
    else if (node->op == TN_OP_MATMUL)
        evaluate_matmul(node, inputs, out);
    else if (node->op == TN_OP_POOL)
        evaluate_pool(node, inputs[0], out);
    else if (node->op == TN_OP_REDUCE)
        reduce(&node->inputs[0]->shape, inputs[0], &node->shape, node->reduce.kind, out);
    else if (node->op == TN_OP_NORMALIZE)
        evaluate_normalize(job, node, inputs[0], out);
    else if (node->op == TN_OP_SAMPLE)
        evaluate_sample(node, inputs, out);
    return out;
}
