/* Tiles, split sums, shared programs and pooled textures. */
#include "compiler/sketch.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

enum {
    BATCH = 2,
    CHANNELS = 7,
    OUTPUTS = 11,
    HEIGHT = 6,
    WIDTH = 19,
    OUT_HEIGHT = 3,
    OUT_WIDTH = 18,
};

static double weight_at(int output, int channel, int y, int x)
{
    return sin(output * 1.3 + channel * 0.7 + y * 2.1 + x * 0.4);
}

static void build_known_conv(sketch *s, const void *context)
{
    (void)context;
    const tn_shape shape = {4, {OUTPUTS, CHANNELS, 2, 3}};
    double *weights = TN_NEW(s->job, double, tn_shape_count(&shape)), *next = weights;
    int at[TN_MAX_RANK] = {0};
    do
        *next++ = weight_at(at[0], at[1], at[2], at[3]);
    while (tn_shape_next(&shape, at) >= 0);
    const tn_window window = {{sketch_axis(2, 2, 1, 1, 0), sketch_axis(3, 1, 2, 1, 2)}};
    tn_node *x = sketch_input(s, TN_DIMS(s->job, BATCH, CHANNELS, HEIGHT, WIDTH));
    sketch_output(s, tn_conv(s->graph, x,
                             tn_constant(s->graph, TN_FLOAT32, tn_dims_of(s->job, &shape), weights),
                             NULL, &window, 1));
}

static double known_conv_at(const float *input, const int *at)
{
    double sum = 0;
    for (int c = 0; c < CHANNELS; c++)
        for (int tap = 0; tap < 6; tap++) {
            const int y = at[2] * 2 + tap / 3 - 1, x = at[3] + tap % 3 * 2 - 1;
            if (y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH)
                sum += input[((at[0] * CHANNELS + c) * HEIGHT + y) * WIDTH + x] *
                       weight_at(at[1], c, tap / 3, tap % 3);
        }
    return sum;
}

static void conv_matches_its_definition_with_every_tile(void **state)
{
    (void)state;
    const tn_shape shape = {4, {BATCH, OUTPUTS, OUT_HEIGHT, OUT_WIDTH}};
    for (int variant = 0; variant < 8; variant++) {
        const int layers = 1 << variant / 2;
        outcome o = sketch_run(build_known_conv, NULL,
                               &(tn_compile_desc){.target = tiled_target(layers, variant % 2)});
        assert_true(tn_shape_equal(&o.plan->outputs[0].info.shape, &shape));
        assert_in_range(tn_layout_layers(&o.plan->passes[1].result.layout), tn_min(layers, 4),
                        layers);
        int at[TN_MAX_RANK] = {0}, i = 0;
        do
            assert_true(fabs(o.output[i++] - known_conv_at(o.input, at)) < 1e-5);
        while (tn_shape_next(&shape, at) >= 0);
        outcome_free(&o);
    }
}

static void build_deep_conv(sketch *s, const void *with_relu)
{
    tn_node *x = sketch_conv(s, sketch_input(s, TN_DIMS(s->job, 1, 70, 5, 5)), 9, 3);
    sketch_output(s, *(const bool *)with_relu ? tn_unary(sketch_node(s, "Relu"), TN_RELU, x) : x);
}

static void expect_split(tn_compile_desc desc, bool with_relu, bool blends, const char *reason)
{
    tn_plan *plan = sketch_check(build_deep_conv, &with_relu, &desc);
    const tn_pass *pass = &plan->passes[1];
    assert_true(pass->info.draw_count >= 3);
    assert_int_equal(pass->info.blend, blends);
    assert_non_null(strstr(pass->info.blend_reason, reason));
    for (int i = 0; i < pass->info.draw_count; i++)
        assert_int_equal(plan->draws[pass->first_draw + i].blend, blends && i > 0);
    tn_plan_destroy(plan);
}

static void split_sums_blend_only_where_they_may(void **state)
{
    (void)state;
    const tn_compile_desc on = {.target = tiled_target(4, true), .blend = TN_BLEND_ON};
    tn_compile_desc desc = on;
    const bool can_blend = on.target.float_blend;
    expect_split(desc, false, can_blend, can_blend ? "split" : "cannot blend");
    expect_split(desc, true, false, "activation");
    desc.no_fuse = true;
    expect_split(desc, true, can_blend, can_blend ? "split" : "cannot blend");
    desc.precision = TN_PRECISION_FP16;
    expect_split(desc, false, false, "16-bit");
    desc = on;
    desc.target.float_blend = false;
    expect_split(desc, false, false, "cannot blend");
    desc = (tn_compile_desc){.target = on.target, .blend = TN_BLEND_OFF};
    desc.target.loop_budget = 20;
    expect_split(desc, false, false, "turned off");
}

