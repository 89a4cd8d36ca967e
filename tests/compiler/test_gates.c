/* Squeeze-and-excite's product, worked out by the convolution that reads it. */
#include "compiler/sketch.h"
#include "support/test.h"
#include "support/tunings.h"

static const char FUSED[] = "conv reduce+Sigmoid conv+Relu";
static const char APART[] = "conv reduce+Sigmoid pointwise conv+Relu";

typedef struct block {
    int channels, outputs, side, window, padding;
    unsigned open_axes;
    bool product_is_output;
} block;

static const block SMALL = {.channels = 22, .outputs = 9, .side = 7, .window = 1};

static void build_block(sketch *s, const void *context)
{
    const block *b = context;
    tn_node *x = sketch_open_input(s, TN_DIMS(s->job, 2, 3, b->side, b->side), b->open_axes);
    x = sketch_conv(s, x, b->channels, 1);
    tn_node *gate = tn_reduce(sketch_node(s, "Pool"), x, TN_REDUCE_MEAN, 0xc);
    gate = tn_unary(sketch_node(s, "Sigmoid"), TN_SIGMOID, gate);
    tn_node *product = tn_binary(sketch_node(s, "Mul"), TN_MULTIPLY, gate, x);
    const tn_window_axis axis = sketch_axis(b->window, 1, 1, b->padding, b->padding);
    tn_node *weights = sketch_weights_of(
        s, TN_DIMS(s->job, b->outputs, b->channels, b->window, b->window), 0, WEIGHTS_INT8);
    x = tn_conv(sketch_node(s, "Project"), product, weights, NULL, &(tn_window){{axis, axis}}, 1);
    sketch_output(s, tn_unary(sketch_node(s, "Relu"), TN_RELU, x));
    if (b->product_is_output)
        sketch_output(s, product);
}

static void expect_outline(block b, tn_compile_desc desc, const char *outline)
{
    tn_plan *plan = sketch_check(build_block, &b, &desc);
    assert_string_equal(plan_outline(plan), outline);
    tn_plan_destroy(plan);
}

static tn_compile_desc for_a_cpu(void)
{
    return (tn_compile_desc){.target = tiled_target(8, true)};
}

static void the_product_is_listed_in_its_readers_pass(void **state)
{
    (void)state;
    const tn_compile_desc desc = for_a_cpu();
    tn_plan *plan = sketch_check(build_block, &SMALL, &desc);
    const tn_node_info *product = &plan->nodes[3], *reader = &plan->nodes[4];
    assert_string_equal(product->op, "Mul");
    assert_int_equal(product->status, TN_NODE_FUSED);
    assert_int_equal(product->pass, reader->pass);
    assert_int_equal(plan->passes[reader->pass].info.node_count, 3);
    tn_plan_destroy(plan);
}

static void every_variant_applies_the_gate(void **state)
{
    (void)state;
    static const char *const VARIANTS[] = {"tile=1x1", "tile=7x2", "weights=literal",
                                           "weights=block"};
    for (int i = 0; i < TN_COUNT_OF(VARIANTS); i++) {
        tn_tuning *tuning = tuning_for_all(VARIANTS[i]);
        tn_compile_desc desc = for_a_cpu();
        desc.tuning = tuning;
        expect_outline(SMALL, desc, FUSED);
        tn_tuning_destroy(tuning);
    }
}

static void so_does_every_route_of_the_sum(void **state)
{
    (void)state;
    tn_compile_desc desc = for_a_cpu();
    desc.target.loop_budget = 4;
    expect_outline(SMALL, desc, FUSED);
    desc = (tn_compile_desc){.target = tiled_target(4, false)};
    expect_outline(SMALL, desc, FUSED);
    desc.precision = TN_PRECISION_FP16_ARITHMETIC;
    expect_outline(SMALL, desc, FUSED);
}

static void sizes_may_be_open(void **state)
{
    (void)state;
    block b = SMALL;
    b.open_axes = 0xd;
    expect_outline(b, for_a_cpu(), FUSED);
}

static void the_caller_can_keep_the_product_apart(void **state)
{
    (void)state;
    tn_compile_desc desc = for_a_cpu();
    desc.no_fuse_pattern = "Mul";
    expect_outline(SMALL, desc, APART);
    desc.no_fuse_pattern = "Project";
    expect_outline(SMALL, desc, "conv reduce+Sigmoid pointwise conv pointwise");
    desc = for_a_cpu();
    desc.no_fuse = true;
    expect_outline(SMALL, desc, "conv reduce pointwise pointwise conv pointwise");
    desc = for_a_cpu();
    desc.precision = TN_PRECISION_FP16;
    desc.fp32_pattern = "Mul";
    expect_outline(SMALL, desc, APART);
}

static void other_readers_get_a_stored_product(void **state)
{
    (void)state;
    block b = SMALL;
    b.product_is_output = true;
    expect_outline(b, for_a_cpu(), APART);
    b = SMALL;
    b.padding = 1;
    expect_outline(b, for_a_cpu(), APART);
    b = SMALL;
    b.window = 2;
    expect_outline(b, for_a_cpu(), APART);
}

static void so_does_a_layer_that_would_apply_the_gate_too_often(void **state)
{
    (void)state;
    const block wide = {.channels = 64, .outputs = 512, .side = 14, .window = 1};
    expect_outline(wide, (tn_compile_desc){.target = tiled_target(2, true)}, APART);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_product_is_listed_in_its_readers_pass),
        cmocka_unit_test(every_variant_applies_the_gate),
        cmocka_unit_test(so_does_every_route_of_the_sum),
        cmocka_unit_test(sizes_may_be_open),
        cmocka_unit_test(the_caller_can_keep_the_product_apart),
        cmocka_unit_test(other_readers_get_a_stored_product),
        cmocka_unit_test(so_does_a_layer_that_would_apply_the_gate_too_often),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
