#include "check/graphs.h"

#include <float.h>
#include <math.h>

#define SHAPE(...) TN_DIMS(d->graph->job, __VA_ARGS__)

enum {
    LARGEST_HALF = 65504,
    ROWS = 9,
    COLUMNS = 19,
    PICTURE_AXES = 1 << 2 | 1 << 3,
};

tn_graph *tn_draft_graph(tn_job *job, tn_drafter *drafter, tn_draft *draft)
{
    draft->graph = tn_graph_create(job);
    drafter(draft);
    return draft->graph;
}

/* ---- Parts ---- */

typedef struct range {
    float least, most;
    bool whole;
} range;

static const range UNIT = {-1, 1, false};

static tn_tensor random_tensor(tn_draft *d, tn_dims shape, range within)
{
    tn_job *job = d->graph->job;
    tn_tensor tensor = {.shape = tn_dims_fixed(job, &shape, "a check's tensor")};
    const size_t count = tn_shape_count(&tensor.shape);
    float *values = tensor.data = TN_NEW(job, float, count);
    for (size_t i = 0; i < count; i++) {
        d->random = d->random * 6364136223846793005u + 1442695040888963407u;
        const float share = (float)(d->random >> 40) / (1 << 24);
        const float value = within.least + share * (within.most - within.least);
        values[i] = within.whole ? roundf(value) : value;
    }
    return tensor;
}

static void round_to_halves(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t half;
        if (!isfinite(values[i]))
            continue;
        tn_element_set(TN_FLOAT16, &half, 0, fminf(fmaxf(values[i], -LARGEST_HALF), LARGEST_HALF));
        values[i] = (float)tn_element_get(TN_FLOAT16, &half, 0);
    }
}

static tn_node *add_input(tn_draft *d, tn_tensor tensor, unsigned open_axes)
{
    tn_job *job = d->graph->job;
    if (d->graph->input_count == TN_MOST_DRAFT_INPUTS)
        tn_fail(job, TN_ERROR_USAGE, "a check's graph has too many inputs");
    if (d->half)
        round_to_halves(tensor.data, tn_shape_count(&tensor.shape));
    d->inputs[d->graph->input_count] = tn_copy(job, &tensor, 1, sizeof tensor);
    const tn_port_info port = {.name = "input", .shape = tensor.shape};
    return tn_add_input(d->graph, &port, open_axes, tensor.data);
}

static tn_node *input(tn_draft *d, tn_dims shape, range within)
{
    return add_input(d, random_tensor(d, shape, within), 0);
}

static tn_node *picture(tn_draft *d, int channels)
{
    return add_input(d, random_tensor(d, SHAPE(1, channels, ROWS, COLUMNS), UNIT),
                     d->open ? PICTURE_AXES : 0);
}

/* A picture with one value in each channel. */
static tn_node *levels(tn_draft *d, const float *values, int channels)
{
    const tn_tensor tensor = random_tensor(d, SHAPE(1, channels, ROWS, COLUMNS), UNIT);
    for (int i = 0; i < channels * ROWS * COLUMNS; i++)
        ((float *)tensor.data)[i] = values[i / (ROWS * COLUMNS)];
    return add_input(d, tensor, 0);
}

static tn_node *weights(tn_draft *d, tn_dims shape)
{
    return tn_constant_from_bytes(d->graph, TN_FLOAT32, shape, random_tensor(d, shape, UNIT).data);
}

/* The report calls what is built next by this name. */
static tn_graph *named(tn_draft *d, const char *name)
{
    tn_graph_begin_model_node(d->graph, name, name);
    return d->graph;
}

static void output(tn_draft *d, tn_node *node)
{
    tn_add_output(d->graph, "output", node);
}

static tn_window padded_window(int size, int stride, int dilation)
{
    const int reach = size / 2 * dilation;
    const tn_window_axis axis = {size, stride, dilation, tn_dim_of(reach), tn_dim_of(reach)};
    return (tn_window){{axis, axis}};
}

static tn_node *convolve(tn_draft *d, const char *name, tn_node *x, int outputs, tn_window window,
                         int groups)
{
    const int size = window.axes[0].size;
    tn_graph *graph = named(d, name);
    tn_node *filter =
        weights(d, SHAPE(outputs, tn_dim_divide(x->shape.dims[1], groups), size, size));
    return tn_conv(graph, x, filter, weights(d, SHAPE(outputs)), &window, groups);
}

