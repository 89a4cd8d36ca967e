/* The shaders of GPUs: stepped loops, trimmed guards, layouts, literals and half arithmetic. */
#include "compiler/sketch.h"
#include "support/gl.h"
#include "support/test.h"
#include "support/tunings.h"

#include <math.h>
#include <string.h>

typedef struct layer {
    int inputs, outputs, height, width, size;
} layer;

static void build_layer(sketch *s, const void *context)
{
    const layer *l = context;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, l->inputs, l->height, l->width));
    sketch_output(s, sketch_conv(s, x, l->outputs, l->size));
}

static tn_target row_of(tn_gpu gpu)
{
    return tn_target_with_limits(tn_gpu_target(gpu), &tn_device_get_info(test_device())->target);
}

/* The pass before the output's. */
static const tn_pass *last_layer(const tn_plan *plan)
{
    return &plan->passes[plan->info.pass_count - 2];
}

static bool shader_has(const tn_plan *plan, const char *text)
{
    return strstr(tn_plan_shader(plan, last_layer(plan)->info.program), text) != NULL;
}

static void build_borders(sketch *s, const void *context)
{
    const tn_window windows[] = {{{sketch_axis(3, 1, 1, 1, 1), sketch_axis(3, 1, 1, 1, 1)}},
                                 {{sketch_axis(3, 1, 2, 3, 2), sketch_axis(2, 1, 3, 0, 4)}},
                                 {{sketch_axis(3, 2, 1, 0, 1), sketch_axis(5, 2, 1, 2, 3)}}};
    const int width = *(const int *)context;
    tn_node *x = sketch_open_input(s, TN_DIMS(s->job, 1, 8, 5, width), width == 11 ? 0xc : 0);
    for (int i = 0; i < TN_COUNT_OF(windows); i++) {
        const tn_window_axis *axes = windows[i].axes;
        tn_graph *graph = sketch_node(s, "Conv");
        tn_node *weights = sketch_weights(s, TN_DIMS(s->job, 8, 8, axes[0].size, axes[1].size));
        x = tn_conv(graph, x, weights, NULL, &windows[i], 1);
    }
    sketch_output(s, x);
}

/* The last tile of a row is full, or has one to three pixels; and one size is open. */
static void trimmed_guards_hold_at_every_border(void **state)
{
    (void)state;
    tn_tuning *tuning = tuning_for_all("tile=4x1");
    for (int width = 8; width < 12; width++) {
        tn_plan *plan =
            sketch_check(build_borders, &width,
                         &(tn_compile_desc){.target = row_of(TN_GPU_AMD), .tuning = tuning});
        assert_true(shader_has(plan, "step_cursors") && shader_has(plan, "source_is_inside"));
        tn_plan_destroy(plan);
    }
    tn_tuning_destroy(tuning);
}

static int layers_with(int registers, const tn_tuning *tuning)
{
    tn_compile_desc desc = {
        .target = tiled_target(8, false), .precision = TN_PRECISION_FP16, .tuning = tuning};
    desc.target.registers = registers;
    tn_plan *plan = sketch_check(build_layer, &(layer){8, 8, 4, 16, 3}, &desc);
    const int layers = tn_layout_layers(&last_layer(plan)->result.layout);
    tn_plan_destroy(plan);
    return layers;
}

static void registers_limit_a_tile_unless_it_is_tuned(void **state)
{
    (void)state;
    tn_tuning *tuning = tuning_for_all("tile=8x1");
    const bool has_eight = tn_device_get_info(test_device())->target.draw_buffers == 8;
    assert_int_equal(layers_with(16, NULL), 1);
    assert_int_equal(layers_with(64, NULL), 4);
    assert_int_equal(layers_with(64, tuning), has_eight ? 8 : 4);
    tn_tuning_destroy(tuning);
}

static void build_depthwise(sketch *s, const void *context)
{
    (void)context;
    const tn_window window = {{sketch_axis(5, 1, 1, 0, 0), sketch_axis(5, 1, 1, 0, 0)}};
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, 8, 6, 9));
    tn_graph *graph = sketch_node(s, "Conv");
    tn_node *weights = sketch_weights(s, TN_DIMS(s->job, 8, 1, 5, 5));
    sketch_output(s, tn_conv(graph, x, weights, NULL, &window, 8));
}

