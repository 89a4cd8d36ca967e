#include "support/draw_rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

GLint get_integer(const GladGLContext *gl, GLenum name)
{
    GLint value = 0;
    gl->GetIntegerv(name, &value);
    return value;
}

static GLenum format_of(const draw_rules *rules, GLuint texture)
{
    return texture < rules->format_count ? rules->formats[texture] : 0;
}

static GLuint attached_texture(const GladGLContext *gl, int attachment)
{
    GLint type = GL_NONE, name = 0;
    if (!get_integer(gl, GL_DRAW_FRAMEBUFFER_BINDING))
        return 0;
    gl->GetFramebufferAttachmentParameteriv(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0 + attachment,
                                            GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &type);
    if (type == GL_TEXTURE)
        gl->GetFramebufferAttachmentParameteriv(GL_DRAW_FRAMEBUFFER,
                                                GL_COLOR_ATTACHMENT0 + attachment,
                                                GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME, &name);
    return (GLuint)name;
}

static GLint filter_in_use(const GladGLContext *gl, GLenum target, GLenum which)
{
    const GLuint sampler = get_integer(gl, GL_SAMPLER_BINDING);
    GLint filter = 0;
    if (sampler)
        gl->GetSamplerParameteriv(sampler, which, &filter);
    else
        gl->GetTexParameteriv(target, which, &filter);
    return filter;
}

/* Of the active unit. Every texture here has one level. */
static const char *check_sampler(const draw_rules *rules, GLenum type)
{
    const GladGLContext *gl = &rules->gl;
    const bool is_array = type != GL_SAMPLER_2D;
    const GLenum target = is_array ? GL_TEXTURE_2D_ARRAY : GL_TEXTURE_2D;
    const GLuint texture =
        get_integer(gl, is_array ? GL_TEXTURE_BINDING_2D_ARRAY : GL_TEXTURE_BINDING_2D);
    const GLenum format = format_of(rules, texture);
    if (is_array && !format)
        return "a sampler has no texture, or one without storage";
    for (int i = 0; texture && i < rules->draw_buffers; i++)
        if (attached_texture(gl, i) == texture)
            return "a feedback loop: a texture is both sampled and attached";
    if (is_array && (format == GL_RGBA32UI) != (type == GL_UNSIGNED_INT_SAMPLER_2D_ARRAY))
        return "a sampler's type does not match its texture";
    const GLint smaller = filter_in_use(gl, target, GL_TEXTURE_MIN_FILTER);
    const GLint larger = filter_in_use(gl, target, GL_TEXTURE_MAG_FILTER);
    const bool filterable = !is_array || format == GL_RGBA16F;
    const bool complete = filterable ? smaller == GL_NEAREST || smaller == GL_LINEAR
                                     : smaller == GL_NEAREST && larger == GL_NEAREST;
    return complete || !texture ? NULL : "a texture is incomplete with its filters";
}

static const char *check_block(const GladGLContext *gl, GLuint program, GLuint block)
{
    GLint size = 0, binding = 0;
    GLint64 bound = 0;
    gl->GetActiveUniformBlockiv(program, block, GL_UNIFORM_BLOCK_DATA_SIZE, &size);
    gl->GetActiveUniformBlockiv(program, block, GL_UNIFORM_BLOCK_BINDING, &binding);
    gl->GetInteger64i_v(GL_UNIFORM_BUFFER_SIZE, binding, &bound);
    if (size > 16384)
        return "a uniform block is too large";
    return bound < size ? "the range bound to a uniform block is too short" : NULL;
}

static const char *check_uniforms(const draw_rules *rules, GLuint program)
{
    const GladGLContext *gl = &rules->gl;
    const GLenum active_unit = get_integer(gl, GL_ACTIVE_TEXTURE);
    const char *broken = NULL;
    GLint count = 0, vectors = 0;
    gl->GetProgramiv(program, GL_ACTIVE_UNIFORMS, &count);
    for (int i = 0; i < count && !broken; i++) {
        char name[128];
        GLint size = 0, unit = 0;
        GLenum type = 0;
        GLint block = -1;
        gl->GetActiveUniformsiv(program, 1, &(GLuint){i}, GL_UNIFORM_BLOCK_INDEX, &block);
        if (block >= 0) {
            broken = check_block(gl, program, block);
            continue;
        }
        gl->GetActiveUniform(program, i, sizeof name, NULL, &size, &type, name);
        if (type != GL_SAMPLER_2D && type != GL_SAMPLER_2D_ARRAY &&
            type != GL_UNSIGNED_INT_SAMPLER_2D_ARRAY) {
            vectors += size; /* as if the driver packed nothing */
            continue;
        }
        gl->GetUniformiv(program, gl->GetUniformLocation(program, name), &unit);
        gl->ActiveTexture(GL_TEXTURE0 + unit);
        broken = unit < rules->samplers ? check_sampler(rules, type) : "too many samplers";
    }
    gl->ActiveTexture(active_unit);
    return vectors > rules->uniform_vectors ? "too many uniforms" : broken;
}

