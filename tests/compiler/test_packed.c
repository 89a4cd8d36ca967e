/* Values that stay bytes or half floats: in textures on a CPU, and in saved plans everywhere. */
#include "compiler/sketch.h"
#include "support/test.h"
#include "support/tunings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static tn_node *convolve(sketch *s, tn_node *x, int outputs, int size, int groups, weight_kind kind)
{
    const tn_window_axis axis = sketch_axis(size, 1, 1, size / 2, size / 2);
    const tn_dims shape =
        TN_DIMS(s->job, outputs, tn_dim_divide(x->shape.dims[1], groups), size, size);
    tn_graph *graph = sketch_node(s, "Conv");
    return tn_conv(graph, x, sketch_weights_of(s, shape, 0, kind),
                   sketch_weights(s, TN_DIMS(s->job, outputs)), &(tn_window){{axis, axis}}, groups);
}

enum {
    LAYERS = 6
};

/* Three lanes, a ragged depth, one and two words of taps, groups, and a matrix product. */
static void build_layers(sketch *s, const void *context)
{
    const weight_kind kind = *(const weight_kind *)context;
    tn_node *x = convolve(s, sketch_input(s, TN_DIMS(s->job, 1, 3, 5, 9)), 18, 3, 1, kind);
    x = convolve(s, convolve(s, x, 18, 3, 18, kind), 16, 1, 1, kind);
    x = convolve(s, convolve(s, x, 16, 5, 16, kind), 16, 3, 2, kind);
    tn_graph *graph = sketch_node(s, "MatMul");
    x = tn_reshape(graph, x, TN_DIMS(s->job, 16, 45));
    sketch_output(s, tn_matmul(graph, x, sketch_weights_of(s, TN_DIMS(s->job, 45, 7), 1, kind)));
}

static int count_packed(weight_kind kind, const char *settings, tn_compile_desc desc)
{
    tn_tuning *tuning = tuning_for_all(settings);
    desc.tuning = tuning;
    tn_plan *plan = sketch_check(build_layers, &kind, &desc);
    int packed = 0;
    for (int i = 0; i < plan->texture_count; i++)
        packed += plan->textures[i].data && plan->textures[i].format == TN_RGBA32UI;
    tn_plan_destroy(plan);
    tn_tuning_destroy(tuning);
    return packed;
}

static tn_compile_desc packing(void)
{
    tn_compile_desc desc = {.target = tiled_target(8, true)};
    desc.target.packed_weights = desc.target.packed_results = true;
    return desc;
}

static void packed_layers_agree_with_the_cpu(void **state)
{
    (void)state;
    assert_int_equal(count_packed(WEIGHTS_INT8, "tile=7x2", packing()), LAYERS);
    assert_int_equal(count_packed(WEIGHTS_UINT8, "tile=2x2", packing()), LAYERS);
    assert_int_equal(count_packed(WEIGHTS_HALF, "tile=2x1", packing()), LAYERS);
}

static void floats_are_packed_only_where_they_may_be_rounded(void **state)
{
    (void)state;
    tn_compile_desc desc = packing();
    assert_int_equal(count_packed(WEIGHTS_FLOAT, "tile=1x1", desc), 0);
    desc.precision = TN_PRECISION_FP16;
    assert_int_equal(count_packed(WEIGHTS_FLOAT, "tile=1x1", desc), LAYERS);
}

static void other_targets_and_split_sums_get_floats(void **state)
{
    (void)state;
    tn_compile_desc desc = packing();
    desc.target.loop_budget = 2;
    assert_int_equal(count_packed(WEIGHTS_INT8, "tile=1x1", desc), 0);
    desc = (tn_compile_desc){.target = tiled_target(8, true)};
    desc.target.packed_weights = false;
    assert_int_equal(count_packed(WEIGHTS_INT8, "tile=1x1", desc), 0);
}

/* Whole numbers and powers of two keep every sum exact, so no last bit decides a rounding. */
static tn_node *quantized_layer(sketch *s, tn_node *x, int outputs, int size, int stride,
                                int groups)
{
    const tn_window_axis axis = sketch_axis(size, stride, 1, size / 2, size / 2);
    const tn_dims shape =
        TN_DIMS(s->job, outputs, tn_dim_divide(x->shape.dims[1], groups), size, size);
    tn_graph *graph = sketch_node(s, "Conv");
    tn_node *weights = tn_binary(graph, TN_SNAP, sketch_weights(s, shape), tn_scalar(graph, 0.125));
    return sketch_quantize(s, tn_conv(graph, x, weights, NULL, &(tn_window){{axis, axis}}, groups));
}

