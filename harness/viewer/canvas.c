#ifndef __clang_analyzer__
#define GLAD_GL_IMPLEMENTATION
#endif
#include "viewer/canvas.h"

#include "viewer_shaders.h"

#include <stb_easy_font.h>
#include <stdio.h>

/* As stb_easy_font writes one. Only the first and third corners are used. */
typedef struct quad {
    struct {
        float x, y, z;
        unsigned char color[4];
    } corners[4];
} quad;

enum {
    MOST_QUADS = 1 << 15
};

GladGLContext gl;
static GLuint program;
static int window_width, window_height;
static quad quads[MOST_QUADS];
static int quad_count;

static void attach_shader(GLenum stage, const char *source, bool desktop)
{
    const char *parts[] = {desktop ? "#version 330 core\n" : "#version 300 es\n", source};
    const GLuint shader = gl.CreateShader(stage);
    gl.ShaderSource(shader, 2, parts, NULL);
    gl.CompileShader(shader);
    gl.AttachShader(program, shader);
    gl.DeleteShader(shader);
}

static void set_attribute(GLuint index, GLint count, GLenum type, size_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes the offset as a pointer */
    gl.VertexAttribPointer(index, count, type, GL_TRUE, sizeof(quad), (const void *)offset);
    gl.VertexAttribDivisor(index, 1);
    gl.EnableVertexAttribArray(index);
}

/* All this stays bound, since texelnet leaves the state as it finds it. */
void canvas_create(const tn_device_desc *loader, bool desktop)
{
    (desktop ? gladLoadGLContext : gladLoadGLES2Context)(&gl, loader->get_proc);
    program = gl.CreateProgram();
    attach_shader(GL_VERTEX_SHADER, tn_file_canvas_vertex_glsl, desktop);
    attach_shader(GL_FRAGMENT_SHADER, tn_file_canvas_fragment_glsl, desktop);
    gl.LinkProgram(program);
    gl.UseProgram(program);
    gl.Uniform1iv(gl.GetUniformLocation(program, "planes"), 3, (GLint[]){0, 1, 2});
    GLuint vertex_array = 0, buffer = 0;
    gl.GenVertexArrays(1, &vertex_array);
    gl.BindVertexArray(vertex_array);
    gl.GenBuffers(1, &buffer);
    gl.BindBuffer(GL_ARRAY_BUFFER, buffer);
    set_attribute(0, 2, GL_FLOAT, offsetof(quad, corners[0].x));
    set_attribute(1, 2, GL_FLOAT, offsetof(quad, corners[2].x));
    set_attribute(2, 4, GL_UNSIGNED_BYTE, offsetof(quad, corners[0].color));
}

#define COLOR_BYTES(color)                                                                         \
    {                                                                                              \
        (color) >> 16 & 255, (color) >> 8 & 255, (color) % 256, 255                                \
    }

void canvas_clear(int width, int height, uint32_t color)
{
    const float bytes[] = COLOR_BYTES(color);
    window_width = width;
    window_height = height;
    gl.Viewport(0, 0, width, height);
    gl.ClearColor(bytes[0] / 255, bytes[1] / 255, bytes[2] / 255, 1);
    gl.Clear(GL_COLOR_BUFFER_BIT);
}

static quad make_quad(tn_rect box, uint32_t color)
{
    return (quad){{[0] = {(float)box.x, (float)box.y, 0, COLOR_BYTES(color)},
                   [2] = {.x = (float)(box.x + box.width), .y = (float)(box.y + box.height)}}};
}

void canvas_box(tn_rect box, uint32_t color)
{
    if (quad_count < MOST_QUADS)
        quads[quad_count++] = make_quad(box, color);
}

void canvas_text(int x, int y, uint32_t color, const char *format, ...)
{
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?'; /* the font has no other characters */
    unsigned char bytes[] = COLOR_BYTES(color);
    quad_count += stb_easy_font_print((float)x, (float)y, text, bytes, quads + quad_count,
                                      (int)sizeof(quad) * (MOST_QUADS - quad_count));
}

static void draw_quads(const quad *list, int count, int format)
{
    gl.Uniform1i(gl.GetUniformLocation(program, "format"), format);
    gl.Uniform2f(gl.GetUniformLocation(program, "window"), (float)window_width,
                 (float)window_height);
    gl.BufferData(GL_ARRAY_BUFFER, (GLsizeiptr)sizeof(quad) * count, list, GL_STREAM_DRAW);
    gl.DrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, count);
}

void canvas_picture(const tn_image_desc *picture, tn_rect box, int right)
{
    for (int plane = 0; plane < 3; plane++) {
        gl.ActiveTexture(GL_TEXTURE0 + plane);
        gl.BindTexture(GL_TEXTURE_2D, picture->textures[plane]);
    }
    gl.Uniform1i(gl.GetUniformLocation(program, "bt709"), picture->matrix == TN_BT709);
    gl.Uniform1i(gl.GetUniformLocation(program, "limited_range"), picture->limited_range);
    const quad whole = make_quad(box, 0);
    gl.Enable(GL_SCISSOR_TEST);
    gl.Scissor(0, 0, right, window_height);
    draw_quads(&whole, 1, (int)picture->format);
    gl.Disable(GL_SCISSOR_TEST);
}

void canvas_flush(void)
{
    draw_quads(quads, quad_count, -1);
    quad_count = 0;
}
