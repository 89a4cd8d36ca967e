/* The variants that a tuning can choose, and the tuning file. */
#include "compiler/sketch.h"
#include "support/test.h"
#include "support/tunings.h"
#include "tuning/tuning.h"

#include <string.h>

/* Heights that leave each number of rows in the last band, with and without padding. */
static void build_convs(sketch *s, const void *context)
{
    (void)context;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 2, 6, 9, 11));
    const tn_window unpadded = {{sketch_axis(3, 1, 1, 0, 0), sketch_axis(2, 2, 1, 0, 1)}};
    const tn_window lopsided = {{sketch_axis(3, 1, 1, 0, 1), sketch_axis(3, 1, 2, 2, 2)}};
    tn_node *y = sketch_conv(s, x, 6, 3);
    y = tn_binary(sketch_node(s, "Add"), TN_ADD, y, x);
    y = tn_conv(sketch_node(s, "Conv"), y, sketch_weights(s, TN_DIMS(s->job, 9, 6, 3, 3)), NULL,
                &lopsided, 1);
    y = tn_conv(sketch_node(s, "Conv"), y, sketch_weights(s, TN_DIMS(s->job, 7, 9, 3, 2)), NULL,
                &unpadded, 1);
    sketch_output(s, tn_unary(sketch_node(s, "Relu"), TN_RELU, y));
}

static tn_plan *check_with(const char *settings, tn_compile_desc desc)
{
    tn_tuning *tuning = tuning_for_all(settings);
    desc.tuning = tuning;
    tn_plan *plan = sketch_check(build_convs, NULL, &desc);
    tn_tuning_destroy(tuning);
    assert_string_equal(plan_outline(plan), "conv+Add conv conv+Relu");
    return plan;
}

static void winograd_takes_three_draws(void **state)
{
    (void)state;
    for (int software = 0; software < 2; software++) {
        tn_plan *plan =
            check_with(software ? "algorithm=winograd order=rows" : "algorithm=winograd",
                       (tn_compile_desc){.target = tiled_target(software ? 8 : 1, software)});
        for (int pass = 1; pass <= 3; pass++)
            assert_int_equal(plan->passes[pass].info.draw_count, 3);
        tn_plan_destroy(plan);
    }
}

static void winograd_needs_a_direct_sum_that_fits_one_draw(void **state)
{
    (void)state;
    tn_compile_desc desc = {.target = tiled_target(2, true)};
    desc.target.loop_budget = 17; /* the first layer takes 18 runs of one tap */
    tn_plan *plan = check_with("algorithm=winograd", desc);
    assert_int_equal(plan->passes[1].info.draw_count, 1);
    tn_plan_destroy(plan);
}

static void half_floats_do_without_winograd(void **state)
{
    (void)state;
    tn_plan *plan =
        check_with("algorithm=winograd", (tn_compile_desc){.precision = TN_PRECISION_FP16});
    assert_int_equal(plan->passes[1].info.draw_count, 1);
    tn_plan_destroy(plan);
}

static void literal_weights_need_one_tile_for_all_channels(void **state)
{
    (void)state;
    tn_plan *plan =
        check_with("weights=literal", (tn_compile_desc){.target = tiled_target(2, true)});
    for (int pass = 1; pass <= 3; pass++)
        assert_int_equal(strstr(tn_plan_shader(plan, plan->passes[pass].info.program), "WEIGHTS") !=
                             NULL,
                         pass != 2);
    tn_plan_destroy(plan);
}

static void build_wide_conv(sketch *s, const void *context)
{
    (void)context;
    tn_node *x = sketch_conv(s, sketch_input(s, TN_DIMS(s->job, 1, 22, 4, 5)), 45, 3);
    sketch_output(s, tn_unary(sketch_node(s, "Relu"), TN_RELU, x));
}

static void weights_pass_through_a_block_piece_by_piece(void **state)
{
    (void)state;
    tn_plan *plan = check_with("weights=block", (tn_compile_desc){.target = tiled_target(2, true)});
    assert_int_equal(plan->block_count, 3);
    tn_plan_destroy(plan);
    for (int blended = 0; blended < 2; blended++) {
        tn_tuning *tuning = tuning_for_all(blended ? "weights=block sum=blended" : "weights=block");
        const tn_compile_desc desc = {.target = tiled_target(4, false), .tuning = tuning};
        const bool blends = blended && desc.target.float_blend;
        plan = sketch_check(build_wide_conv, NULL, &desc);
        assert_string_equal(plan_outline(plan), blends ? "conv pointwise" : "conv+Relu");
        assert_int_equal(plan->passes[1].info.blend, blends);
        assert_int_equal(plan->passes[1].info.draw_count, 3);
        assert_int_equal(plan->block_count, 3);
        tn_plan_destroy(plan);
        tn_tuning_destroy(tuning);
    }
}