static tn_node *convolve_3x3(tn_draft *d, tn_node *x, int outputs)
{
    return convolve(d, "3x3", x, outputs, padded_window(3, 1, 1), 1);
}

static tn_node *pool(tn_draft *d, tn_node *x, tn_reduction kind)
{
    const tn_window window = padded_window(3, 2, 1);
    return tn_pool(named(d, "pool"), x, kind, &window);
}

static tn_node *unary(tn_draft *d, tn_pointwise_op op, tn_node *x)
{
    return tn_unary(named(d, tn_pointwise_table[op].name), op, x);
}

/* ---- Kernels ---- */

void tn_draft_convolution(tn_draft *d)
{
    tn_node *x = picture(d, 7), *y = convolve_3x3(d, x, 7);
    output(d, unary(d, TN_RELU, tn_binary(named(d, "residual"), TN_ADD, y, x)));
}

void tn_draft_long_sums(tn_draft *d)
{
    tn_node *x = convolve_3x3(d, picture(d, 61), 33);
    output(d, unary(d, TN_RELU, convolve_3x3(d, x, 33)));
}

void tn_draft_windows(tn_draft *d)
{
    tn_node *x = picture(d, 10);
    output(d, convolve(d, "1x1", x, 21, padded_window(1, 1, 1), 1));
    output(d, convolve(d, "strided", x, 5, padded_window(3, 2, 2), 1));
    output(d, convolve(d, "grouped", x, 6, padded_window(3, 1, 1), 2));
    output(d, convolve(d, "depthwise", x, 10, padded_window(3, 1, 1), 10));
    output(d, pool(d, x, TN_REDUCE_MAX));
    output(d, pool(d, x, TN_REDUCE_SUM));
}

/* The quotient is 0 / 0 in the unused lane of the gate. */
void tn_draft_gate(tn_draft *d)
{
    const tn_window point = padded_window(1, 1, 1);
    tn_node *x = convolve(d, "1x1", input(d, SHAPE(2, 7, 5, 7), UNIT), 7, point, 1);
    tn_node *mean = tn_reduce(named(d, "mean"), x, TN_REDUCE_MEAN, PICTURE_AXES);
    tn_node *gate = tn_binary(named(d, "gate"), TN_DIVIDE, unary(d, TN_TANH, mean), mean);
    output(d,
           convolve(d, "gated", tn_binary(named(d, "product"), TN_MULTIPLY, x, gate), 4, point, 1));
}

/* Every sum is exact, so that no last bit decides how one is rounded. */
void tn_draft_quantized(tn_draft *d)
{
    const tn_window window = padded_window(3, 1, 1);
    tn_node *x = input(d, SHAPE(1, 7, ROWS, COLUMNS), (range){-2, 2, true});
    for (int groups = 1; groups <= 7; groups += 6) {
        tn_graph *graph = named(d, groups == 1 ? "dense" : "depthwise");
        const int group_inputs = 7 / groups;
        const tn_dims shape = SHAPE(7, group_inputs, 3, 3);
        const tn_tensor steps = random_tensor(d, shape, (range){-100, 155, true});
        tn_node *filter = tn_binary(graph, TN_MULTIPLY,
                                    tn_constant_from_bytes(graph, TN_FLOAT32, shape, steps.data),
                                    tn_scalar(graph, 0x1p-7));
        x = tn_conv(graph, x, filter, NULL, &window, groups);
        x = tn_ternary(graph, TN_CLIP, x, tn_scalar(graph, -25), tn_scalar(graph, 38.75));
        x = tn_binary(graph, TN_SNAP, x, tn_scalar(graph, 0.25));
    }
    output(d, x);
}

void tn_draft_bottleneck(tn_draft *d)
{
    const tn_window point = padded_window(1, 1, 1);
    tn_node *x = convolve(d, "expand", picture(d, 3), 11, point, 1);
    x = convolve(d, "depthwise", x, 11, padded_window(3, 1, 1), 11);
    x = tn_ternary(d->graph, TN_CLIP, x, tn_scalar(d->graph, -1), tn_scalar(d->graph, 6));
    output(d, convolve(d, "project", x, 5, point, 1));
}

