/* Arrays go in through a network that changes nothing, and come back as pictures. */
#include "host_gl.h"

enum {
    MOST_PIXELS = 16
};

static subject holding(tn_type type, tn_shape shape, float *values)
{
    const subject s = open_subject(scaling_plan(type, shape, 1, 1));
    assert_ok(tn_network_write(s.network, 0, &(tn_tensor){TN_FLOAT32, shape, values}, &last_error));
    assert_ok(tn_network_run(s.network, &last_error));
    return s;
}

static GLuint blank_texture(int width, int height)
{
    static const float ZEROS[MOST_PIXELS * 4];
    return host_texture(GL_RGBA32F, width, height, ZEROS);
}

static void assert_pixels(GLuint texture, int width, int height, const float *expected)
{
    float pixels[MOST_PIXELS * 4];
    host_read_texture(texture, width, height, pixels);
    assert_near(pixels, expected, width * height * 4, 1e-5);
}

/* Into a new texture that ends where the viewport does. */
static void assert_draws(subject s, tn_texture_output_desc desc, const float *expected)
{
    const int width = desc.viewport.x + desc.viewport.width;
    const int height = desc.viewport.y + desc.viewport.height;
    desc.texture = blank_texture(width, height);
    assert_ok(tn_network_draw_output(s.network, 0, &desc, &last_error));
    assert_pixels(desc.texture, width, height, expected);
}

#define GREY(value) value, value, value, 1
#define BLANK 0, 0, 0, 0

static void channels_come_out_in_either_order_and_layout(void **state)
{
    (void)state;
    subject s = holding(TN_FLOAT32, SHAPE(1, 3, 1, 2), (float[]){1, 2, 3, 4, 5, 6});
    tn_texture_output_desc desc = {.viewport = {0, 0, 2, 1}, .encoding.axes = TN_AXES_CHW};
    assert_draws(s, desc, (float[]){1, 3, 5, 1, 2, 4, 6, 1});
    desc.encoding = (tn_encoding_desc){TN_AXES_CHW, true, .mean = {1, 2, 3}, .scale = {2, 4, -1}};
    assert_draws(s, desc, (float[]){-2, 2.75f, 1.5f, 1, -3, 3, 2, 1});
    desc.one_channel = true;
    desc.channel = 1;
    assert_draws(s, desc, (float[]){GREY(2.75f), GREY(3)});
    close_subject(s);

    s = holding(TN_UINT8, SHAPE(1, 1, 4), (float[]){255, 51, 0, 102});
    desc = (tn_texture_output_desc){.viewport = {0, 0, 1, 1}, .encoding.axes = TN_AXES_HWC};
    assert_draws(s, desc, (float[]){1, .2f, 0, .4f});
    close_subject(s);
}

static void the_picture_is_cropped_flipped_and_resized_into_its_viewport(void **state)
{
    (void)state;
    const subject s = holding(TN_FLOAT32, SHAPE(2, 3), (float[]){4, 8, 1, 20, 40, 2});
    assert_draws(s, (tn_texture_output_desc){.viewport = {1, 1, 1, 2}, .crop = {2, 0, 1, 2}},
                 (float[]){BLANK, BLANK, BLANK, GREY(1), BLANK, GREY(2)});
    assert_draws(
        s,
        (tn_texture_output_desc){.viewport = {0, 0, 4, 2}, .bottom_up = true, .crop = {0, 0, 2, 2}},
        (float[]){GREY(20), GREY(25), GREY(35), GREY(40), GREY(4), GREY(5), GREY(7), GREY(8)});
    close_subject(s);
}

static void luma_takes_its_colour_from_an_image(void **state)
{
    (void)state;
    /* The lumas of these are 0.5925 and 0.114. */
    const float colors[] = {1, .5f, 0, .5f, 0, 0, 1, 1};
    const tn_image_desc image = {
        .textures = {host_texture(GL_RGBA32F, 1, 2, colors)}, .width = 1, .height = 2};
    const subject s = holding(TN_FLOAT32, SHAPE(2, 2), (float[]){.5925f, .6925f, .114f, .314f});
    tn_texture_output_desc desc = {.viewport = {0, 0, 2, 2}, .bottom_up = true, .color = &image};
    assert_draws(s, desc,
                 (float[]){0, 0, 1, 1, .2f, .2f, 1.2f, 1, 1, .5f, 0, .5f, 1.1f, .6f, .1f, .5f});
    desc.texture = image.textures[0];
    assert_status(tn_network_draw_output(s.network, 0, &desc, &last_error), TN_ERROR_USAGE,
                  "read while drawn to");
    close_subject(s);
}

