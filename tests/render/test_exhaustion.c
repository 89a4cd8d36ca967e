/* Each allocation, of the host or of GL, fails in turn: the result is an error, and nothing leaks.
 * The linker sends this program's malloc, calloc and free here, but not the driver's. */
#include "fixture.h"
#include "support/strict_gl.h"

#include <stdio.h>
#include <stdlib.h>

static int allocations, failing_allocation, blocks;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void __real_free(void *block);

static void *counted(void *block)
{
    blocks += block != NULL;
    return block;
}

void *__wrap_malloc(size_t size)
{
    return ++allocations == failing_allocation ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return ++allocations == failing_allocation ? NULL : counted(__real_calloc(count, size));
}

void __wrap_free(void *block)
{
    blocks -= block != NULL;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* A step is taken only if all before it succeeded. */
#define STEP(call) (status = status ? status : (call))

/* y = Relu(x), for floats of any shape. */
static const char RELU[] = "\x08\x07\x42\x02\x10\x0d\x3a\x1e\x0a\x0c\x0a\x01x\x12\x01y\x22\x04Relu"
                           "\x5a\x09\x0a\x01x\x12\x04\x0a\x02\x08\x01\x62\x03\x0a\x01y";

static tn_proc (*loader)(const char *name);

static tn_status load_demo(tn_model **model)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/harness/demo/upscale2x.onnx", getenv("TN_SOURCE"));
    return tn_model_load(&(tn_model_desc){.path = path}, model, &last_error);
}

static tn_status discard(void *user, const char *file, const void *data, size_t size, tn_error *e)
{
    (void)user, (void)file, (void)data, (void)size, (void)e;
    return TN_OK;
}

static tn_status compile_and_emit(void)
{
    static char saved[1 << 20];
    const tn_tensor picture = {.shape = SHAPE(1, 1, 16, 16)};
    const tn_compile_desc desc = {.inputs = (const tn_tensor *[]){&picture}};
    tn_model *model = NULL;
    tn_plan *plan = NULL, *loaded = NULL;
    tn_status status = load_demo(&model);
    STEP(tn_compile(model, &desc, &plan, &last_error));
    STEP(tn_plan_load(saved, tn_plan_save(plan, saved, sizeof saved), &loaded, &last_error));
    STEP(tn_emit(model, &(tn_emit_desc){.format = TN_EMIT_C, .compile = &desc, .write = discard},
                 &last_error));
    tn_plan_destroy(loaded);
    tn_plan_destroy(plan);
    tn_model_destroy(model);
    return status;
}

static tn_status verify_and_tile(void)
{
    static float x[1024], y[1024];
    const tn_tensor input = {TN_FLOAT32, SHAPE(1024), x};
    const tn_compile_desc desc = {.inputs = (const tn_tensor *[]){&input}};
    tn_model *model = NULL;
    tn_device *device = NULL;
    tn_verification *verification = NULL;
    tn_tiles *tiles = NULL;
    tn_network *network = NULL;
    tn_status status =
        tn_device_create(&(tn_device_desc){.get_proc = loader}, &device, &last_error);
    STEP(tn_model_load(&(tn_model_desc){.data = RELU, .size = sizeof RELU - 1}, &model,
                       &last_error));
    STEP(tn_verify(device, model, &desc, &verification, &last_error));
    STEP(tn_tiles_create(model, &desc, sizeof x * 3 / 2, &tiles, &last_error));
    STEP(tn_network_create(device, &(tn_network_desc){.plan = tn_tiles_get_info(tiles)->plan},
                           &network, &last_error));
    STEP(tn_tiles_run(tiles, 1, network, &input, y, sizeof y, &last_error));
    tn_network_destroy(network);
    tn_tiles_destroy(tiles);
    tn_verification_destroy(verification);
    tn_model_destroy(model);
    tn_device_destroy(device);
    return status;
}

static tn_plan *mixing;

static tn_status render(void)
{
    float output[MIXING_COUNT] = {0};
    bool arrived = false;
    tn_device *device = NULL;
    tn_network *network = NULL;
    tn_status status =
        tn_device_create(&(tn_device_desc){.get_proc = loader}, &device, &last_error);
    STEP(tn_network_create(device, &(tn_network_desc){.plan = mixing}, &network, &last_error));
    STEP(tn_device_choose_timer(device, TN_TIMER_TIMESTAMP_QUERY, &last_error));
    STEP(tn_network_set_timing(network, true, &last_error));
    STEP(write_mixing_input(network, 1, &last_error));
    STEP(tn_network_run(network, &last_error));
    STEP(tn_network_request(network, 0, &last_error));
    STEP(tn_network_feed(network, 0, network, 0, &last_error));
    STEP(tn_device_finish(device, &last_error));
    STEP(tn_network_collect(network, 0, output, sizeof output, &arrived, &last_error));
    assert_true(status || (arrived && is_mixing_output(output, 1)));
    tn_network_destroy(network);
    tn_device_destroy(device);
    return status;
}

/* Under the sanitizers every string of the compiler is an allocation, so most are passed over. */
static int next_to_fail(int number)
{
#ifdef TN_SANITIZE
    return number + 1 + number / 24;
#else
    return number + 1;
#endif
}

static void fail_each(tn_status (*scenario)(void), int *count, int *failing, const int *alive,
                      tn_status expected)
{
    const int alive_before = *alive;
    *count = 0;
    assert_ok(scenario());
    const int total = *count;
    assert_true(total > 3);
    for (*failing = 1; *failing <= total; *failing = next_to_fail(*failing)) {
        *count = 0;
        const tn_status status = scenario();
        if (status == TN_OK)
            fail_msg("allocation %d of %d failed unnoticed", *failing, *count);
        assert_status(status, expected, "out of memory");
        assert_int_equal(*alive, alive_before);
    }
    *failing = 0;
    print_message("%d allocations\n", total);
}

static void each_malloc_fails(void **state)
{
    (void)state;
    tn_status (*const scenarios[])(void) = {compile_and_emit, verify_and_tile, render};
    loader = tn_headless_get_proc;
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        fail_each(scenarios[i], &allocations, &failing_allocation, &blocks, TN_ERROR_MEMORY);
}

static void each_gl_allocation_fails(void **state)
{
    (void)state;
    failing_allocation = 0;
    loader = strict_gl_get_proc;
    fail_each(render, &strict_gl.allocations, &strict_gl.failing_allocation, &strict_gl.objects,
              TN_ERROR_DEVICE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_malloc_fails),
                                       cmocka_unit_test(each_gl_allocation_fails)};
    test_context();
    mixing = mixing_plan();
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tn_plan_destroy(mixing);
    return failures;
}
