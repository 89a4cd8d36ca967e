/* Lets stages share a program although the numbers in their addresses differ.
 *
 * Views put literals into an accessor: the windows across a picture, or where a slice starts. A
 * transformer that works at several scales has the same views at each, with other numbers. Where
 * shaders differ in nothing else, just those numbers become uniforms. All other shaders keep their
 * literals, which a compiler can fold. */
#ifndef TN_GLSL_NUMBERS_H
#define TN_GLSL_NUMBERS_H

#include "glsl/shader.h"

/* Gives the shader of each stage. */
const tn_shader **tn_print_stages(const tn_schedule *schedule);

#endif
