/* Seeded random graphs under random options, shaders against the CPU evaluator; and with open
 * sizes, one plan against plans compiled for each size.
 * TN_SEEDS="FIRST END" runs other seeds than the usual ones. */
#include "compiler/random_graph.h"
#include "support/gl.h"
#include "support/test.h"
#include "support/tunings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SEEDS = 40,
    FAMILIES = TN_GPU_SWIFTSHADER + 1,
    SIZES = 3, /* for each open plan, besides the one that it was compiled at */
};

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
                                           "tile=2x4",
                                           "tile=8x2 order=rows",
                                           "tile=7x2 share=quads",
                                           "tile=2x2 order=rows fetch=sampled"};
    if (sketch_int(&s, 0, 1))
        desc.tuning = tuning_for_all(VARIANTS[sketch_int(&s, 0, TN_COUNT_OF(VARIANTS) - 1)]);
    desc.target.fine_derivatives = true; /* where it is not so, the shaders have to notice */
    desc.target.packed_weights = seed % 8 != 1;
    desc.target.packed_results = true;
    if (desc.target.half_floats_only && seed % 3)
        desc.precision = TN_PRECISION_FP16;
    return desc;
}

/* Each family's row in turn, and in each round of them the next precision. */
static tn_compile_desc family_options_for(unsigned seed)
{
    const tn_target row = tn_gpu_target((tn_gpu)(seed % FAMILIES));
    tn_compile_desc desc = {
        .target = tn_target_with_limits(row, &tn_device_get_info(test_device())->target),
        .precision = seed / FAMILIES % 2 ? TN_PRECISION_FP16_ARITHMETIC : TN_PRECISION_FP32};
    desc.target.fill_fragments = 1; /* or such small tensors would all get tiles of one texel */
    return desc;
}

static tn_compile_desc packed_halves_options_for(unsigned seed)
{
    tn_compile_desc desc = {.target = tiled_target(8, true),
                            .precision = TN_PRECISION_FP16,
                            .tuning = tuning_for_all(seed % 2 ? "tile=7x2" : "tile=2x2")};
    desc.target.packed_weights = desc.target.packed_results = true;
    return desc;
}

static void seed_range(unsigned *first, unsigned *end)
{
    char *range = getenv("TN_SEEDS");
    *first = range ? (unsigned)strtoul(range, &range, 10) : 0;
    *end = range ? (unsigned)strtoul(range, NULL, 10) : SEEDS;
}

/* Takes one in `share` of the seeds. */
static void check_seeds(tn_compile_desc (*choose)(unsigned seed), int share, bool no_fuse)
{
    unsigned first, end;
    seed_range(&first, &end);
    end = first + (end - first + share - 1) / share;
    int failures = 0, judged = 0;
    for (unsigned seed = first; seed < end; seed++) {
        tn_compile_desc desc = choose(seed);
        desc.no_fuse = no_fuse;
        desc.dump_ir = end == first + 1 ? print_ir : NULL;
        outcome o = sketch_run(grow_random_graph, &(random_graph){.seed = seed}, &desc);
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
    check_seeds(options_for, 1, false);
}

static void unfused(void **state)
{
    (void)state;
    check_seeds(options_for, 1, true);
}

static void families(void **state)
{
    (void)state;
    check_seeds(family_options_for, 2, false);
}

static void packed_halves(void **state)
{
    (void)state;
    check_seeds(packed_halves_options_for, 8, false);
}

/* Whether the resized plan gives the first output that `fixed` gave, from the same input. */
static bool agrees(const tn_plan *resized, const outcome *fixed, double tolerance)
{
    const tn_port_info *input = tn_plan_input(resized, 0), *output = tn_plan_output(resized, 0);
    assert_true(tn_shape_equal(&output->shape, &tn_plan_output(fixed->plan, 0)->shape));
    const size_t count = tn_shape_count(&output->shape);
    float *got = calloc(count + 1, sizeof *got);
    tn_network *network;
    tn_error error;
    if (tn_network_create(test_device(), &(tn_network_desc){.plan = resized}, &network, &error) ||
        tn_network_write(network, 0, &(tn_tensor){TN_FLOAT32, input->shape, fixed->input},
                         &error) ||
        tn_network_run(network, &error) ||
        tn_network_read(network, 0, got, count * sizeof *got, &error))
        fail_msg("%s", error.message);
    double peak = 1;
    for (size_t i = 0; i < count; i++)
        peak = fmax(peak, fabsf(fixed->output[i]));
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += !(fabsf(got[i] - fixed->output[i]) <= tolerance * peak);
    tn_network_destroy(network);
    free(got);
    return !wrong;
}

/* Gives how many sizes it compared, or -1 after a difference. */
static int compare_sizes(unsigned seed, const tn_compile_desc *desc)
{
    random_graph graph = {.seed = seed, .open = true};
    outcome open = sketch_run(grow_random_graph, &graph, desc);
    int compared = open.first_wrong_pass < 0 ? 0 : -1;
    sketch sizes = {.random = seed};
    for (int i = 0; i < SIZES && compared >= 0; i++) {
        tn_shape shape = tn_plan_input(open.open_plan, 0)->shape;
        for (int axis = 0; axis < shape.rank; axis++)
            if (shape.dims[axis] < 0)
                shape.dims[axis] = sketch_int(&sizes, 1, axis ? 6 + 8 * i : 3);
        tn_plan *resized;
        const tn_status status = tn_plan_resize(open.open_plan, &shape, &resized, NULL);
        if (status == TN_ERROR_INVALID) /* too small for a window, say */
            continue;
        assert_int_equal(status, TN_OK);
        graph.size = &shape;
        outcome fixed = sketch_run(grow_random_graph, &graph, desc);
        const double tolerance = desc->precision == TN_PRECISION_FP16 ? 2e-2 : 2e-4;
        compared =
            fixed.first_wrong_pass < 0 && agrees(resized, &fixed, tolerance) ? compared + 1 : -1;
        outcome_free(&fixed);
        tn_plan_destroy(resized);
    }
    outcome_free(&open);
    return compared;
}

static void open_sizes(void **state)
{
    (void)state;
    unsigned first, end;
    seed_range(&first, &end);
    end -= (end - first) / 2; /* each takes several compilations */
    int failures = 0, compared = 0;
    for (unsigned seed = first; seed < end; seed++) {
        tn_compile_desc desc = options_for(seed);
        /* A sum over an open axis has to fit one draw. */
        desc.target.loop_budget = desc.target.loop_budget < 64 ? 64 : 0;
        desc.dump_ir = end == first + 1 ? print_ir : NULL;
        const int sizes = compare_sizes(seed, &desc);
        if (sizes < 0)
            print_message("see it with TN_SEEDS='%u %u'\n", seed, seed + 1);
        failures += sizes < 0;
        compared += tn_max(sizes, 0);
        tn_tuning_destroy((tn_tuning *)desc.tuning);
    }
    assert_int_equal(failures, 0);
    assert_true(compared >= (int)(end - first));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fused), cmocka_unit_test(unfused),
                                       cmocka_unit_test(families), cmocka_unit_test(packed_halves),
                                       cmocka_unit_test(open_sizes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
