/* Seeded random graphs under random options, shaders against the CPU evaluator.
 * TN_SEEDS="FIRST END" runs other seeds than the usual ones. */
#include "compiler/sketch.h"
#include "support/gl.h"
#include "support/test.h"
#include "support/tunings.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SEEDS = 40,
    OPERATORS = 12,
    MAX_ELEMENTS = 6000,
};

typedef struct grower {
    sketch *s;
    tn_graph *graph;
    tn_node *values[2 * OPERATORS];
    int count;
} grower;

static int pick(grower *g, int least, int most)
{
    return sketch_int(g->s, least, most);
}

static tn_shape random_shape(grower *g, int count, int rank)
{
    tn_shape shape = tn_shape_raised(&(tn_shape){0}, rank);
    for (int factor = 2; count > 1; factor++)
        for (; count % factor == 0; count /= factor)
            shape.dims[pick(g, 0, rank - 1)] *= factor;
    return shape;
}

static tn_node *with_rank(grower *g, tn_node *x, int least, int most)
{
    if (x->shape.rank >= least && x->shape.rank <= most)
        return x;
    return tn_reshape(g->graph, x, random_shape(g, tn_count(x), pick(g, least, most)));
}

/* An earlier value of that shape, a new input or a constant. */
static tn_node *operand(grower *g, tn_shape shape)
{
    for (int i = pick(g, 0, g->count - 1); i < g->count; i++)
        if (tn_count(g->values[i]) == (int)tn_shape_count(&shape))
            return tn_reshape(g->graph, g->values[i], shape);
    const bool may_add_input = g->graph->input_count < SKETCH_MAX_INPUTS;
    return may_add_input && !pick(g, 0, 2) ? sketch_input(g->s, shape)
                                           : sketch_weights(g->s, shape);
}

static tn_shape broadcastable(grower *g, const tn_shape *to)
{
    tn_shape shape = *to;
    const int kind = pick(g, 0, 3), kept = pick(g, 0, 1) ? 1 : to->rank - 1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (kind == 1 ? pick(g, 0, 1) : kind == 2 ? axis != kept : kind == 3)
            shape.dims[axis] = 1;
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

static tn_window random_window(grower *g, const tn_shape *x, bool overlaps_input)
{
    tn_window window = {0};
    for (int i = 0; i < x->rank - 2; i++) {
        tn_window_axis *a = &window.axes[i];
        a->size = x->rank == 3 && !pick(g, 0, 3) ? pick(g, 8, 11) : pick(g, 1, 3);
        a->stride = pick(g, 0, 2) ? 1 : pick(g, 2, 3);
        a->dilation = overlaps_input || pick(g, 0, 3) ? 1 : pick(g, 2, 3);
        const int reach = (a->size - 1) * a->dilation + 1;
        a->pad_before = pick(g, 0, reach - 1);
        a->pad_after = tn_max(pick(g, 0, reach - 1), reach - x->dims[2 + i] - a->pad_before);
    }
    return window;
}

static tn_node *grow_conv(grower *g, tn_node *x)
{
    x = with_rank(g, x, 3, 5);
    const tn_window window = random_window(g, &x->shape, false);
    int groups = pick(g, 0, 1) ? 1 : pick(g, 0, 1) ? x->shape.dims[1] : pick(g, 2, 4);
    while (x->shape.dims[1] % groups)
        groups--;
    tn_shape shape = x->shape;
    shape.dims[0] = groups * pick(g, 1, groups > 4 ? 2 : 12);
    shape.dims[1] /= groups;
    for (int axis = 2; axis < shape.rank; axis++)
        shape.dims[axis] = window.axes[axis - 2].size;
    tn_node *weights = pick(g, 0, 5) ? sketch_weights(g->s, shape) : operand(g, shape);
    tn_node *bias = pick(g, 0, 2) ? operand(g, TN_SHAPE(g->s->job, shape.dims[0])) : NULL;
    return tn_conv(g->graph, x, weights, bias, &window, groups);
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
    tn_shape shape = broadcastable(g, &x->shape);
    const int last = shape.rank - 1, swapped = pick(g, 0, 3) == 0;
    shape.dims[last - 1 + swapped] = x->shape.dims[last - swapped];
    shape.dims[last - swapped] = pick(g, 1, 14);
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
    tn_shape shape = broadcastable(g, &x->shape);
    shape.dims[axis] = pick(g, 1, 9);
    shape = tn_shape_raised(&shape, shape.rank + 1);
    shape.dims[0] = taps;
    double *indices = TN_NEW(g->s->job, double, tn_shape_count(&shape));
    for (size_t i = 0; i < tn_shape_count(&shape); i++)
        indices[i] = pick(g, -x->shape.dims[axis], x->shape.dims[axis] - 1);
    return tn_sample(g->graph, x, axis, tn_constant(g->graph, TN_INT32, shape, indices),
                     taps > 1 ? operand(g, shape) : NULL);
}

static tn_node *grow_reshape(grower *g, tn_node *x)
{
    return tn_reshape(g->graph, x, random_shape(g, tn_count(x), pick(g, 1, 6)));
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
    const int axis = pick(g, 0, x->shape.rank - 1), size = x->shape.dims[axis];
    const int step = pick(g, 0, 1) ? 1 : pick(g, 0, 1) ? 2 : -pick(g, 1, 2);
    const int skipped = pick(g, 0, 1) ? pick(g, 0, size / 2) : size > 4 ? 4 : 0;
    const int most = (size - 1 - tn_min(skipped, size - 1)) / abs(step) + 1;
    return tn_slice(g->graph, x, axis, step > 0 ? skipped : size - 1 - skipped,
                    pick(g, (most + 1) / 2, most), step);
}

static tn_node *grow_expand(grower *g, tn_node *x)
{
    tn_shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] == 1)
            shape.dims[axis] = pick(g, 1, 4);
    return tn_expand(g->graph, x, shape);
}