/* Each of these loops over more than 65,535 texels, where llvmpipe would stop without a word. */
static void build_long_loops(sketch *s, const void *context)
{
    (void)context;
    tn_node *row = sketch_input(s, TN_DIMS(s->job, 1, 280000));
    tn_node *image = tn_reshape(s->graph, row, TN_DIMS(s->job, 1, 1, 70000, 4));
    const tn_window column = {{sketch_axis(70000, 1, 1, 0, 0), sketch_axis(1, 1, 1, 0, 0)}};
    sketch_output(s,
                  tn_matmul(s->graph, row, tn_reshape(s->graph, row, TN_DIMS(s->job, 280000, 1))));
    sketch_output(s, tn_reduce(s->graph, tn_unary(s->graph, TN_RELU, row), TN_REDUCE_MEAN, 2));
    sketch_output(s, tn_pool(s->graph, image, TN_REDUCE_SUM, &column));
}

static void long_sums_stay_under_the_loop_cap(void **state)
{
    (void)state;
    tn_plan_destroy(sketch_check(build_long_loops, NULL, NULL));
}

typedef struct pooling {
    int side;
    unsigned axes;
    bool software;
    int draws;
} pooling;

static void build_pooling(sketch *s, const void *context)
{
    const pooling *p = context;
    tn_node *x = sketch_conv(s, sketch_input(s, TN_DIMS(s->job, 2, 3, p->side, p->side)), 10, 1);
    sketch_output(s, tn_reduce(s->graph, x, p->software ? TN_REDUCE_MEAN : TN_REDUCE_MIN, p->axes));
}

static void two_short_axes_are_reduced_in_one_draw(void **state)
{
    (void)state;
    static const pooling CASES[] = {{7, 0xc, true, 1},  {14, 0xc, true, 1},  {17, 0xc, true, 2},
                                    {7, 0xc, false, 1}, {14, 0xc, false, 2}, {7, 0x6, true, 1},
                                    {7, 0xf, true, 2}};
    for (int i = 0; i < TN_COUNT_OF(CASES); i++) {
        tn_compile_desc desc = {.target = tiled_target(4, CASES[i].software)};
        desc.target.fill_fragments = 256;
        tn_plan *plan = sketch_check(build_pooling, &CASES[i], &desc);
        const tn_pass_info *pass = tn_plan_pass(plan, 0);
        for (int next = 1; strcmp(pass->kernel, "reduce") != 0; next++)
            pass = tn_plan_pass(plan, next);
        assert_int_equal(pass->draw_count, CASES[i].draws);
        tn_plan_destroy(plan);
    }
}

static void build_normalizations(sketch *s, const void *length)
{
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 3, 5));
    x = tn_matmul(s->graph, x, sketch_weights(s, TN_DIMS(s->job, 5, *(const int *)length)));
    x = tn_normalize(s->graph, x, TN_NORMALIZE_STANDARD, 1 << 1, 1e-5);
    sketch_output(s, tn_normalize(s->graph, x, TN_NORMALIZE_SOFTMAX, 1 << 1, 0));
}

static void both_statistics_of_a_short_row_take_one_draw(void **state)
{
    (void)state;
    static const int LENGTHS[] = {1023, 1025}, DRAWS[] = {2, 5};
    for (int i = 0; i < TN_COUNT_OF(LENGTHS); i++) {
        tn_plan *plan = sketch_check(build_normalizations, &LENGTHS[i], NULL);
        int draws = 0;
        for (int k = 0; k < plan->info.pass_count; k++)
            if (strcmp(plan->passes[k].info.kernel, "normalize") == 0)
                draws += plan->passes[k].info.draw_count;
        assert_int_equal(draws, 2 * DRAWS[i]);
        tn_plan_destroy(plan);
    }
}

