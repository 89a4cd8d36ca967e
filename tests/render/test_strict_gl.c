/* The checking table notices each fault that it is there for. Run with the minimum's limits too. */
#include "fixture.h"
#include "render/network.h"
#include "support/strict_gl.h"

#include <math.h>
#include <string.h>

/* The draws of mixing_plan. */
enum {
    INTO_TWO_LAYERS,
    FIRST_PART,
    BLENDED_PART,
    FLATTENING
};

static subject open_mixing(void)
{
    tn_plan *plan = mixing_plan();
    plan->draws[BLENDED_PART].blend = false;
    const subject s = open_subject(plan);
    assert_ok(write_mixing_input(s.network, 1, &last_error));
    assert_ok(tn_network_run(s.network, &last_error));
    strict_gl.broken_rule = "";
    return s;
}

static void assert_breaks(subject s, const char *words)
{
    assert_status(tn_network_run(s.network, &last_error), TN_ERROR_DEVICE, "0x0502");
    assert_non_null(strstr(strict_gl.broken_rule, words));
    close_subject(s);
}

static void a_feedback_loop(void **state)
{
    (void)state;
    const subject s = open_mixing();
    tn_draw *draw = &s.plan->draws[FLATTENING];
    draw->textures = &draw->target;
    assert_breaks(s, "feedback");
}

static void a_draw_buffer_without_an_output(void **state)
{
    (void)state;
    const subject s = open_mixing();
    tn_draw *draw = &s.plan->draws[FLATTENING];
    draw->target = s.plan->draws[INTO_TWO_LAYERS].target;
    draw->layers = 2;
    draw->textures = &s.plan->inputs->tensor.texture;
    assert_breaks(s, "no output");
}

static void an_incomplete_texture(void **state)
{
    (void)state;
    const subject s = open_mixing();
    const tn_device *device = test_device();
    device->gl.SamplerParameteri(device->nearest_sampler, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
    assert_breaks(s, "incomplete");
    device->gl.SamplerParameteri(device->nearest_sampler, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

static void blending_without_the_extension(void **state)
{
    (void)state;
    if (tn_device_get_info(test_device())->target.float_blend)
        skip();
    const subject s = open_mixing();
    s.plan->draws[BLENDED_PART].blend = true;
    assert_breaks(s, "blended");
}

static void a_texture_beyond_the_limit(void **state)
{
    (void)state;
    tn_device *device = test_device();
    const tn_texture wide = {TN_RGBA32F, device->info.texture_size + 1, 1, 1, NULL};
    assert_ok(tn_device_enter(device, &last_error));
    const GLuint name = tn_texture_create(device, &wide);
    device->gl.DeleteTextures(1, &name);
    assert_status(tn_device_leave(device, TN_OK, &last_error), TN_ERROR_DEVICE, "0x0502");
    assert_string_equal(strict_gl.broken_rule, "a texture is too large");
}

static void what_was_never_written_is_nan(void **state)
{
    (void)state;
    tn_plan *plan = scaling_plan(TN_FLOAT32, SHAPE(8), 0, 1);
    plan->draws->height = 1;
    const subject s = open_subject(plan);
    float values[8] = {1};
    assert_ok(
        tn_network_write(s.network, 0, &(tn_tensor){TN_FLOAT32, SHAPE(8), values}, &last_error));
    assert_ok(tn_network_run(s.network, &last_error));
    assert_ok(tn_network_read(s.network, 0, values, sizeof values, &last_error));
    assert_true(values[0] == 1 && isnan(values[4]));
    close_subject(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_feedback_loop),
        cmocka_unit_test(a_draw_buffer_without_an_output),
        cmocka_unit_test(an_incomplete_texture),
        cmocka_unit_test(blending_without_the_extension),
        cmocka_unit_test(a_texture_beyond_the_limit),
        cmocka_unit_test(what_was_never_written_is_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
