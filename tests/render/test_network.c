/* Creating, writing, running and reading. */
#include "fixture.h"

#include <math.h>

static void a_run_leaves_nothing_for_the_next(void **state)
{
    (void)state;
    const subject s = open_subject(mixing_plan());
    assert_mixes(s.network, 1);
    assert_mixes(s.network, 2);
    assert_mixes(s.network, 1);
    close_subject(s);
}

static void every_type_and_length_makes_the_round_trip(void **state)
{
    (void)state;
    static const int COUNTS[] = {1, 3, 4, 15, 16, 17, 32, 37};
    for (tn_type type = TN_FLOAT32; type <= TN_BOOL; type++)
        for (size_t k = 0; k < sizeof COUNTS / sizeof *COUNTS; k++) {
            const tn_shape shape = {1, {COUNTS[k]}};
            const subject s = open_subject(scaling_plan(type, shape, 2, 2));
            const size_t size = COUNTS[k] * tn_type_size(type);
            void *input = test_malloc(size), *output = test_malloc(size);
            for (int i = 0; i < COUNTS[k]; i++)
                tn_element_set(type, input, i, i);
            assert_ok(
                tn_network_write(s.network, 0, &(tn_tensor){type, shape, input}, &last_error));
            assert_ok(tn_network_run(s.network, &last_error));
            assert_ok(tn_network_read(s.network, 0, output, size, &last_error));
            for (int i = 0; i < COUNTS[k]; i++)
                assert_true(tn_element_get(type, output, i) == (type == TN_BOOL ? i > 0 : 2 * i));
            test_free(input);
            test_free(output);
            close_subject(s);
        }
}

static tn_status write_scalar(tn_network *network, tn_type type, double value)
{
    int64_t element = 0;
    tn_element_set(type, &element, 0, value);
    return tn_network_write(network, 0, &(tn_tensor){type, {0}, &element}, &last_error);
}

static void integers_that_a_float_would_round_are_refused(void **state)
{
    (void)state;
    const subject s = open_subject(scaling_plan(TN_INT64, (tn_shape){0}, 2, 3));
    int64_t output = 0;
    assert_status(write_scalar(s.network, TN_INT64, 16777217), TN_ERROR_UNSUPPORTED, "2^24");
    assert_status(write_scalar(s.network, TN_INT32, -16777217), TN_ERROR_UNSUPPORTED, "2^24");
    assert_status(write_scalar(s.network, TN_FLOAT32, 0.5), TN_ERROR_INVALID, "cannot hold 0.5");
    assert_status(write_scalar(s.network, TN_FLOAT32, NAN), TN_ERROR_INVALID, "cannot hold");

    assert_ok(write_scalar(s.network, TN_INT64, -5592405));
    assert_ok(tn_network_run(s.network, &last_error));
    assert_ok(tn_network_read(s.network, 0, &output, sizeof output, &last_error));
    assert_true(output == -16777215);

    assert_ok(write_scalar(s.network, TN_INT64, 5592407));
    assert_ok(tn_network_run(s.network, &last_error));
    assert_status(tn_network_read(s.network, 0, &output, sizeof output, &last_error),
                  TN_ERROR_UNSUPPORTED, "output 'y'");
    close_subject(s);
}

static void a_fixed_input_takes_only_its_value(void **state)
{
    (void)state;
    static const int32_t FIXED = 7;
    tn_plan *plan = scaling_plan(TN_INT32, (tn_shape){0}, 0, 2);
    plan->inputs[0].info.fixed = true;
    plan->inputs[0].fixed_data = &FIXED;
    const subject s = open_subject(plan);
    int32_t output = 0;
    assert_ok(tn_network_run(s.network, &last_error));
    assert_ok(tn_network_read(s.network, 0, &output, sizeof output, &last_error));
    assert_int_equal(output, 14);
    assert_ok(tn_network_write(s.network, 0, NULL, &last_error));
    assert_ok(write_scalar(s.network, TN_INT32, 7));
    assert_ok(write_scalar(s.network, TN_FLOAT32, 7));
    assert_status(write_scalar(s.network, TN_INT32, 8), TN_ERROR_INVALID, "fixed");
    assert_status(write_scalar(s.network, TN_FLOAT32, 7.5), TN_ERROR_INVALID, "fixed");
    close_subject(s);
}