static void a_tile_is_kept_only_if_the_target_allows_it(void **state)
{
    (void)state;
    tn_plan *plan = check_with("tile=1x4", (tn_compile_desc){.target = tiled_target(4, false)});
    assert_int_equal(plan->passes[1].result.layout.tile_slices, 4);
    tn_plan_destroy(plan);
    plan = check_with("tile=8x8", (tn_compile_desc){.target = tiled_target(2, false)});
    assert_in_range(tn_layout_layers(&plan->passes[1].result.layout), 1, 2);
    tn_plan_destroy(plan);
}

static void build_seven_wide_conv(sketch *s, const void *context)
{
    (void)context;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, 8, 3, 16));
    sketch_output(s, sketch_conv(s, x, 8, 7));
}

/* The strict GL refuses a shader whose macros ANGLE would not expand. */
static void the_widest_windows_and_tiles_stay_within_angles_macros(void **state)
{
    (void)state;
    static const char *const TILES[] = {"tile=8x2", "tile=1x8", "tile=8x1"};
    for (int i = 0; i < TN_COUNT_OF(TILES); i++) {
        tn_tuning *tuning = tuning_for_all(TILES[i]);
        const tn_compile_desc desc = {.target = tiled_target(8, true), .tuning = tuning};
        tn_plan *plan = sketch_check(build_seven_wide_conv, NULL, &desc);
        assert_int_equal(tn_layout_layers(&plan->passes[1].result.layout), 8);
        tn_plan_destroy(plan);
        tn_tuning_destroy(tuning);
    }
}

static void build_tall_conv(sketch *s, const void *context)
{
    (void)context;
    const tn_window tall = {{sketch_axis(200, 1, 1, 0, 0), sketch_axis(1, 1, 1, 0, 0)}};
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, 1, 201, 1));
    tn_graph *graph = sketch_node(s, "Conv");
    tn_node *weights = sketch_weights(s, TN_DIMS(s->job, 1, 1, 200, 1));
    sketch_output(s, tn_conv(graph, x, weights, NULL, &tall, 1));
}

static void many_literal_runs_stay_within_angles_macros(void **state)
{
    (void)state;
    tn_tuning *tuning = tuning_for_all("weights=literal");
    tn_plan *plan = sketch_check(build_tall_conv, NULL, &(tn_compile_desc){.tuning = tuning});
    const int program = plan->passes[plan->info.pass_count - 2].info.program;
    assert_non_null(strstr(tn_plan_shader(plan, program), "WEIGHTS[200]"));
    tn_plan_destroy(plan);
    tn_tuning_destroy(tuning);
}

static void build_halving_convs(sketch *s, const void *width)
{
    const tn_window halving = {{sketch_axis(3, 2, 1, 1, 1), sketch_axis(3, 2, 1, 1, 1)}};
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, 8, 40, *(const int *)width));
    x = sketch_conv(s, x, 32, 3);
    sketch_output(s, tn_conv(sketch_node(s, "Conv"), x,
                             sketch_weights(s, TN_DIMS(s->job, 64, 32, 3, 3)), NULL, &halving, 1));
}

static void tiles_are_seven_wide_where_that_wastes_less(void **state)
{
    (void)state;
    static const int WIDTHS[][2] = {{28, 7}, {27, 7}, {32, 8}, {140, 8}};
    const tn_compile_desc desc = {.target = tiled_target(8, true)};
    for (int i = 0; i < TN_COUNT_OF(WIDTHS); i++) {
        tn_plan *plan = sketch_check(build_halving_convs, &WIDTHS[i][0], &desc);
        assert_string_equal(plan_outline(plan), "conv conv");
        for (int pass = 1; pass <= 2; pass++)
            assert_int_equal(plan->passes[pass].result.layout.tile_pixels, WIDTHS[i][1]);
        tn_plan_destroy(plan);
    }
}