static void build_nan_in_unused_lanes(sketch *s, const void *context)
{
    (void)context;
    tn_node *x = sketch_conv(s, sketch_input(s, TN_DIMS(s->job, 1, 4, 3, 5)), 6, 1);
    tn_node *ones = tn_binary(s->graph, TN_DIVIDE, x, x);
    sketch_output(s, sketch_conv(s, ones, 5, 3));
    sketch_output(s, tn_reduce(s->graph, ones, TN_REDUCE_SUM, 2));
}

static void unused_lanes_stay_out_of_sums(void **state)
{
    (void)state;
    tn_plan_destroy(sketch_check(build_nan_in_unused_lanes, NULL, NULL));
}

static void build_stack(sketch *s, const void *size)
{
    const int *sides = size;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, 3, sides[0], sides[1]));
    for (int layer = 0; layer < 6; layer++)
        x = tn_unary(s->graph, TN_TANH, sketch_conv(s, x, 8, 3));
    sketch_output(s, x);
}

static void layers_and_sizes_share_programs(void **state)
{
    (void)state;
    for (int software = 0; software < 2; software++) {
        const tn_compile_desc desc = {.target = tiled_target(2, software)};
        tn_plan *small = sketch_check(build_stack, (int[]){5, 128}, &desc);
        tn_plan *large = sketch_check(build_stack, (int[]){9, 201}, &desc);
        assert_int_equal(small->info.pass_count, 8);
        assert_int_equal(small->info.program_count, 4);
        assert_int_equal(large->info.program_count, 4);
        for (int i = 0; i < 4; i++)
            assert_string_equal(small->programs[i].source, large->programs[i].source);
        tn_plan_destroy(small);
        tn_plan_destroy(large);
    }
}

/* A Swin transformer's roll and partition into 3x3 windows, at so many scales. */
static void build_shifted_windows(sketch *s, const void *scales)
{
    for (int i = 0; i < *(const int *)scales; i++) {
        const int across = 4 << i, side = 3 * across;
        tn_node *x = sketch_input(s, TN_DIMS(s->job, side, side, 8));
        x = tn_unary(s->graph, TN_TANH, x);
        sketch_output(s, x); /* or the next operator would move in front of the views */
        tn_node *parts[] = {tn_slice(s->graph, x, 0, tn_dim_of(1), tn_dim_of(side - 1), 1),
                            tn_slice(s->graph, x, 0, tn_dim_of(0), tn_dim_of(1), 1)};
        x = tn_reshape(s->graph, tn_concat(s->graph, parts, 2, 0),
                       TN_DIMS(s->job, across, 3, across, 3, 8));
        x = tn_transpose(s->graph, x, (int[]){0, 2, 1, 3, 4});
        x = tn_reshape(s->graph, x, TN_DIMS(s->job, across * across, 9, 8));
        sketch_output(s, tn_matmul(s->graph, x, sketch_weights(s, TN_DIMS(s->job, 8, 6))));
    }
}

static int programs_with_numbers(const tn_plan *plan)
{
    int count = 0;
    for (int i = 0; i < plan->info.program_count; i++)
        count += strstr(plan->programs[i].source, "uniform int number") != NULL;
    return count;
}

static void views_that_differ_only_in_numbers_share_programs(void **state)
{
    (void)state;
    for (int software = 0; software < 2; software++) {
        const tn_compile_desc desc = {.target = tiled_target(1, software)};
        tn_plan *one = sketch_check(build_shifted_windows, &(int){1}, &desc);
        tn_plan *three = sketch_check(build_shifted_windows, &(int){3}, &desc);
        assert_int_equal(three->info.program_count, one->info.program_count);
        assert_int_equal(programs_with_numbers(one), 0);
        assert_int_equal(programs_with_numbers(three), 1);
        tn_plan_destroy(one);
        tn_plan_destroy(three);
    }
}

static void a_chain_alternates_between_two_textures(void **state)
{
    (void)state;
    tn_plan *plan = sketch_check(build_stack, (int[]){16, 16}, NULL);
    for (int pass = 2; pass < 7; pass++) {
        assert_int_equal(plan->passes[pass].result.texture, plan->passes[pass - 2].result.texture);
        assert_int_not_equal(plan->passes[pass].result.texture,
                             plan->passes[pass - 1].result.texture);
    }
    tn_plan_destroy(plan);
}

typedef struct ending {
    int rows, columns;
    bool read_again;
    const char *last_kernel;
} ending;