/* A packed tensor is read by windows, by a residual, through a view and by a reduction. */
static void build_quantized(sketch *s, const void *context)
{
    (void)context;
    tn_node *x = sketch_quantize(s, sketch_open_input(s, TN_DIMS(s->job, 1, 3, 9, 19), 1 << 3));
    x = quantized_layer(s, quantized_layer(s, x, 22, 3, 1, 1), 22, 3, 2, 22);
    tn_node *y = quantized_layer(s, x, 22, 1, 1, 1);
    y = sketch_quantize(s, tn_binary(sketch_node(s, "Add"), TN_ADD, x, y));
    sketch_output(s, tn_slice(sketch_node(s, "Slice"), y, 1, tn_dim_of(3), tn_dim_of(17), 1));
    sketch_output(s, tn_reduce(sketch_node(s, "ReduceSum"), y, TN_REDUCE_SUM, 1 << 1));
}

static void quantized_results_are_packed_in_tiles_of_four_slices(void **state)
{
    (void)state;
    static const struct {
        const char *settings;
        int packed;
    } CASES[] = {{"tile=7x4", 3}, {"tile=1x4 fetch=direct", 3}, {"tile=2x1", 0}};
    for (int i = 0; i < TN_COUNT_OF(CASES); i++) {
        tn_compile_desc desc = packing();
        tn_tuning *tuning = tuning_for_all(CASES[i].settings);
        desc.tuning = tuning;
        tn_plan *plan = sketch_check(build_quantized, NULL, &desc);
        int packed = 0;
        for (int k = 0; k < plan->info.pass_count; k++)
            packed += plan->passes[k].result.layout.packed;
        assert_int_equal(packed, CASES[i].packed);
        tn_plan_destroy(plan);
        tn_tuning_destroy(tuning);
    }
}

static void a_quantized_result_is_never_rounded_to_half_floats(void **state)
{
    (void)state;
    tn_compile_desc desc = packing();
    tn_tuning *tuning = tuning_for_all("tile=2x1");
    desc.precision = TN_PRECISION_FP16;
    desc.tuning = tuning;
    tn_plan *plan = sketch_check(build_quantized, NULL, &desc);
    int exact = 0;
    for (int i = 0; i < plan->info.pass_count; i++)
        exact += plan->passes[i].info.blend_reason[0] && /* it sums products */
                 plan->textures[plan->passes[i].result.texture].format == TN_RGBA32F;
    assert_int_equal(exact, 3);
    tn_plan_destroy(plan);
    tn_tuning_destroy(tuning);
}

static void build_concat(sketch *s, const void *context)
{
    (void)context;
    tn_node *x = sketch_quantize(s, sketch_input(s, TN_DIMS(s->job, 1, 3, 4, 8)));
    tn_node *parts[] = {quantized_layer(s, x, 64, 1, 1, 1), quantized_layer(s, x, 64, 1, 1, 1)};
    sketch_output(
        s, quantized_layer(s, tn_concat(sketch_node(s, "Concat"), parts, 2, 1), 16, 3, 1, 1));
}

/* With floats for weights, such a layer could be summed part by part. */
static void the_partial_sums_of_a_concat_are_not_packed(void **state)
{
    (void)state;
    tn_compile_desc desc = packing();
    tn_tuning *tuning = tuning_for_all("tile=2x4");
    desc.target.packed_weights = false;
    desc.tuning = tuning;
    tn_plan_destroy(sketch_check(build_concat, NULL, &desc));
    tn_tuning_destroy(tuning);
}

static tn_compile_desc packing_halves(const tn_tuning *tuning)
{
    tn_compile_desc desc = packing();
    desc.precision = TN_PRECISION_FP16;
    desc.tuning = tuning;
    return desc;
}

static void half_floats_are_packed_in_tiles_of_two_slices(void **state)
{
    (void)state;
    tn_tuning *tuning = tuning_for_all("tile=7x2");
    const tn_compile_desc desc = packing_halves(tuning);
    tn_plan *plan = sketch_check(build_layers, &(weight_kind){WEIGHTS_FLOAT}, &desc);
    int packed = 0;
    for (int i = 0; i < plan->info.pass_count; i++)
        packed += TN_PACKS_HALVES(&plan->passes[i].result.layout);
    assert_int_equal(packed, LAYERS);
    tn_plan_destroy(plan);
    tn_tuning_destroy(tuning);
}

