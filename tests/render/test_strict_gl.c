/* The checking table notices each fault that it is there for. Run with the minimum's limits too. */
#include "fixture.h"
#include "render/network.h"
#include "support/shader_rules.h"
#include "support/strict_gl.h"

#include <math.h>
#include <stdio.h>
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
    const tn_texture wide = {TN_RGBA32F, device->info.texture_size + 1, 1, 1, NULL, NULL};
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

static void assert_shader_breaks(const char *source, const char *words)
{
    const char *broken = broken_shader_rule(source);
    assert_non_null(broken);
    assert_non_null(strstr(broken, words));
}

static void shaders_that_some_drivers_fail_on(void **state)
{
    (void)state;
    assert_shader_breaks("void main() { if (outside) return; }", "unwritten");
    assert_shader_breaks("void main() { if (result_end < 0) discard; }", "unwritten");
    assert_shader_breaks("void main() { compute_result(); if (outside) discard; }", "unwritten");
    assert_shader_breaks("#version 330 core\nprecision highp sampler2DArray;", "precision");
    assert_shader_breaks("#version 330 core\nuniform highp usampler2DArray t;", "precision");
    assert_null(broken_shader_rule("#version 300 es\nprecision highp sampler2DArray;"));
#define TENFOLD "#define TEN(b) b b b b b b b b b b\n#define PAIR(a, b) a b\n"
    assert_null(broken_shader_rule(TENFOLD "TEN(TEN(TEN(PAIR(f(1.5, y), += 1e3 * 2))))"));
    assert_shader_breaks(TENFOLD "TEN(TEN(TEN(PAIR(f(1.5, y), += 1e3 * 2;))))", "macro");
}

/* What mix() gives when told to take the 1, and not the infinity beside it. */
static float chosen_by_mix(bool blends)
{
    char source[512];
    snprintf(source, sizeof source,
             "#version 300 es\n// %d, or the device would reuse the program\n"
             "precision highp float;\nuniform float factor;\nout vec4 result;\n"
             "void main() { result = vec4(mix(factor, 1.0, factor > 0.0)); }\n",
             blends);
    tn_plan *plan = scaling_plan(TN_FLOAT32, SHAPE(1), 0, INFINITY);
    plan->programs->source = source;
    strict_gl.blends_mix = blends;
    const subject s = open_subject(plan);
    strict_gl.blends_mix = false;
    float value = 0;
    assert_ok(
        tn_network_write(s.network, 0, &(tn_tensor){TN_FLOAT32, SHAPE(1), &value}, &last_error));
    assert_ok(tn_network_run(s.network, &last_error));
    assert_ok(tn_network_read(s.network, 0, &value, sizeof value, &last_error));
    close_subject(s);
    return value;
}

static void a_boolean_mix_can_be_made_a_blend(void **state)
{
    (void)state;
    assert_true(chosen_by_mix(false) == 1);
    assert_true(isnan(chosen_by_mix(true)));
}

static void too_much_work_between_flushes(void **state)
{
    (void)state;
    const subject s = open_mixing();
    strict_gl.watchdog = 16; /* each draw is within it */
    assert_breaks(s, "too much work");
    strict_gl.watchdog = 0;
}

static void a_timer_query_without_a_framebuffer(void **state)
{
    (void)state;
    tn_device *device = test_device();
    GLuint empty = 0;
    assert_ok(tn_device_enter(device, &last_error));
    device->gl.GenFramebuffers(1, &empty);
    device->gl.BindFramebuffer(GL_FRAMEBUFFER, empty);
    device->gl.BeginQuery(TN_GL_TIME_ELAPSED, 1);
    device->gl.DeleteFramebuffers(1, &empty);
    assert_status(tn_device_leave(device, TN_OK, &last_error), TN_ERROR_DEVICE, "0x0502");
    assert_non_null(strstr(strict_gl.broken_rule, "complete framebuffer"));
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
        cmocka_unit_test(shaders_that_some_drivers_fail_on),
        cmocka_unit_test(a_boolean_mix_can_be_made_a_blend),
        cmocka_unit_test(too_much_work_between_flushes),
        cmocka_unit_test(a_timer_query_without_a_framebuffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
