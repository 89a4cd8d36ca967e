/* What the tuner decides, on a clock that only draws advance. */
#include "fixture.h"
#include "render/device.h"
#include "support/tunings.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static const char MODEL[] =
    "/usr/share/libonnx-testdata/data/node/test_maxpool_2d_default/model.onnx";

/* The model's pool takes less time the fewer fragments it has, and the other passes as set here. */
static struct {
    tn_gl real;
    double now_ms;
    double fixed_ms;     /* of each */
    double spillover_ms; /* that the next one loses for each ms that the pool gains */
    double debt_ms;
    bool loses_at_last; /* after the last trial, the next pass loses more than the pool gains */
    int pool_runs, fewest_pool_runs; /* in this trial, and in any that raced */
    int trials;
} fake;

enum {
    MOST_FRAGMENTS = 4096,
};

static double fake_clock_ms(void)
{
    return fake.now_ms;
}

static void fake_draw(GLenum mode, GLint first, GLsizei count)
{
    GLint area[4], program;
    fake.real.GetIntegerv(GL_SCISSOR_BOX, area);
    fake.real.GetIntegerv(GL_CURRENT_PROGRAM, &program);
    const bool is_pool = fake.real.GetUniformLocation((GLuint)program, "runs") >= 0;
    const int fragments = area[2] * area[3];
    fake.now_ms += is_pool ? fragments : fake.fixed_ms + fake.debt_ms;
    fake.pool_runs += is_pool;
    fake.debt_ms = is_pool ? (MOST_FRAGMENTS - fragments) * fake.spillover_ms : 0;
    fake.real.DrawArrays(mode, first, count);
}

static void check_progress(void *user, const tn_tuning_progress *progress)
{
    (void)user;
    assert_false(isinf(progress->before_ms));
    assert_false(progress->after_ms > progress->before_ms);
    if (fake.pool_runs && fake.pool_runs < fake.fewest_pool_runs)
        fake.fewest_pool_runs = fake.pool_runs;
    fake.pool_runs = 0;
    fake.trials = progress->trials_done;
    if (fake.loses_at_last && progress->trials_done == progress->trial_count)
        fake.spillover_ms = 2;
}

/* Whether a tuning that starts from the smallest tile moves to another. */
static bool tile_grows_within(double seconds, double fixed_ms, double spillover_ms)
{
    tn_device *device = make_device();
    assert_ok(tn_device_choose_timer(device, TN_TIMER_WALL_CLOCK, &last_error));
    fake.real = device->gl;
    fake.fewest_pool_runs = INT_MAX;
    fake.fixed_ms = fixed_ms;
    fake.spillover_ms = spillover_ms;
    device->desc.clock_ms = fake_clock_ms;
    device->gl.DrawArrays = fake_draw;

    static float zeros[3 * 32 * 32];
    const tn_tensor input = {TN_FLOAT32, SHAPE(1, 3, 32, 32), zeros};
    tn_model *model;
    tn_tuning *start = tuning_for_all("tile=1x1"), *tuning;
    assert_ok(tn_model_load(&(tn_model_desc){.path = MODEL}, &model, &last_error));
    const tn_compile_desc compile = {.target = tn_device_get_info(device)->target,
                                     .inputs = (const tn_tensor *[]){&input},
                                     .tuning = start};
    const tn_tune_desc desc = {.compile = &compile, .seconds = seconds, .progress = check_progress};
    assert_ok(tn_tune(device, model, &desc, &tuning, &last_error));
    const bool grew = !strstr(tn_tuning_get_info(tuning)->text, "tile=1x1");
    tn_tuning_destroy(tuning);
    tn_tuning_destroy(start);
    tn_model_destroy(model);
    tn_device_destroy(device);
    return grew;
}

static bool tile_grows(double fixed_ms, double spillover_ms)
{
    return tile_grows_within(INFINITY, fixed_ms, spillover_ms);
}

static void a_faster_variant_is_taken(void **state)
{
    (void)state;
    assert_true(tile_grows(100, 0.5));
}

static void passes_too_short_for_the_timer_do_not_stop_that(void **state)
{
    (void)state;
    assert_true(tile_grows(0, 0));
}

static void a_gain_that_the_next_pass_loses_is_not_taken(void **state)
{
    (void)state;
    assert_false(tile_grows(100, 0.99));
}

static void a_result_that_loses_to_the_start_is_undone(void **state)
{
    (void)state;
    fake.loses_at_last = true;
    const bool grew = tile_grows(100, 0);
    fake.loses_at_last = false;
    assert_false(grew);
}

static void a_much_slower_variant_gets_only_two_runs(void **state)
{
    (void)state;
    assert_true(tile_grows(1000, 0));
    assert_int_equal(fake.fewest_pool_runs, 2 * 2); /* of the holder and of the challenger */
}

static void no_trial_starts_after_the_deadline(void **state)
{
    (void)state;
    assert_true(tile_grows(100, 0));
    const int all_trials = fake.trials;
    tile_grows_within(1e-3, 100, 0);
    assert_in_range(fake.trials, 1, all_trials - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_faster_variant_is_taken),
        cmocka_unit_test(passes_too_short_for_the_timer_do_not_stop_that),
        cmocka_unit_test(a_gain_that_the_next_pass_loses_is_not_taken),
        cmocka_unit_test(a_result_that_loses_to_the_start_is_undone),
        cmocka_unit_test(a_much_slower_variant_gets_only_two_runs),
        cmocka_unit_test(no_trial_starts_after_the_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