/* Of 11 bits, or of fewer under 2^-14. A tie goes away from zero. */
static float nearest_finite_half(float value)
{
    if (!isfinite(value))
        return value;
    int exponent = 0;
    frexpf(value, &exponent);
    const float step = fmaxf(ldexpf(1, exponent - 11), 0x1p-24f);
    return fminf(fmaxf(roundf(value / step) * step, -65504), 65504);
}

/* These are half floats, and so are the factors, so that each product is exact in 32 bits. */
static const float EXTREMES[] = {0,
                                 1,
                                 -1.5f,
                                 1.0009765625f,
                                 -0.333251953125f,
                                 1023,
                                 0x1p-14f,
                                 -0x1.ffcp-14f,
                                 65504,
                                 -65504,
                                 INFINITY,
                                 -INFINITY,
                                 NAN};
static const float FACTORS[] = {1, -1, 0.5f, 0x1p-7f, 0x1.4p-11f, 1.0009765625f, 0.75f, 3};

/* A depthwise layer multiplies each value by each factor, and the output's pass unpacks them. */
static void build_products(sketch *s, const void *context)
{
    (void)context;
    const int channels = TN_COUNT_OF(FACTORS), width = TN_COUNT_OF(EXTREMES);
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, channels, 1, width));
    for (int i = 0; i < channels; i++)
        memcpy((float *)s->inputs[0].data + i * width, EXTREMES, sizeof EXTREMES);
    const tn_window_axis point = sketch_axis(1, 1, 1, 0, 0);
    tn_graph *graph = sketch_node(s, "Conv");
    tn_node *factors =
        tn_constant_from_bytes(graph, TN_FLOAT32, TN_DIMS(s->job, channels, 1, 1, 1), FACTORS);
    sketch_output(s, tn_conv(graph, x, factors, NULL, &(tn_window){{point, point}}, channels));
}

static void packing_rounds_to_the_nearest_half_and_keeps_what_is_not_finite(void **state)
{
    (void)state;
    tn_tuning *tuning = tuning_for_all("tile=2x2");
    const tn_compile_desc desc = packing_halves(tuning);
    outcome o = sketch_run(build_products, NULL, &desc);
    assert_true(TN_PACKS_HALVES(&o.plan->passes[o.plan->info.pass_count - 2].result.layout));
    const int width = TN_COUNT_OF(EXTREMES);
    for (int i = 0; i < TN_COUNT_OF(FACTORS) * width; i++) {
        const float expected = nearest_finite_half(FACTORS[i / width] * EXTREMES[i % width]);
        if (isnan(expected) ? !isnan(o.output[i]) : o.output[i] != expected)
            fail_msg("product %d is %a, not %a", i, o.output[i], expected);
    }
    outcome_free(&o);
    tn_tuning_destroy(tuning);
}

/* The first layer's results are under 2^-14, where half floats have no leading one. */
static void build_faint_layers(sketch *s, const void *context)
{
    (void)context;
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 1, 8, 1, 2));
    x = tn_binary(sketch_node(s, "Mul"), TN_MULTIPLY, x, x);
    float weights[8 * 8];
    const tn_window_axis point = sketch_axis(1, 1, 1, 0, 0);
    for (int layer = 0; layer < 2; layer++) {
        for (int i = 0; i < TN_COUNT_OF(weights); i++)
            weights[i] = layer ? 1024 : 0x1p-13f;
        tn_graph *graph = sketch_node(s, "Conv");
        tn_node *w =
            tn_constant_from_bytes(graph, TN_FLOAT32, TN_DIMS(s->job, 8, 8, 1, 1), weights);
        x = tn_conv(graph, x, w, NULL, &(tn_window){{point, point}}, 1);
        x = tn_ternary(graph, TN_CLIP, x, tn_scalar(graph, 0), tn_scalar(graph, 6));
    }
    for (int i = 0; i < 8 * 2; i++)
        ((float *)s->inputs[0].data)[i] = 0.125f;
    sketch_output(s, x);
}

static void a_layer_reads_the_least_of_packed_half_floats(void **state)
{
    (void)state;
    tn_tuning *tuning = tuning_for_all("tile=2x2");
    const tn_compile_desc desc = packing_halves(tuning);
    outcome o = sketch_run(build_faint_layers, NULL, &desc);
    assert_true(TN_PACKS_HALVES(&o.plan->passes[o.plan->info.pass_count - 3].result.layout));
    assert_true(o.output[0] == 8 * 1024 * (8 * 0x1p-13f * 0.125f * 0.125f));
    outcome_free(&o);
    tn_tuning_destroy(tuning);
}

