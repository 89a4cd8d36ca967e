/* Builds the source of one stage's fragment shader.
 *
 * C writes what depends on the layer: constants, unrolling macros, accessors and the epilogue. The
 * kernel itself follows from a file in shaders/, whose first comment lists what it needs from C.
 * Sizes reach it as uniforms, so layers that differ only in size get the same source, and share a
 * program. */
#ifndef TN_GLSL_SHADER_H
#define TN_GLSL_SHADER_H

#include "glsl/operators.h"
#include "schedule/schedule.h"
#include "support/text.h"

/* What a uniform holds: the same in every draw of the stage, or something about the draw. */
typedef enum tn_uniform_meaning {
    TN_UNIFORM_GIVEN,
    TN_UNIFORM_FIRST_RUN, /* its place along x, y, z and the input's slices */
    TN_UNIFORM_FIRST_RUN_NUMBER,
    TN_UNIFORM_RUN_COUNT,
    TN_UNIFORM_IS_FIRST,
    TN_UNIFORM_IS_LAST,
} tn_uniform_meaning;

typedef struct tn_shader_uniform {
    tn_uniform declared;
    tn_uniform_meaning meaning;
    tn_dim values[4]; /* if given */
} tn_shader_uniform;

/* A constant, macro or helper function, which is only printed if something after it names it. */
typedef struct tn_definition {
    const char *name, *text;
} tn_definition;

typedef struct tn_shader {
    tn_job *job;
    const tn_target *target;
    const tn_stage *stage;
    tn_definition *definitions;
    int definition_count;
    tn_text declarations;
    tn_operator_set operators;
    tn_text code;
    tn_text cursor_starts, cursor_steps; /* statements, for the reads that have cursors */

    const char *samplers[TN_MAX_SAMPLERS];
    tn_buffer *buffers[TN_MAX_SAMPLERS];
    tn_shader_uniform *uniforms;
    int sampler_count, uniform_count;

    /* Those in its addresses that could be uniforms, and for each whether it is to be one. With
     * NULL none is. See glsl/numbers.h. */
    int *numbers;
    int number_count;
    const bool *as_uniforms;

    const char *source; /* once it is finished */
} tn_shader;

/* Declares TILE_PIXELS, TILE_SLICES, EACH_PIXEL, EACH_SLICE, and locate(), which sets the variables
 * of tn_tile_variable from the number of a tile. */
tn_shader *tn_shader_begin(tn_job *job, const tn_target *target, const tn_stage *stage);

/* Declares the render targets, and puts the source together. */
void tn_shader_finish(tn_shader *shader);

void tn_shader_constant(tn_shader *shader, const char *name, int value);
void tn_shader_flag(tn_shader *shader, const char *name, bool value);

/* Defines macro(body), which repeats its body with `counter` a constant from 0 to count - 1. Left
 * to the driver, a loop may stay a loop, and its arrays then fall out of the registers. ANGLE
 * expands no macro beyond 10,000 tokens, so `count` must not grow with the model. */
void tn_shader_unroll(tn_shader *shader, const char *macro, const char *counter, int count);

/* Each declares a uniform. */
void tn_shader_ints(tn_shader *shader, const char *name, const tn_dim *values, int count);
void tn_shader_int(tn_shader *shader, const char *name, tn_dim value);
void tn_shader_float(tn_shader *shader, const char *name, tn_dim value);
void tn_shader_per_draw(tn_shader *shader, const char *name, tn_uniform_meaning meaning);

/* A float as GLSL: a literal if layers are likely to share it, else a uniform of this name. */
const char *tn_shader_number(tn_shader *shader, const char *name, tn_dim value);

/* An int as GLSL: a literal if it is fixed, else a uniform. */
const char *tn_shader_size(tn_shader *shader, tn_dim value);

/* Binds a buffer, under this name unless it has one. Gives the name, to which _row_bits and
 * _strides are added for its uniforms. */
const char *tn_shader_bind(tn_shader *shader, const char *name, tn_buffer *buffer);

/* Whether the name of this bound buffer, with _is_paired added, is 1 or 0. Then the readers of
 * pairs and of single slices share their programs. */
bool tn_shader_asks_if_paired(const tn_shader *shader, const tn_buffer *buffer);

/* Whether the name of this bound buffer, with _texel_size added, holds 1 / its texture's size. */
bool tn_shader_holds_texel_size(const tn_shader *shader, const tn_buffer *buffer);

/* The stride, as GLSL, of the i-th of the `count` strided axes of a bound buffer. */
const char *tn_shader_stride(tn_shader *shader, const char *name, int i, int count);

/* Leaves out the comment that says what the file needs. */
void tn_shader_include(tn_shader *shader, const char *file);

/* Includes a kernel that defines `void compute_tile()`, and the main() that calls it. */
void tn_shader_include_tile_kernel(tn_shader *shader, const char *file);

/* Defines a macro for the fragment's tile along an axis, which may be TN_NO_AXIS. */
void tn_shader_define_coordinate(tn_shader *shader, const char *name, int axis);

#endif