static void the_input_pass_follows_the_widths_of_a_tuning(void **state)
{
    (void)state;
    static const struct {
        int width;
        const char *settings;
        int input_pixels;
    } CASES[] = {{28, "tile=8x1", 4}, {28, "fetch=sampled", 7}, {32, "tile=7x1", 7}};
    for (int i = 0; i < TN_COUNT_OF(CASES); i++) {
        tn_tuning *tuning = tuning_for_all(CASES[i].settings);
        const tn_compile_desc desc = {.target = tiled_target(8, true), .tuning = tuning};
        tn_plan *plan = sketch_check(build_halving_convs, &CASES[i].width, &desc);
        assert_int_equal(plan->passes[0].result.layout.tile_pixels, CASES[i].input_pixels);
        tn_plan_destroy(plan);
        tn_tuning_destroy(tuning);
    }
}

/* Files like this exist, so it must load, and its key must name this layer, for ever. */
static void version_1_loads_and_applies(void **state)
{
    (void)state;
    static const char TEXT[] =
        "\xef\xbb\xbftexelnet-tuning 1\r\nmodel 0badf00d\r\nrenderer A GPU (rev 2)\r\n\r\n# "
        "note\r\n"
        "layer conv:2x6x9x11:2x9x8x11:g1:k3s1d1:k3s1d2 tile=2x1 algorithm=winograd weights=texture "
        "fetch=sampled order=rows sum=fused";
    tn_tuning *tuning;
    assert_int_equal(tn_tuning_load(TEXT, sizeof TEXT - 1, &tuning, NULL), TN_OK);
    assert_string_equal(tn_tuning_get_info(tuning)->renderer, "A GPU (rev 2)");
    assert_int_equal(tuning->model_hash, 0x0badf00d);
    assert_true(
        tn_same_variant(&tuning->layers[0].variant,
                        &(tn_variant){2, 1, TN_WEIGHTS_TEXTURE, true, true, true, false, false}));
    tn_plan *plan = sketch_check(build_convs, NULL, &(tn_compile_desc){.tuning = tuning});
    assert_int_equal(plan->passes[1].info.draw_count, 1);
    assert_int_equal(plan->passes[2].info.draw_count, 3);
    tn_plan_destroy(plan);
    tn_tuning_destroy(tuning);
}

static void bad_files_are_refused(void **state)
{
    (void)state;
    static const struct {
        const char *text, *cause;
        tn_status status;
    } FILES[] = {
        {"", "no tuning file", TN_ERROR_INVALID},
        {"texelnet-tuning 2\n", "version 2", TN_ERROR_UNSUPPORTED},
        {"texelnet-tuning 1\n", "no renderer", TN_ERROR_INVALID},
        {"texelnet-tuning 1\nmodel 12\n", "line 2", TN_ERROR_INVALID},
        {"texelnet-tuning 1\nlayer a tile=3x1\n", "tile=3x1", TN_ERROR_INVALID},
        {"texelnet-tuning 1\nspeed 11\n", "speed", TN_ERROR_INVALID},
    };
    for (int i = 0; i < TN_COUNT_OF(FILES); i++) {
        tn_tuning *tuning;
        tn_error error;
        assert_int_equal(tn_tuning_load(FILES[i].text, strlen(FILES[i].text), &tuning, &error),
                         FILES[i].status);
        assert_non_null(strstr(error.message, FILES[i].cause));
        assert_null(tuning);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(winograd_takes_three_draws),
        cmocka_unit_test(winograd_needs_a_direct_sum_that_fits_one_draw),
        cmocka_unit_test(half_floats_do_without_winograd),
        cmocka_unit_test(literal_weights_need_one_tile_for_all_channels),
        cmocka_unit_test(weights_pass_through_a_block_piece_by_piece),
        cmocka_unit_test(a_tile_is_kept_only_if_the_target_allows_it),
        cmocka_unit_test(the_widest_windows_and_tiles_stay_within_angles_macros),
        cmocka_unit_test(many_literal_runs_stay_within_angles_macros),
        cmocka_unit_test(tiles_are_seven_wide_where_that_wastes_less),
        cmocka_unit_test(the_input_pass_follows_the_widths_of_a_tuning),
        cmocka_unit_test(version_1_loads_and_applies),
        cmocka_unit_test(bad_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