void tn_draft_matrix_products(tn_draft *d)
{
    tn_node *x = input(d, SHAPE(2, 11, 13), UNIT), *y = input(d, SHAPE(2, 13, 9), UNIT);
    output(d, tn_matmul(named(d, "by weights"), x, weights(d, SHAPE(13, 6))));
    output(d, tn_matmul(named(d, "by an input"), x, y));
}

void tn_draft_reductions(tn_draft *d)
{
    tn_node *x = picture(d, 7);
    output(d, tn_reduce(named(d, "sum"), x, TN_REDUCE_SUM, 1 << 1));
    output(d, tn_reduce(named(d, "mean"), x, TN_REDUCE_MEAN, PICTURE_AXES));
    output(d, tn_reduce(named(d, "minimum"), x, TN_REDUCE_MIN, 1 << 3));
    output(d, tn_reduce(named(d, "product"), x, TN_REDUCE_PRODUCT, 1 << 1));
    tn_node *ties = input(d, SHAPE(5, 11), (range){0, 3, true});
    output(d, tn_locate(named(d, "first maximum"), ties, TN_REDUCE_MAX, 1, false));
    output(d, tn_locate(named(d, "last minimum"), ties, TN_REDUCE_MIN, 0, true));
}

void tn_draft_normalizations(tn_draft *d)
{
    tn_node *x = picture(d, 7);
    output(d, tn_normalize(named(d, "softmax"), x, TN_NORMALIZE_SOFTMAX, 1 << 1, 0));
    output(d, tn_normalize(named(d, "standard"), x, TN_NORMALIZE_STANDARD, PICTURE_AXES, 1e-5));
    /* A convolution leaves the channels in lanes, so one draw finds both statistics. */
    tn_node *y = convolve_3x3(d, x, 7);
    output(d, tn_normalize(named(d, "layer"), y, TN_NORMALIZE_STANDARD, 1 << 1, 1e-5));
}

/* Resizing is the `sample` kernel along a fixed axis, and `resample` along an open one. */
void tn_draft_sampling(tn_draft *d)
{
    tn_node *x = picture(d, 7);
    const tn_resampling doubling = {.axis = 3,
                                    .stride = tn_dim_of(2),
                                    .offset = tn_dim_of(-1),
                                    .denominator = tn_dim_of(4),
                                    .filter = TN_INTERPOLATE_CUBIC,
                                    .cubic_coefficient = -0.75,
                                    .widening = tn_dim_of(1)};
    output(d, tn_resample(named(d, "resize"), x, &doubling, tn_dim_multiply(x->shape.dims[3], 2)));
    tn_node *indices = input(d, SHAPE(1, 1, 5, 1, 1), (range){-7, 6, true});
    output(d, tn_sample(named(d, "gather"), x, 1, indices, NULL));

    tn_resampling pair[] = {doubling, doubling};
    tn_dims doubled = x->shape;
    for (int i = 0; i < 2; i++) {
        pair[i].axis = 3 - i;
        pair[i].filter = TN_INTERPOLATE_LINEAR;
        doubled.dims[3 - i] = tn_dim_multiply(doubled.dims[3 - i], 2);
    }
    output(d, tn_bilinear(named(d, "bilinear"), x, pair, doubled));
    tn_node *grid = input(d, SHAPE(x->shape.dims[0], 5, 9, 2), (range){-1.3f, 1.3f, false});
    output(d, tn_warp(named(d, "warp"), x, grid, true, false));
}

void tn_draft_views(tn_draft *d)
{
    const tn_dim border[] = {tn_dim_of(0), tn_dim_of(1), tn_dim_of(2), tn_dim_of(3)};
    tn_node *x = picture(d, 7);
    tn_graph *graph = named(d, "views");
    tn_node *parts[] = {tn_slice(graph, x, 1, tn_dim_of(1), tn_dim_of(3), 2), x};
    tn_node *y = tn_pad(graph, tn_concat(graph, parts, 2, 1), border, border, TN_PAD_REFLECT, 0);
    y = tn_transpose(graph, y, (int[]){0, 3, 1, 2});
    output(d, convolve_3x3(d, tn_pad(graph, y, border, border, TN_PAD_CONSTANT, 0.5), 5));

    /* These share a program, which gets the numbers of each slice as uniforms. */
    for (int i = 1; i <= 2; i++) {
        tn_node *rows = tn_slice(graph, x, 2, tn_dim_of(i), tn_dim_of(2), 2 + i);
        output(d, tn_transpose(graph, rows, (int[]){0, 1, 3, 2}));
    }

    /* These parts are whole texels, so each gets a stage of the convolution. */
    tn_node *aligned[] = {convolve_3x3(d, x, 8), convolve_3x3(d, x, 4)};
    output(d, convolve_3x3(d, tn_concat(graph, aligned, 2, 1), 5));
}

