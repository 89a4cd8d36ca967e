#ifndef TN_GLSL_STAGE_H
#define TN_GLSL_STAGE_H

#include "glsl/shader.h"

/* The finished shader of one stage of the schedule. `as_uniforms` is as in tn_shader. */
const tn_shader *tn_print_stage(const tn_schedule *schedule, const tn_stage *stage,
                                const bool *as_uniforms);

#endif