/* A dense window is fenced tap by tap, and a depthwise one row by row. */
static void only_an_eager_compiler_gets_fences(void **state)
{
    (void)state;
    tn_tuning *tuning = tuning_for_all("tile=4x1");
    for (int early = 0; early < 2; early++) {
        tn_compile_desc desc = {.target = row_of(TN_GPU_ADRENO), .tuning = tuning};
        desc.target.fetches_early = early;
        tn_plan *dense = sketch_check(build_layer, &(layer){8, 8, 6, 9, 5}, &desc);
        tn_plan *depthwise = sketch_check(build_depthwise, NULL, &desc);
        assert_int_equal(shader_has(dense, "tap_count"), early);
        assert_int_equal(shader_has(depthwise, "runs_in_turn"), early);
        tn_plan_destroy(dense);
        tn_plan_destroy(depthwise);
    }
    tn_tuning_destroy(tuning);
}

static void only_a_large_picture_gets_literal_weights(void **state)
{
    (void)state;
    for (int large = 0; large < 2; large++) {
        tn_plan *plan = sketch_check(build_layer, &(layer){4, 8, large ? 160 : 16, 256, 3},
                                     &(tn_compile_desc){.target = row_of(TN_GPU_MALI)});
        assert_int_equal(shader_has(plan, "WEIGHTS"), large);
        tn_plan_destroy(plan);
    }
}

/* So that a block of fragments reads a few inputs by a few weights, as in a matrix product. */
static void slices_of_a_pointwise_layer_lie_under_each_other(void **state)
{
    (void)state;
    tn_plan *plan = sketch_check(build_layer, &(layer){16, 96, 7, 7, 1}, &(tn_compile_desc){0});
    const tn_layout *layout = &last_layer(plan)->result.layout;
    assert_int_equal(layout->strides[1], 1 << layout->row_bits);
    tn_plan_destroy(plan);
}

static void build_long_sum(sketch *s, const void *context)
{
    (void)context;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, 1024, 4, 4));
    sketch_output(s, sketch_conv(s, tn_unary(sketch_node(s, "Relu"), TN_RELU, x), 8, 3));
}

/* Against fp32, as a share of the root mean square. */
static double error_of(tn_precision precision, const outcome *exact)
{
    outcome o =
        sketch_run(build_long_sum, NULL,
                   &(tn_compile_desc){.target = row_of(TN_GPU_MALI), .precision = precision});
    assert_int_equal(o.first_wrong_pass, -1);
    assert_int_equal(shader_has(o.plan, "mediump"), precision == TN_PRECISION_FP16_ARITHMETIC);
    double errors = 0, squares = 0;
    for (size_t i = 0; i < tn_shape_count(&tn_plan_output(o.plan, 0)->shape); i++) {
        errors += pow(o.output[i] - exact->output[i], 2);
        squares += pow(exact->output[i], 2);
    }
    outcome_free(&o);
    return sqrt(errors / squares);
}

/* 9,216 products. Summed wholly in half floats, they would be off by about 1e-2. */
static void half_arithmetic_keeps_a_long_sum(void **state)
{
    (void)state;
    outcome exact = sketch_run(build_long_sum, NULL, &(tn_compile_desc){0});
    const double stored = error_of(TN_PRECISION_FP16, &exact);
    const double multiplied = error_of(TN_PRECISION_FP16_ARITHMETIC, &exact);
    outcome_free(&exact);
    print_message("errors: %.2g with fp16 storage, %.2g with its arithmetic\n", stored, multiplied);
    assert_true(multiplied < 2e-3);
    /* A driver may compute mediump in 32 bits, and the test would then show nothing. */
    assert_true(multiplied > 1.2 * stored);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trimmed_guards_hold_at_every_border),
        cmocka_unit_test(registers_limit_a_tile_unless_it_is_tuned),
        cmocka_unit_test(only_an_eager_compiler_gets_fences),
        cmocka_unit_test(only_a_large_picture_gets_literal_weights),
        cmocka_unit_test(slices_of_a_pointwise_layer_lie_under_each_other),
        cmocka_unit_test(half_arithmetic_keeps_a_long_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