/* Whole numbers give ties to sort, and overlaps that no rounding takes across the threshold. */
void tn_draft_selection(tn_draft *d)
{
    tn_node *scores = input(d, SHAPE(2, 37), (range){0, 20, true});
    output(d, tn_top(named(d, "top"), scores, tn_dim_of(5)));
    tn_node *eligible = input(d, SHAPE(2, 101), (range){0, 1, true});
    tn_node *boxes = input(d, SHAPE(2, 101, 4), (range){0, 9, true});
    tn_graph *graph = named(d, "suppress");
    output(d, tn_suppress(graph, eligible, boxes, tn_scalar(graph, 0.501), 60, false));
}

enum {
    REAL,
    POSITIVE,
    BOOLEAN,
    INTEGER,
    NATURAL,
    SMALL_INTEGER,
    POWER_OF_TWO,
    DOMAIN_COUNT,
};

static const range DOMAINS[DOMAIN_COUNT] = {
    [REAL] = {-3, 3, false},           [POSITIVE] = {0.25f, 2, false},
    [BOOLEAN] = {0, 1, true},          [INTEGER] = {-2000, 2000, true},
    [NATURAL] = {0, 2000, true},       [SMALL_INTEGER] = {-5, 5, true},
    [POWER_OF_TWO] = {256, 256, true},
};

/* For the operators that are not meant for a real number and two positive ones. */
static const struct {
    tn_pointwise_op op;
    unsigned char domains[3];
} OPERANDS[] = {
    {TN_EQUAL, {BOOLEAN, SMALL_INTEGER}},
    {TN_NOT_EQUAL, {BOOLEAN, SMALL_INTEGER}},
    {TN_SELECT, {BOOLEAN, REAL, POSITIVE}},
    {TN_LONG_DIVISION, {POWER_OF_TWO, POSITIVE, BOOLEAN}},
    {TN_INTEGER_DIVIDE, {INTEGER, SMALL_INTEGER}},
    {TN_INTEGER_REMAINDER, {INTEGER, SMALL_INTEGER}},
    {TN_WRAP, {INTEGER, SMALL_INTEGER, POWER_OF_TWO}},
    {TN_LOST_IN_SUM, {INTEGER, SMALL_INTEGER, BOOLEAN}},
    {TN_LOST_IN_PRODUCT, {INTEGER, SMALL_INTEGER, BOOLEAN}},
    {TN_INTEGER_POWER, {SMALL_INTEGER, SMALL_INTEGER}},
    {TN_BIT_AND, {INTEGER, INTEGER}},
    {TN_BIT_OR, {INTEGER, INTEGER}},
    {TN_BIT_XOR, {INTEGER, INTEGER}},
    {TN_SHIFT, {NATURAL, SMALL_INTEGER}},
    {TN_HASH, {NATURAL, NATURAL}},
    {TN_SHIFTED_SIN, {REAL, BOOLEAN}},
};

static int domain_of(tn_pointwise_op op, int operand)
{
    for (int i = 0; i < TN_COUNT_OF(OPERANDS); i++)
        if (OPERANDS[i].op == op)
            return OPERANDS[i].domains[operand];
    return operand ? POSITIVE : REAL;
}

