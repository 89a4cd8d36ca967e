/* Values at the edge of what a format, a type, a loop or the oracle's tolerance holds. */
#include "compiler/sketch.h"
#include "support/test.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const tn_compile_desc HALF = {.precision = TN_PRECISION_FP16};

static tn_node *times(sketch *s, tn_node *x, double factor)
{
    return tn_binary(sketch_node(s, "Mul"), TN_MULTIPLY, x, tn_scalar(s->graph, factor));
}

/* The scale is folded into the weights. */
static tn_node *scaled_product(sketch *s, double input_scale, double scale)
{
    tn_node *x = times(s, sketch_input(s, TN_DIMS(s->job, 3, 6)), input_scale);
    tn_node *weights = sketch_weights(s, TN_DIMS(s->job, 6, 5));
    return times(s, tn_matmul(sketch_node(s, "MatMul"), x, weights), scale);
}

static void build_scaled_products(sketch *s, const void *context)
{
    (void)context;
    sketch_output(s, scaled_product(s, 3e4, 1e-7));
    sketch_output(s, scaled_product(s, 1e-2, 1e5));
}

static void weights_outside_the_half_range_keep_32_bits(void **state)
{
    (void)state;
    tn_plan_destroy(sketch_check(build_scaled_products, NULL, &HALF));
}

static void build_attention(sketch *s, const void *context)
{
    static const double MASK[] = {0, -FLT_MAX, -1e9, 0, 0, -1e9, 0, 0, 0};
    if (context)
        *(sketch **)context = s;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 3, 3));
    tn_node *scores = tn_unary(s->graph, TN_TANH, tn_matmul(sketch_node(s, "MatMul"), x, x));
    tn_node *mask = tn_constant(s->graph, TN_FLOAT32, scores->shape, MASK);
    scores = tn_binary(sketch_node(s, "Add"), TN_ADD, scores, mask);
    sketch_output(s, tn_normalize(sketch_node(s, "Softmax"), scores, TN_NORMALIZE_SOFTMAX, 2, 0));
}

static tn_format result_format(const tn_plan *plan, int pass)
{
    return plan->textures[plan->passes[pass].result.texture].format;
}

static void masked_scores_keep_32_bits_until_the_softmax(void **state)
{
    (void)state;
    tn_plan *plan = sketch_check(build_attention, NULL, &HALF);
    assert_int_equal(result_format(plan, plan->info.pass_count - 3), TN_RGBA32F);
    assert_int_equal(result_format(plan, plan->info.pass_count - 2), TN_RGBA16F);
    tn_plan_destroy(plan);
}

static void spoil_scores(void *user, const char *text)
{
    const tn_graph *graph = (*(sketch **)user)->graph;
    for (int id = 0; strstr(text, "rewritten") && id < graph->node_count; id++)
        if (graph->nodes[id]->op == TN_OP_MATMUL)
            graph->nodes[id]->steps[0].op = TN_SIGMOID;
}

static void a_mask_hides_no_error_from_the_oracle(void **state)
{
    (void)state;
    sketch *watched = NULL;
    outcome o = sketch_run(build_attention, &watched,
                           &(tn_compile_desc){.dump_ir = spoil_scores, .user = &watched});
    assert_int_equal(o.first_wrong_pass, o.plan->info.pass_count - 3);
    outcome_free(&o);
}

static void build_large_integers(sketch *s, const void *watcher)
{
    *(sketch **)watcher = s;
    tn_node *real = times(s, sketch_input(s, TN_DIMS(s->job, 16)), 1e6);
    tn_node *whole = tn_retype(s->graph, tn_unary(s->graph, TN_TRUNCATE, real), TN_INT32);
    sketch_output(s, tn_binary(sketch_node(s, "Add"), TN_ADD, whole, tn_scalar(s->graph, 1)));
}

static void spoil_addition(void *user, const char *text)
{
    const tn_graph *graph = (*(sketch **)user)->graph;
    for (int id = 0; strstr(text, "rewritten") && id < graph->node_count; id++)
        if (graph->nodes[id]->step_count && graph->nodes[id]->steps[0].op == TN_ADD)
            graph->nodes[id]->steps[0].op = TN_MULTIPLY;
}

static void a_large_integer_may_not_be_off_by_one(void **state)
{
    (void)state;
    sketch *watched = NULL;
    tn_compile_desc desc = {.no_fuse = true, .user = &watched};
    tn_plan_destroy(sketch_check(build_large_integers, &watched, &desc));
    desc.dump_ir = spoil_addition;
    outcome o = sketch_run(build_large_integers, &watched, &desc);
    assert_true(o.first_wrong_pass >= 0);
    assert_string_equal(o.plan->passes[o.first_wrong_pass].info.name, "Add_1");
    outcome_free(&o);
}

/* One reader wraps the integers into bytes, and another saturates them. */
static void build_wrapped_and_saturated(sketch *s, const void *context)
{
    (void)context;
    tn_node *real = times(s, sketch_input(s, TN_DIMS(s->job, 16)), 1000);
    tn_graph *g = s->graph;
    tn_node *zero = tn_scalar(g, 0), *one = tn_scalar(g, 1);
    tn_node *integers = tn_retype(g, tn_unary(g, TN_TRUNCATE, real), TN_INT32);
    tn_node *wrapped =
        tn_ternary(g, TN_WRAP, tn_retype(g, integers, TN_UINT8), zero, tn_scalar(g, 256));
    tn_node *decoded = tn_ternary(g, TN_DECODE, integers, one, zero);
    tn_node *clipped = tn_ternary(g, TN_CLIP, decoded, zero, tn_scalar(g, 255));
    sketch_output(s, tn_retype(g, tn_binary(g, TN_SNAP, clipped, one), TN_FLOAT32));
    sketch_output(s, wrapped);
}

static void a_narrowing_cast_says_nothing_about_its_source(void **state)
{
    (void)state;
    outcome o = sketch_run(build_wrapped_and_saturated, NULL, &(tn_compile_desc){0});
    for (int i = 0; i < 16; i++)
        assert_true(o.output[i] == fminf(fmaxf(truncf(o.input[i] * 1000), 0), 255));
    outcome_free(&o);
}

enum {
    MOST_TAPS = 16384
};

/* All the weight is on the last tap. */
static void build_long_sample(sketch *s, const void *context)
{
    (void)context;
    const tn_dims taps = TN_DIMS(s->job, MOST_TAPS, 1, 1, 1);
    double *weights = TN_NEW(s->job, double, MOST_TAPS);
    weights[MOST_TAPS - 1] = 1;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 2, 4, 4));
    sketch_output(s, tn_sample(s->graph, x, 0, tn_constant(s->graph, TN_INT32, taps, weights),
                               tn_constant(s->graph, TN_FLOAT32, taps, weights)));
}

static void the_taps_of_a_whole_tile_stay_in_the_loop_budget(void **state)
{
    (void)state;
    tn_compile_desc desc = {.target = tiled_target(4, true)};
    desc.target.loop_budget = MOST_TAPS;
    tn_plan_destroy(sketch_check(build_long_sample, NULL, &desc));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_outside_the_half_range_keep_32_bits),
        cmocka_unit_test(masked_scores_keep_32_bits_until_the_softmax),
        cmocka_unit_test(a_mask_hides_no_error_from_the_oracle),
        cmocka_unit_test(a_large_integer_may_not_be_off_by_one),
        cmocka_unit_test(a_narrowing_cast_says_nothing_about_its_source),
        cmocka_unit_test(the_taps_of_a_whole_tile_stay_in_the_loop_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