static void a_framebuffer_is_drawn_to_and_a_broken_one_refused(void **state)
{
    (void)state;
    const subject s = holding(TN_FLOAT32, SHAPE(1, 1), (float[]){7});
    const GLuint texture = blank_texture(1, 1);
    tn_texture_output_desc desc = {.viewport = {0, 0, 1, 1}};
    host_gl.GenFramebuffers(1, &desc.framebuffer);
    assert_status(tn_network_draw_output(s.network, 0, &desc, &last_error), TN_ERROR_USAGE,
                  "framebuffer cannot be drawn to");
    host_gl.BindFramebuffer(GL_FRAMEBUFFER, desc.framebuffer);
    host_gl.FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    assert_ok(tn_network_draw_output(s.network, 0, &desc, &last_error));
    assert_pixels(texture, 1, 1, (float[]){GREY(7)});
    desc.channel = 1;
    assert_status(tn_network_draw_output(s.network, 0, &desc, &last_error), TN_ERROR_USAGE,
                  "no channel 1");
    desc.viewport.width = 0;
    assert_status(tn_network_draw_output(s.network, 0, &desc, &last_error), TN_ERROR_USAGE,
                  "empty");
    close_subject(s);
}

static void a_pass_is_drawn_as_a_grid_of_channels(void **state)
{
    (void)state;
    const subject s = open_subject(mixing_plan());
    const tn_texture_output_desc desc = {blank_texture(4, 2), .viewport = {0, 0, 4, 2},
                                         .channel = 5};
    assert_ok(write_mixing_input(s.network, 1, &last_error));
    assert_ok(tn_network_run_passes(s.network, 0, 1, &last_error));
    assert_ok(tn_network_draw_pass(s.network, 0, &desc, &last_error));
#define CHANNEL(index) GREY(mixing_input(1, index)), GREY(mixing_input(1, 8 + (index)))
    assert_pixels(desc.texture, 4, 2, (float[]){CHANNEL(5), CHANNEL(6), CHANNEL(7), BLANK, BLANK});
    assert_status(tn_network_draw_pass(s.network, 1, &desc, &last_error), TN_ERROR_USAGE,
                  "not the last");
    close_subject(s);
}

/* Its first pass gives element i the byte i, or the half float (i - 3) / 16. */
static tn_plan *packed_plan(int slices)
{
#define PACKING(words)                                                                             \
    "#version 300 es\nprecision highp float;\nprecision highp int;\nout uvec4 words;\n"            \
    "#define HALVES(i) packHalf2x16((vec2(first[i]) + vec2(-3, 1)) / 16.0)\n"                      \
    "void main() {\n"                                                                              \
    "    uvec4 first = uvec4(0, 1, 2, 3) + 8u * uint(gl_FragCoord.x);\n"                           \
    "    words = " words ";\n"                                                                     \
    "}\n"
    tn_plan *plan = mixing_plan();
    tn_stored_tensor *result = &plan->passes[0].result;
    plan->programs[0].source = slices == TN_BYTE_SLICES
                                   ? PACKING("first | (first + 4u) << 8")
                                   : PACKING("uvec4(HALVES(0), HALVES(1), HALVES(2), HALVES(3))");
    plan->draws[0].layers = 1;
    plan->textures[result->texture].format = TN_RGBA32UI;
    result->layout.packed = true;
    result->layout.tile_slices = slices;
    result->layout.lowest = -3;
    result->layout.scale = 0.0625f;
    return plan;
}

static void assert_packed_pass_is_drawn(int slices)
{
    const subject s = open_subject(packed_plan(slices));
    const tn_texture_output_desc desc = {blank_texture(4, 2), .viewport = {0, 0, 4, 2},
                                         .channel = 5};
    assert_ok(write_mixing_input(s.network, 1, &last_error));
    assert_ok(tn_network_run_passes(s.network, 0, 1, &last_error));
    assert_ok(tn_network_draw_pass(s.network, 0, &desc, &last_error));
#define STEPS(index) GREY(((index)-3) / 16.0f), GREY(((index) + 5) / 16.0f)
    assert_pixels(desc.texture, 4, 2, (float[]){STEPS(5), STEPS(6), STEPS(7), BLANK, BLANK});
    close_subject(s);
}

static void a_packed_pass_is_drawn_as_its_values(void **state)
{
    (void)state;
    assert_packed_pass_is_drawn(TN_BYTE_SLICES);
    assert_packed_pass_is_drawn(TN_HALF_SLICES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channels_come_out_in_either_order_and_layout),
        cmocka_unit_test(the_picture_is_cropped_flipped_and_resized_into_its_viewport),
        cmocka_unit_test(luma_takes_its_colour_from_an_image),
        cmocka_unit_test(a_framebuffer_is_drawn_to_and_a_broken_one_refused),
        cmocka_unit_test(a_pass_is_drawn_as_a_grid_of_channels),
        cmocka_unit_test(a_packed_pass_is_drawn_as_its_values),
    };
    host_gl_load(test_device());
    return cmocka_run_group_tests(tests, NULL, NULL);
}