void tn_draft_pointwise(tn_draft *d)
{
    tn_node *inputs[3][DOMAIN_COUNT] = {0};
    for (int op = d->parameter; op < TN_POINTWISE_COUNT; op += TN_POINTWISE_PARTS) {
        const tn_pointwise_row *row = &tn_pointwise_table[op];
        tn_node *x[3] = {0};
        for (int i = 0; i < row->arity; i++) {
            const int domain = domain_of(op, i);
            if (!inputs[i][domain])
                inputs[i][domain] = input(d, SHAPE(255), DOMAINS[domain]);
            x[i] = inputs[i][domain];
        }
        tn_graph *graph = named(d, row->name);
        tn_node *y = row->arity == 1   ? tn_unary(graph, op, x[0])
                     : row->arity == 2 ? tn_binary(graph, op, x[0], x[1])
                                       : tn_ternary(graph, op, x[0], x[1], x[2]);
        /* Their results are integers too large for a half float. */
        if (op == TN_HASH || op == TN_SHIFT)
            y->type = TN_INT32;
        output(d, y);
    }
}

/* ---- Where drivers have gone wrong, or may ---- */

/* A driver that compiles a choice as a blend lets the side not chosen spoil it. */
void tn_draft_poisoned_choice(tn_draft *d)
{
    tn_node *condition = levels(d, (float[]){1, 1, 1, 1}, 4), *chosen = picture(d, 4);
    tn_node *poison = levels(d, (float[]){NAN, INFINITY, -INFINITY, FLT_MAX}, 4);
    output(d, tn_ternary(named(d, "select"), TN_SELECT, condition, chosen, poison));
}

void tn_draft_extremes(tn_draft *d)
{
    tn_node *x = levels(d, (float[]){-INFINITY, -FLT_MAX, -1e35f, FLT_MAX, INFINITY}, 5);
    output(d, pool(d, x, TN_REDUCE_MAX));
    output(d, tn_reduce(named(d, "minimum"), x, TN_REDUCE_MIN, PICTURE_AXES));
}

/* The quotient is 1 in each channel, but 0 / 0 in the three unused lanes of its last slice. */
void tn_draft_poisoned_lanes(tn_draft *d)
{
    tn_node *x = picture(d, 5), *y = convolve_3x3(d, x, 5);
    tn_graph *graph = named(d, "quotient");
    x = tn_binary(graph, TN_MULTIPLY, tn_binary(graph, TN_DIVIDE, y, y), x);
    output(d, convolve_3x3(d, x, 5));
    output(d, tn_reduce(named(d, "sum"), x, TN_REDUCE_SUM, 1 << 1));
}

/* GLSL's own tanh may overflow here, and its sine has no stated precision. */
void tn_draft_large_arguments(tn_draft *d)
{
    static const tn_pointwise_op OPS[] = {TN_TANH, TN_SIGMOID, TN_GELU_TANH, TN_SOFTPLUS, TN_SIN};
    tn_node *x = input(d, SHAPE(255), (range){-1e4f, 1e4f, false});
    for (int i = 0; i < TN_COUNT_OF(OPS); i++)
        output(d, unary(d, OPS[i], x));
}

/* Both the values and their places need more than the 16 bits of a mediump int. */
void tn_draft_large_integers(tn_draft *d)
{
    const float most = d->half ? 2000 : 16e6f;
    tn_node *x = input(d, SHAPE(3, 23003), (range){-most, most, true});
    tn_graph *graph = named(d, "low byte");
    x = tn_transpose(graph, x, (int[]){1, 0});
    output(d, tn_ternary(graph, TN_WRAP, x, tn_scalar(graph, 0), tn_scalar(graph, 256)));
}

/* It uses up the default loop budget, and needs a second draw. A driver may end a loop early. */
void tn_draft_longest_loop(tn_draft *d)
{
    const int depth = 4 * 8200;
    tn_node *x = input(d, SHAPE(1, depth), UNIT);
    output(d, tn_matmul(named(d, "product"), x, weights(d, SHAPE(depth, 2))));
}

void tn_draft_widest_window(tn_draft *d)
{
    output(d, convolve(d, "7x7", picture(d, 5), 8, padded_window(7, 1, 1), 1));
}

/* ---- For timing ---- */

void tn_draft_race(tn_draft *d)
{
    tn_node *x = input(d, SHAPE(1, 1, d->parameter, d->parameter), UNIT);
    for (int layer = 0; layer < 4; layer++)
        x = convolve_3x3(d, x, 32);
    for (int axis = 1; axis < 4; axis++)
        x = tn_slice(d->graph, x, axis, tn_dim_of(0), tn_dim_of(1), 1);
    output(d, x);
}
