/* The rules of a draw, for strict_gl.c. They ask the driver for the state, so it may have been set
 * through any table. */
#ifndef TESTS_SUPPORT_DRAW_RULES_H
#define TESTS_SUPPORT_DRAW_RULES_H

#include <glad/gl.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct draw_rules {
    GladGLContext gl;
    int samplers, uniform_vectors, draw_buffers;
    bool float_targets, float_blend;
    GLenum *formats; /* of array textures, by name; 0 without storage */
    GLuint format_count;
} draw_rules;

/* NULL if a draw may be issued now. */
const char *broken_draw_rule(const draw_rules *rules);

/* The multiply-adds in the loops of a draw issued now, going by its area, source and uniforms
 * rather than by what the compiler says. */
uint64_t products_of_draw(const GladGLContext *gl);

GLint get_integer(const GladGLContext *gl, GLenum name);

#endif