static void build_ending(sketch *s, const void *context)
{
    const ending *e = context;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, e->rows, 1, 5));
    x = tn_matmul(sketch_node(s, "MatMul"), x, sketch_weights(s, TN_DIMS(s->job, 5, e->columns)));
    sketch_output(s, tn_reshape(s->graph, x, TN_DIMS(s->job, e->rows, e->columns)));
    if (e->read_again)
        sketch_output(s, x);
}

static void a_result_that_lies_flat_is_the_output_itself(void **state)
{
    (void)state;
    static const ending CASES[] = {{1, 10, false, "matmul"},
                                   {3, 8, false, "matmul"},
                                   {3, 10, false, "io"},
                                   {1, 10, true, "io"}};
    for (int i = 0; i < 2 * TN_COUNT_OF(CASES); i++) {
        const ending *e = &CASES[i / 2];
        outcome o =
            sketch_run(build_ending, e, &(tn_compile_desc){.target = tiled_target(1, i % 2)});
        outcome copied = sketch_run(build_ending, &(ending){e->rows, e->columns, true, "io"},
                                    &(tn_compile_desc){.target = tiled_target(1, i % 2)});
        assert_int_equal(o.first_wrong_pass, -1);
        assert_string_equal(o.plan->passes[o.plan->info.pass_count - 1].info.kernel,
                            e->last_kernel);
        assert_memory_equal(o.output, copied.output, sizeof(float) * e->rows * e->columns);
        outcome_free(&o);
        outcome_free(&copied);
    }
}

static void build_view_tower(sketch *s, const void *context)
{
    (void)context;
    tn_node *parts[20];
    for (int i = 0; i < TN_COUNT_OF(parts); i++)
        parts[i] = sketch_input(s, TN_DIMS(s->job, 3, 2));
    tn_node *x = tn_concat(s->graph, parts, TN_COUNT_OF(parts), 1);
    for (int level = 0; level < 30; level++)
        x = tn_transpose(s->graph, tn_reshape(s->graph, x, TN_DIMS(s->job, 8, 15)), (int[]){1, 0});
    sketch_output(s, x);
}

static void views_too_wide_or_deep_for_one_shader_are_stored(void **state)
{
    (void)state;
    tn_plan *plan = sketch_check(build_view_tower, NULL, NULL);
    for (int i = 0; i < plan->info.program_count; i++) {
        assert_in_range(plan->programs[i].sampler_count, 1, TN_MAX_SAMPLERS);
        assert_in_range(strlen(plan->programs[i].source), 1, 20000);
    }
    tn_plan_destroy(plan);
}

/* Stands in for a wrong rewrite: the shaders get another operator than the imported graph has. */
static void spoil_second_activation(void *user, const char *text)
{
    const tn_graph *graph = (*(sketch **)user)->graph;
    for (int id = 0, seen = 0; strstr(text, "rewritten") && id < graph->node_count; id++)
        if (graph->nodes[id]->step_count && ++seen == 2)
            graph->nodes[id]->steps[0].op = TN_SIGMOID;
}

static void build_watched_stack(sketch *s, const void *watcher)
{
    *(sketch **)watcher = s;
    build_stack(s, (int[]){4, 4});
}

static void the_oracle_names_the_pass_that_is_wrong(void **state)
{
    (void)state;
    sketch *watched = NULL;
    outcome o =
        sketch_run(build_watched_stack, &watched,
                   &(tn_compile_desc){.dump_ir = spoil_second_activation, .user = &watched});
    assert_int_equal(o.first_wrong_pass, 2);
    outcome_free(&o);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conv_matches_its_definition_with_every_tile),
        cmocka_unit_test(split_sums_blend_only_where_they_may),
        cmocka_unit_test(long_sums_stay_under_the_loop_cap),
        cmocka_unit_test(two_short_axes_are_reduced_in_one_draw),
        cmocka_unit_test(both_statistics_of_a_short_row_take_one_draw),
        cmocka_unit_test(unused_lanes_stay_out_of_sums),
        cmocka_unit_test(layers_and_sizes_share_programs),
        cmocka_unit_test(views_that_differ_only_in_numbers_share_programs),
        cmocka_unit_test(a_chain_alternates_between_two_textures),
        cmocka_unit_test(a_result_that_lies_flat_is_the_output_itself),
        cmocka_unit_test(views_too_wide_or_deep_for_one_shader_are_stored),
        cmocka_unit_test(the_oracle_names_the_pass_that_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
