/* The renderer on plans from the compiler, with the demo upscaler. */
#include "host_gl.h"
#include "render/device.h"
#include "support/tunings.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WIDTH = 37,
    HEIGHT = 21,
    PIXELS = WIDTH * HEIGHT
};

static tn_model *demo;
static float luma[PIXELS];
static const tn_tensor LUMA = {TN_FLOAT32, {4, {1, 1, HEIGHT, WIDTH}}, luma};

static int load_demo(void **state)
{
    (void)state;
    char path[4096];
    const char *root = getenv("TN_SOURCE");
    snprintf(path, sizeof path, "%s/harness/demo/upscale2x.onnx", root ? root : ".");
    assert_ok(tn_model_load(&(tn_model_desc){.path = path}, &demo, &last_error));
    for (int i = 0; i < PIXELS; i++)
        luma[i] = (float)(i * i % 251) / 251;
    return 0;
}

static int unload_demo(void **state)
{
    (void)state;
    tn_model_destroy(demo);
    return 0;
}

static tn_plan *compile_demo(const tn_tensor *input, tn_target target)
{
    tn_plan *plan = NULL;
    assert_ok(tn_compile(demo, &(tn_compile_desc){.target = target, .inputs = &input}, &plan,
                         &last_error));
    return plan;
}

static int programs_linked_for(tn_device *device, tn_target target, int width, int height)
{
    tn_plan *plan = compile_demo(&(tn_tensor){.shape = SHAPE(1, 1, height, width)}, target);
    const subject s = {plan, make_network(device, plan)};
    const int linked = tn_network_get_info(s.network)->programs_linked;
    close_subject(s);
    return linked;
}

static void going_from_360p_to_720p_links_nothing(void **state)
{
    (void)state;
    const tn_target targets[] = {tn_device_get_info(test_device())->target, {0}};
    for (int i = 0; i < 2; i++) {
        tn_device *device = make_device();
        assert_true(programs_linked_for(device, targets[i], 640, 360) > 0);
        assert_int_equal(programs_linked_for(device, targets[i], 1280, 720), 0);
        tn_device_destroy(device);
    }
}

static void assert_red_is(GLuint texture, int width, int height, const float *expected)
{
    float(*pixels)[4] = test_malloc(sizeof *pixels * width * height);
    host_read_texture(texture, width, height, pixels[0]);
    for (int i = 0; i < width * height; i++)
        assert_near(pixels[i], &expected[i], 1, 1e-4);
    test_free(pixels);
}

static void a_saved_plan_on_textures_gives_what_arrays_give(void **state)
{
    (void)state;
    static float expected[4 * PIXELS], greys[4 * PIXELS];
    subject s = open_subject(compile_demo(&LUMA, tn_device_get_info(test_device())->target));
    assert_ok(tn_network_write(s.network, 0, &LUMA, &last_error));
    assert_ok(tn_network_run(s.network, &last_error));
    assert_ok(tn_network_read(s.network, 0, expected, sizeof expected, &last_error));
    const size_t size = tn_plan_save(s.plan, NULL, 0);
    void *saved = test_malloc(size);
    tn_plan_save(s.plan, saved, size);
    close_subject(s);

    assert_ok(tn_plan_load(saved, size, &s.plan, &last_error));
    test_free(saved);
    s = open_subject(s.plan);
    for (int i = 0; i < 4 * PIXELS; i++)
        greys[i] = luma[i / 4];
    const tn_texture_input_desc input = {
        .image = {.textures = {host_texture(GL_RGBA32F, WIDTH, HEIGHT, greys)},
                  .width = WIDTH,
                  .height = HEIGHT}};
    const tn_texture_output_desc output = {host_texture(GL_RGBA32F, 2 * WIDTH, 2 * HEIGHT, NULL),
                                           .viewport = {0, 0, 2 * WIDTH, 2 * HEIGHT}};
    assert_ok(tn_network_write_texture(s.network, 0, &input, &last_error));
    assert_ok(tn_network_run(s.network, &last_error));
    assert_ok(tn_network_draw_output(s.network, 0, &output, &last_error));
    assert_red_is(output.texture, 2 * WIDTH, 2 * HEIGHT, expected);
    close_subject(s);
}