static void calls_out_of_order_or_size_are_refused(void **state)
{
    (void)state;
    const subject s = open_subject(mixing_plan());
    tn_network *network = s.network;
    float data[MIXING_COUNT] = {0};
    bool arrived = false;
    assert_status(tn_network_run(network, &last_error), TN_ERROR_USAGE, "'x' has not been written");
    assert_status(
        tn_network_write(network, 0, &(tn_tensor){TN_FLOAT32, {2, {8, 2}}, data}, &last_error),
        TN_ERROR_INVALID, "is 2x8, but was given as 8x2");
    assert_status(tn_network_write(network, 0, NULL, &last_error), TN_ERROR_USAGE, "needs");
    assert_status(tn_network_write(network, 1, NULL, &last_error), TN_ERROR_USAGE, "no input 1");
    assert_ok(write_mixing_input(network, 1, &last_error));
    assert_status(tn_network_read(network, 0, data, sizeof data, &last_error), TN_ERROR_USAGE,
                  "until a run is whole");
    assert_status(tn_network_run_passes(network, 1, 1, &last_error), TN_ERROR_USAGE, "0 is next");
    assert_status(tn_network_run_passes(network, 0, 4, &last_error), TN_ERROR_USAGE, "has 3");
    assert_ok(tn_network_run(network, &last_error));
    assert_status(tn_network_read(network, 0, data, 4, &last_error), TN_ERROR_USAGE, "64 bytes");
    assert_status(tn_network_read(network, -1, data, 4, &last_error), TN_ERROR_USAGE, "no output");
    assert_status(tn_network_read_pass(network, 0, data, MIXING_COUNT, &last_error), TN_ERROR_USAGE,
                  "not the last");
    assert_status(tn_network_collect(network, 0, data, sizeof data, &arrived, &last_error),
                  TN_ERROR_USAGE, "not requested");
    close_subject(s);
}

static void a_run_can_be_spread_and_each_pass_read(void **state)
{
    (void)state;
    const subject s = open_subject(mixing_plan());
    float result[MIXING_COUNT];
    assert_mixes(s.network, 1);
    assert_ok(write_mixing_input(s.network, 2, &last_error));
    assert_ok(tn_network_run_passes(s.network, 0, 1, &last_error));
    assert_ok(tn_network_read_pass(s.network, 0, result, MIXING_COUNT, &last_error));
    for (int i = 0; i < MIXING_COUNT; i++)
        assert_true(result[i] == mixing_input(2, i));
    assert_ok(tn_network_run_passes(s.network, 1, 1, &last_error));
    assert_ok(tn_network_read_pass(s.network, 1, result, MIXING_COUNT, &last_error));
    assert_true(is_mixing_output(result, 2));

    assert_ok(tn_network_read(s.network, 0, result, sizeof result, &last_error));
    assert_true(is_mixing_output(result, 1));
    assert_ok(tn_network_run_passes(s.network, 2, 1, &last_error));
    assert_ok(tn_network_read(s.network, 0, result, sizeof result, &last_error));
    assert_true(is_mixing_output(result, 2));
    close_subject(s);
}

static void requests_arrive_in_order_across_runs(void **state)
{
    (void)state;
    const subject s = open_subject(mixing_plan());
    for (int seed = 0; seed < TN_MAX_REQUESTS; seed++) {
        assert_ok(write_mixing_input(s.network, seed, &last_error));
        assert_ok(tn_network_run(s.network, &last_error));
        assert_ok(tn_network_request(s.network, 0, &last_error));
    }
    assert_status(tn_network_request(s.network, 0, &last_error), TN_ERROR_USAGE, "uncollected");
    assert_ok(tn_device_finish(test_device(), &last_error));
    for (int seed = 0; seed < TN_MAX_REQUESTS; seed++) {
        float output[MIXING_COUNT];
        bool arrived = false;
        assert_ok(tn_network_collect(s.network, 0, output, sizeof output, &arrived, &last_error));
        assert_true(arrived);
        assert_true(is_mixing_output(output, seed));
    }
    close_subject(s);
}

static void creation_can_be_spread_over_frames(void **state)
{
    (void)state;
    subject s = {mixing_plan(), NULL};
    const tn_network_desc desc = {.plan = s.plan, .deferred = true};
    assert_ok(tn_network_create(test_device(), &desc, &s.network, &last_error));
    assert_status(write_mixing_input(s.network, 1, &last_error), TN_ERROR_USAGE, "not prepared");
    int frames = 0;
    for (; !tn_network_get_info(s.network)->ready; frames++)
        assert_ok(tn_network_prepare(s.network, 0, &last_error));
    assert_true(frames > s.plan->info.program_count + s.plan->texture_count);
    assert_mixes(s.network, 1);
    close_subject(s);
}

static void a_plan_beyond_the_device_is_refused(void **state)
{
    (void)state;
    tn_plan *plan = mixing_plan();
    tn_network *network = NULL;
    plan->textures[1].width = tn_device_get_info(test_device())->texture_size + 1;
    assert_status(
        tn_network_create(test_device(), &(tn_network_desc){.plan = plan}, &network, &last_error),
        TN_ERROR_UNSUPPORTED, "the device allows");
    assert_null(network);
    tn_plan_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_leaves_nothing_for_the_next),
        cmocka_unit_test(every_type_and_length_makes_the_round_trip),
        cmocka_unit_test(integers_that_a_float_would_round_are_refused),
        cmocka_unit_test(a_fixed_input_takes_only_its_value),
        cmocka_unit_test(calls_out_of_order_or_size_are_refused),
        cmocka_unit_test(a_run_can_be_spread_and_each_pass_read),
        cmocka_unit_test(requests_arrive_in_order_across_runs),
        cmocka_unit_test(creation_can_be_spread_over_frames),
        cmocka_unit_test(a_plan_beyond_the_device_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
