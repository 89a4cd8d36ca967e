/* Tiles that two fragments share, and quads of two such pairs. */
#include "compiler/sketch.h"
#include "support/test.h"
#include "support/tunings.h"

#include <string.h>

/* Odd and even numbers of slices on both sides, a residual that reads a pair, and groups. */
static void build_convs(sketch *s, const void *context)
{
    (void)context;
    const tn_window point = {{sketch_axis(1, 1, 1, 0, 0), sketch_axis(1, 1, 1, 0, 0)}};
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 2, 3, 5, 9));
    tn_node *first = sketch_conv(s, x, 18, 3);
    tn_node *y = sketch_conv(s, sketch_conv(s, first, 16, 1), 18, 3);
    y = tn_unary(sketch_node(s, "Relu"), TN_RELU,
                 tn_binary(sketch_node(s, "Add"), TN_ADD, y, first));
    y = sketch_conv(s, y, 32, 1);
    sketch_output(s, tn_conv(sketch_node(s, "Conv"), y,
                             sketch_weights(s, TN_DIMS(s->job, 16, 16, 1, 1)),
                             sketch_weights(s, TN_DIMS(s->job, 16)), &point, 2));
}

static void build_product(sketch *s, const void *rows)
{
    tn_node *a = sketch_input(s, TN_DIMS(s->job, *(const int *)rows, 13));
    tn_node *b = sketch_input(s, TN_DIMS(s->job, 13, 6));
    sketch_output(s, tn_matmul(sketch_node(s, "MatMul"), a, b));
}

static void build_wide_conv(sketch *s, const void *context)
{
    (void)context;
    sketch_output(s, sketch_conv(s, sketch_input(s, TN_DIMS(s->job, 1, 64, 4, 16)), 64, 1));
}

static void build_odd_conv(sketch *s, const void *context)
{
    (void)context;
    sketch_output(s, sketch_conv(s, sketch_input(s, TN_DIMS(s->job, 2, 22, 9, 19)), 20, 3));
}

static int count_pairs(sketch_fn build, const void *context, const char *settings,
                       tn_compile_desc desc)
{
    tn_tuning *tuning = settings ? tuning_for_all(settings) : NULL;
    desc.tuning = tuning;
    tn_plan *plan = sketch_check(build, context, &desc);
    int pairs = 0;
    for (int i = 0; i < plan->info.pass_count; i++)
        pairs += plan->passes[i].result.layout.paired == TN_PAIRED;
    tn_plan_destroy(plan);
    tn_tuning_destroy(tuning);
    return pairs;
}

static void convolutions_agree_with_the_cpu(void **state)
{
    (void)state;
    tn_compile_desc desc = {.target = tiled_target(8, true)};
    assert_int_equal(count_pairs(build_convs, NULL, "tile=7x2", desc), 5);
    /* The passes that use Winograd pair only their products. */
    assert_int_equal(count_pairs(build_convs, NULL, "tile=8x2 algorithm=winograd order=rows", desc),
                     4);
    desc = (tn_compile_desc){.target = tiled_target(4, false), .precision = TN_PRECISION_FP16};
    assert_int_equal(count_pairs(build_convs, NULL, "tile=8x2", desc), 5);
}

/* The odd convolution has three tiles in each of nine rows, so either order needs spare ones. */
static void quads_agree_with_the_cpu(void **state)
{
    (void)state;
    const tn_compile_desc desc = {.target = tiled_target(8, true)};
    assert_int_equal(count_pairs(build_convs, NULL, "tile=7x2 share=quads", desc), 5);
    assert_int_equal(count_pairs(build_odd_conv, NULL, "tile=7x2 share=quads order=rows", desc), 1);
    assert_int_equal(count_pairs(build_odd_conv, NULL, "tile=8x2 share=quads", desc), 1);
    count_pairs(build_odd_conv, NULL, "tile=7x2 share=quads algorithm=winograd", desc);
    for (int rows = 5; rows < 40; rows += 15)
        assert_int_equal(count_pairs(build_product, &rows, "tile=8x2 share=quads", desc), 1);
}

typedef struct pointwise_layer {
    int depth, height;
    bool takes_quads;
} pointwise_layer;

static void build_pointwise_layer(sketch *s, const void *context)
{
    const pointwise_layer *layer = context;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, layer->depth, layer->height, 16));
    sketch_output(s, sketch_conv(s, x, 128, 1));
}

/* A shallow sum gains nothing, and a small layer less than its program takes longer to compile. */
static void only_a_deep_and_large_sum_takes_quads(void **state)
{
    (void)state;
    static const pointwise_layer LAYERS[] = {{32, 64, false}, {256, 8, false}, {256, 64, true}};
    tn_compile_desc desc = {.target = tiled_target(8, true)};
    desc.target.fine_derivatives = true;
    for (int i = 0; i < TN_COUNT_OF(LAYERS); i++) {
        tn_plan *plan = sketch_check(build_pointwise_layer, &LAYERS[i], &desc);
        const char *source = tn_plan_shader(plan, plan->passes[1].info.program);
        assert_non_null(strstr(source, "join_down"));
        assert_int_equal(strstr(source, "left_sums") != NULL, LAYERS[i].takes_quads);
        tn_plan_destroy(plan);
    }
}

static void products_of_one_tile_and_of_several_agree(void **state)
{
    (void)state;
    const tn_compile_desc desc = {.target = tiled_target(8, true)};
    for (int rows = 5; rows < 40; rows += 15)
        assert_int_equal(count_pairs(build_product, &rows, "tile=8x2", desc), 1);
}

static void the_cost_model_pairs_only_with_fine_derivatives(void **state)
{
    (void)state;
    tn_compile_desc desc = {.target = tiled_target(8, true)};
    for (int fine = 0; fine < 2; fine++) {
        desc.target.fine_derivatives = fine;
        assert_int_equal(count_pairs(build_wide_conv, NULL, NULL, desc), fine);
    }
}

static void split_sums_and_blocks_of_weights_are_not_paired(void **state)
{
    (void)state;
    tn_compile_desc desc = {.target = tiled_target(8, true)};
    desc.target.fine_derivatives = true;
    assert_int_equal(count_pairs(build_wide_conv, NULL, "tile=8x2 weights=block", desc), 0);
    desc.target.loop_budget = 5;
    assert_int_equal(count_pairs(build_wide_conv, NULL, "tile=8x2", desc), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_agree_with_the_cpu),
        cmocka_unit_test(quads_agree_with_the_cpu),
        cmocka_unit_test(only_a_deep_and_large_sum_takes_quads),
        cmocka_unit_test(products_of_one_tile_and_of_several_agree),
        cmocka_unit_test(the_cost_model_pairs_only_with_fine_derivatives),
        cmocka_unit_test(split_sums_and_blocks_of_weights_are_not_paired),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