/* Gives the size of the saved plan, and counts the textures that have codes. */
static size_t save_and_compare(const tn_plan *plan, int *coded)
{
    const size_t size = tn_plan_save(plan, NULL, 0);
    void *saved = malloc(size);
    tn_plan *loaded;
    tn_plan_save(plan, saved, size);
    assert_int_equal(tn_plan_load(saved, size, &loaded, NULL), TN_OK);
    assert_int_equal(tn_plan_save(loaded, NULL, 0), size);
    *coded = 0;
    for (int i = 0; i < plan->texture_count; i++) {
        const float *before = plan->textures[i].data, *after = loaded->textures[i].data;
        if (!plan->textures[i].codes)
            continue;
        ++*coded;
        for (size_t k = 0; k < tn_texture_bytes(&plan->textures[i]) / sizeof(float); k++)
            assert_true(before[k] == after[k]);
    }
    free(saved);
    tn_plan_destroy(loaded);
    return size;
}

static size_t expect_weights_back(weight_kind kind)
{
    const tn_compile_desc desc = {.target = tiled_target(2, false)};
    tn_plan *plan = sketch_check(build_layers, &kind, &desc);
    int coded;
    const size_t size = save_and_compare(plan, &coded);
    const int zero_biases = 1; /* of the matrix product */
    assert_int_equal(coded, zero_biases + (kind == WEIGHTS_FLOAT ? 0 : LAYERS));
    tn_plan_destroy(plan);
    return size;
}

static void a_saved_plan_is_smaller_and_gives_every_weight_back(void **state)
{
    (void)state;
    const size_t floats = expect_weights_back(WEIGHTS_FLOAT);
    const size_t halves = expect_weights_back(WEIGHTS_HALF);
    assert_true(halves < floats);
    assert_true(expect_weights_back(WEIGHTS_INT8) < halves);
    assert_true(expect_weights_back(WEIGHTS_UINT8) < halves);
}

/* As MatMulNBits leaves them: 16 steps, with a scale and a zero point for each block of rows. */
static void build_blocked_product(sketch *s, const void *context)
{
    enum {
        DEPTH = 256,
        COLUMNS = 22
    };
    const int block = *(const int *)context;
    float *values = TN_NEW(s->job, float, DEPTH *COLUMNS);
    for (int i = 0; i < DEPTH * COLUMNS; i++) {
        const int which = i / COLUMNS / block * COLUMNS + i % COLUMNS;
        values[i] = (float)(sketch_int(s, 0, 15) - which % 16) * (1.0f / (float)(130 + which));
    }
    tn_node *x = sketch_input(s, TN_DIMS(s->job, 3, DEPTH));
    tn_graph *graph = sketch_node(s, "MatMul");
    tn_node *weights =
        tn_constant_from_bytes(graph, TN_FLOAT32, TN_DIMS(s->job, DEPTH, COLUMNS), values);
    sketch_output(s, tn_matmul(graph, x, weights));
}

static void weights_with_a_scale_for_each_block_are_saved_as_bytes(void **state)
{
    (void)state;
    const tn_compile_desc desc = {.target = tiled_target(2, true)};
    size_t sizes[2];
    for (int i = 0; i < 2; i++) { /* blocks of one row are plain floats */
        tn_plan *plan = sketch_check(build_blocked_product, &(int){i ? 32 : 1}, &desc);
        int coded;
        sizes[i] = save_and_compare(plan, &coded);
        tn_plan_destroy(plan);
    }
    assert_true(sizes[0] - sizes[1] > (size_t)256 * 22 * 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_layers_agree_with_the_cpu),
        cmocka_unit_test(floats_are_packed_only_where_they_may_be_rounded),
        cmocka_unit_test(other_targets_and_split_sums_get_floats),
        cmocka_unit_test(quantized_results_are_packed_in_tiles_of_four_slices),
        cmocka_unit_test(a_quantized_result_is_never_rounded_to_half_floats),
        cmocka_unit_test(the_partial_sums_of_a_concat_are_not_packed),
        cmocka_unit_test(half_floats_are_packed_in_tiles_of_two_slices),
        cmocka_unit_test(packing_rounds_to_the_nearest_half_and_keeps_what_is_not_finite),
        cmocka_unit_test(a_layer_reads_the_least_of_packed_half_floats),
        cmocka_unit_test(a_saved_plan_is_smaller_and_gives_every_weight_back),
        cmocka_unit_test(weights_with_a_scale_for_each_block_are_saved_as_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