typedef enum output_kind {
    NO_OUTPUT,
    FLOAT_OUTPUT,
    INTEGER_OUTPUT,
    UNKNOWN_OUTPUT /* of a program that came as a binary */
} output_kind;

static output_kind declared_output(const GladGLContext *gl, GLuint program, const char *source,
                                   int location)
{
    for (const char *at = source; (at = strstr(at, "out ")); at++) {
        char type[8], name[64], element[80];
        if (sscanf(at, "out %7s %63[a-z_]", type, name) != 2)
            continue;
        snprintf(element, sizeof element, "%s[%d]", name, location);
        if (gl->GetFragDataLocation(program, name) == location ||
            gl->GetFragDataLocation(program, element) == location)
            return type[0] == 'u' ? INTEGER_OUTPUT : FLOAT_OUTPUT;
    }
    return NO_OUTPUT;
}

/* To be freed; NULL if the program came as a binary. */
static char *fragment_source(const GladGLContext *gl, GLuint program)
{
    GLuint shaders[2];
    GLsizei count = 0;
    gl->GetAttachedShaders(program, 2, &count, shaders);
    for (int i = 0; i < count; i++) {
        GLint stage = 0, length = 0;
        gl->GetShaderiv(shaders[i], GL_SHADER_TYPE, &stage);
        if (stage != GL_FRAGMENT_SHADER)
            continue;
        gl->GetShaderiv(shaders[i], GL_SHADER_SOURCE_LENGTH, &length);
        char *source = calloc(length + 1, 1);
        gl->GetShaderSource(shaders[i], length, NULL, source);
        return source;
    }
    return NULL;
}

/* ES 3.0 cannot list a program's outputs, so their names come from its source. */
static output_kind output_at(const GladGLContext *gl, GLuint program, int location)
{
    char *source = fragment_source(gl, program);
    const output_kind found =
        source ? declared_output(gl, program, source, location) : UNKNOWN_OUTPUT;
    free(source);
    return found;
}

static const char *check_targets(const draw_rules *rules, GLuint program)
{
    const GladGLContext *gl = &rules->gl;
    for (int i = 0; i < get_integer(gl, GL_MAX_DRAW_BUFFERS); i++) {
        if (get_integer(gl, GL_DRAW_BUFFER0 + i) == GL_NONE)
            continue;
        const GLenum format = format_of(rules, attached_texture(gl, i));
        const output_kind output = output_at(gl, program, i);
        if (i >= rules->draw_buffers)
            return "too many draw buffers";
        if (output == NO_OUTPUT)
            return "a draw buffer has no output";
        if (output == (format == GL_RGBA32UI ? FLOAT_OUTPUT : INTEGER_OUTPUT))
            return "an output's type does not match its draw buffer";
        if (format == GL_RGBA32F && !rules->float_targets)
            return "32-bit floats are not renderable";
        if (gl->IsEnabled(GL_BLEND) &&
            (format == GL_RGBA32UI || (format == GL_RGBA32F && !rules->float_blend)))
            return "a 32-bit target cannot be blended";
    }
    return NULL;
}

const char *broken_draw_rule(const draw_rules *rules)
{
    const GLuint program = get_integer(&rules->gl, GL_CURRENT_PROGRAM);
    if (!program)
        return "no program is in use";
    const char *broken = check_uniforms(rules, program);
    return broken ? broken : check_targets(rules, program);
}

/* The product of its components; 1 if the program has no such uniform. */
static uint64_t loop_count(const GladGLContext *gl, GLuint program, const char *name)
{
    const GLint location = gl->GetUniformLocation(program, name);
    GLint counts[4] = {1, 1, 1, 1};
    if (location >= 0)
        gl->GetUniformiv(program, location, counts);
    return (uint64_t)counts[0] * counts[1] * counts[2] * counts[3];
}

/* 1 if the source has no such constant. */
static uint64_t constant(const char *source, const char *name)
{
    char declaration[64];
    const int length = snprintf(declaration, sizeof declaration, "const int %s = ", name);
    const char *found = source ? strstr(source, declaration) : NULL;
    return found ? strtoull(found + length, NULL, 10) : 1;
}

uint64_t products_of_draw(const GladGLContext *gl)
{
    const GLuint program = get_integer(gl, GL_CURRENT_PROGRAM);
    const bool is_split = gl->GetUniformLocation(program, "run_count") >= 0;
    const uint64_t iterations = loop_count(gl, program, is_split ? "run_count" : "runs") *
                                loop_count(gl, program, "chunk_size") *
                                loop_count(gl, program, "tap_count") *
                                loop_count(gl, program, "steps");
    char *source = fragment_source(gl, program);
    const uint64_t each =
        4 * constant(source, "LAYERS") * constant(source, "TAPS") * constant(source, "LANES");
    free(source);
    GLint area[4];
    gl->GetIntegerv(gl->IsEnabled(GL_SCISSOR_TEST) ? GL_SCISSOR_BOX : GL_VIEWPORT, area);
    return iterations * each * area[2] * area[3];
}