static tn_node *grow_pad(grower *g, tn_node *x)
{
    int before[TN_MAX_RANK] = {0}, after[TN_MAX_RANK] = {0};
    for (int i = 0; i < 2; i++) {
        const int axis = pick(g, 0, x->shape.rank - 1);
        before[axis] = pick(g, 0, 4);
        after[axis] = pick(g, x->shape.dims[axis] > 1 ? -1 : 0, 4);
    }
    return tn_pad(g->graph, x, before, after,
                  pick(g, 0, 1) ? TN_PAD_CONSTANT : pick(g, 1, TN_PAD_WRAP), 0.7 * pick(g, 0, 1));
}

static tn_node *grow_concat(grower *g, tn_node *x)
{
    const int axis = pick(g, 0, x->shape.rank - 1), count = pick(g, 0, 5) ? pick(g, 2, 3) : 10;
    tn_node *parts[10];
    for (int i = 0; i < count; i++) {
        tn_shape shape = x->shape;
        shape.dims[axis] = pick(g, 0, 1) ? shape.dims[axis] : pick(g, 0, 4);
        parts[i] = operand(g, shape);
    }
    parts[pick(g, 0, count - 1)] = x;
    return tn_concat(g->graph, parts, count, axis);
}

static void grow_graph(sketch *s, const void *seed)
{
    static tn_node *(*const GROW[])(grower *, tn_node *) = {
        grow_pointwise, grow_pointwise, grow_pointwise, grow_pointwise, grow_pointwise,
        grow_conv,      grow_conv,      grow_conv,      grow_pool,      grow_matmul,
        grow_reduction, grow_sample,    grow_reshape,   grow_transpose, grow_transpose,
        grow_slice,     grow_expand,    grow_pad,       grow_concat};
    grower g = {.s = s, .graph = s->graph, .count = 1};
    s->random = *(const unsigned *)seed;
    const int64_t dims[] = {pick(&g, 1, 2), pick(&g, 0, 1) ? 8 : pick(&g, 1, 13), pick(&g, 1, 9),
                            pick(&g, 1, 18)};
    g.values[0] = sketch_input(s, tn_shape_make(s->job, 4, dims));
    while (g.count <= OPERATORS) {
        tn_node *x = g.values[tn_max(g.count - (pick(&g, 0, 5) ? 1 : pick(&g, 2, 3)), 0)];
        sketch_node(s, "Op");
        tn_node *y = GROW[pick(&g, 0, TN_COUNT_OF(GROW) - 1)](&g, x);
        if (tn_count(y) <= MAX_ELEMENTS && tn_count(y) >= tn_min(tn_count(x), 8))
            g.values[g.count++] = y;
    }
    sketch_output(s, g.values[OPERATORS]);
    sketch_output(s, g.values[pick(&g, 1, OPERATORS)]);
}

static void print_ir(void *user, const char *text)
{
    (void)user;
    fputs(text, stdout);
}

static tn_compile_desc options_for(unsigned seed)
{
    sketch s = {.random = ~seed};
    tn_compile_desc desc = {.target = tiled_target(1 << sketch_int(&s, 0, 3), seed % 2),
                            .blend = sketch_int(&s, 0, TN_BLEND_OFF)};
    if (!sketch_int(&s, 0, 3))
        desc.target.loop_budget = sketch_int(&s, 3, 9);
    static const char *const VARIANTS[] = {"algorithm=winograd order=rows",
                                           "weights=literal",
                                           "weights=block sum=blended",
                                           "tile=7x1",
                                           "tile=7x2",
                                           "tile=8x2 order=rows",
                                           "tile=2x2 order=rows fetch=sampled"};
    if (sketch_int(&s, 0, 1))
        desc.tuning = tuning_for_all(VARIANTS[sketch_int(&s, 0, TN_COUNT_OF(VARIANTS) - 1)]);
    desc.target.fine_derivatives = true; /* where it is not so, the shaders have to notice */
    if (desc.target.half_floats_only && seed % 3)
        desc.precision = TN_PRECISION_FP16;
    return desc;
}

static void check_seeds(bool no_fuse)
{
    char *range = getenv("TN_SEEDS");
    const unsigned first = range ? (unsigned)strtoul(range, &range, 10) : 0;
    const unsigned end = range ? (unsigned)strtoul(range, NULL, 10) : SEEDS;
    int failures = 0, judged = 0;
    for (unsigned seed = first; seed < end; seed++) {
        tn_compile_desc desc = options_for(seed);
        desc.no_fuse = no_fuse;
        desc.dump_ir = end == first + 1 ? print_ir : NULL;
        outcome o = sketch_run(grow_graph, &seed, &desc);
        if (o.first_wrong_pass >= 0)
            print_message("see it with TN_SEEDS='%u %u'\n", seed, seed + 1);
        failures += o.first_wrong_pass >= 0;
        judged += o.judged_passes;
        outcome_free(&o);
        tn_tuning_destroy((tn_tuning *)desc.tuning);
    }
    assert_int_equal(failures, 0);
    assert_true(judged >= 2 * (int)(end - first));
}

static void fused(void **state)
{
    (void)state;
    check_seeds(false);
}

static void unfused(void **state)
{
    (void)state;
    check_seeds(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fused), cmocka_unit_test(unfused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