static void assert_second_pass_is_drawn_as_it_is_read(tn_plan *plan)
{
    enum {
        CHANNELS = 16,
        SIDE = 4 /* of their grid */
    };
    static float elements[CHANNELS * PIXELS], grid[CHANNELS * PIXELS];
    const subject s = open_subject(plan);
    const tn_texture_output_desc desc = {
        host_texture(GL_RGBA32F, SIDE * WIDTH, SIDE * HEIGHT, NULL),
        .viewport = {0, 0, SIDE * WIDTH, SIDE * HEIGHT}};
    assert_ok(tn_network_write(s.network, 0, &LUMA, &last_error));
    assert_ok(tn_network_run_passes(s.network, 0, 2, &last_error));
    assert_ok(tn_network_read_pass(s.network, 1, elements, CHANNELS * PIXELS, &last_error));
    assert_ok(tn_network_draw_pass(s.network, 1, &desc, &last_error));
    for (int i = 0; i < CHANNELS * PIXELS; i++) {
        const int channel = i / PIXELS;
        const int x = channel % SIDE * WIDTH + i % WIDTH;
        const int y = channel / SIDE * HEIGHT + i / WIDTH % HEIGHT;
        grid[y * SIDE * WIDTH + x] = elements[i];
    }
    assert_red_is(desc.texture, SIDE * WIDTH, SIDE * HEIGHT, grid);
    close_subject(s);
}

static void a_tiled_pass_is_drawn_as_it_is_read(void **state)
{
    (void)state;
    static const char *const SETTINGS[] = {"tile=1x4", "tile=4x2", "tile=7x1", "tile=7x2",
                                           "tile=8x2 order=rows"};
    tn_compile_desc desc = {.target = tn_device_get_info(test_device())->target,
                            .inputs = (const tn_tensor *[]){&LUMA}};
    assert_second_pass_is_drawn_as_it_is_read(compile_demo(&LUMA, desc.target));
    for (size_t i = 0; i < sizeof SETTINGS / sizeof *SETTINGS; i++) {
        tn_tuning *tuning = tuning_for_all(SETTINGS[i]);
        desc.tuning = tuning;
        tn_plan *plan = NULL;
        assert_ok(tn_compile(demo, &desc, &plan, &last_error));
        assert_second_pass_is_drawn_as_it_is_read(plan);
        tn_tuning_destroy(tuning);
    }
}

static void (*real_draw)(GLenum, GLint, GLsizei);
static int draws_before_fault;

static void skip_one_draw(GLenum mode, GLint first, GLsizei count)
{
    if (draws_before_fault-- != 0)
        real_draw(mode, first, count);
}

/* Gives the first pass that differs, and checks that there is no other. */
static int verify_with_fault(tn_device *device, int skipped_draw)
{
    const tn_compile_desc desc = {.target = device->info.target,
                                  .inputs = (const tn_tensor *[]){&LUMA}};
    tn_verification *verification = NULL;
    draws_before_fault = skipped_draw;
    assert_ok(tn_verify(device, demo, &desc, &verification, &last_error));
    const int first = tn_verification_get_info(verification)->first_difference;
    const tn_verdict_info *verdict;
    for (int pass = 0; (verdict = tn_verification_pass(verification, pass)); pass++) {
        assert_true(verdict->compared > 0);
        assert_int_equal(verdict->wrong > 0, pass == first);
    }
    tn_verification_destroy(verification);
    return first;
}

static void verifying_names_the_pass_that_went_wrong(void **state)
{
    (void)state;
    tn_device *device = make_device();
    real_draw = device->gl.DrawArrays;
    device->gl.DrawArrays = skip_one_draw;
    assert_int_equal(verify_with_fault(device, -1), -1);
    assert_int_equal(verify_with_fault(device, 2), 2);
    tn_device_destroy(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(going_from_360p_to_720p_links_nothing),
        cmocka_unit_test(a_saved_plan_on_textures_gives_what_arrays_give),
        cmocka_unit_test(a_tiled_pass_is_drawn_as_it_is_read),
        cmocka_unit_test(verifying_names_the_pass_that_went_wrong),
    };
    host_gl_load(test_device());
    return cmocka_run_group_tests(tests, load_demo, unload_demo);
}
