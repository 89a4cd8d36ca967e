/* What the renderer lacks to stand alone: a loader of GL functions, and a way to its one plan. */
#include "emit/standalone/model.h"

#include "emit/standalone/sizing.h"
#include "plan/error.h"
#include "render/gl.h"

#include <stdlib.h>
#include <string.h>

/* The emitter defines these after this file. The saved plan is in pieces, since C promises no
 * longer string. */
#define TN_PIECE_BYTES 4000
extern const char tn_saved_plan[][TN_PIECE_BYTES + 1];
extern const size_t tn_saved_plan_bytes;
extern const tn_sizing tn_plan_sizing;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a type */
#define TN_GL_FIND(result, name, parameters)                                                       \
    gl->name = (result(TN_GL_CALL *) parameters)get_proc(user, "gl" #name);
#define TN_GL_FIND_OPTIONAL(result, name, parameters, desktop_suffix, es_suffix)                   \
    gl->name = (result(TN_GL_CALL *) parameters)get_proc(                                          \
        user, (const char *[]){"gl" #name #es_suffix, "gl" #name #desktop_suffix}[desktop]);
/* NOLINTEND(bugprone-macro-parentheses) */

void tn_gl_load(tn_gl *gl, tn_proc (*get_proc)(void *user, const char *name), void *user,
                bool desktop)
{
    TN_GL_FUNCTIONS(TN_GL_FIND)
    TN_GL_OPTIONAL_FUNCTIONS(TN_GL_FIND_OPTIONAL)
}

int tn_size_step(void)
{
    return tn_plan_sizing.step;
}

tn_status tn_load(int width, int height, tn_plan **plan, tn_error *error)
{
    *plan = NULL;
    if (!tn_size_step() && (width || height))
        return tn_error_set(error, TN_ERROR_USAGE, "the model was emitted for one size");
    char *saved = malloc(tn_saved_plan_bytes + TN_PIECE_BYTES);
    if (!saved)
        return tn_out_of_memory(error);
    for (size_t at = 0; at < tn_saved_plan_bytes; at += TN_PIECE_BYTES)
        memcpy(saved + at, tn_saved_plan[at / TN_PIECE_BYTES], TN_PIECE_BYTES);
    tn_status status = tn_plan_load(saved, tn_saved_plan_bytes, plan, error);
    free(saved);
    if (status == TN_OK && tn_size_step())
        status = tn_plan_resize(*plan, &tn_plan_sizing, width, height, error);
    if (status != TN_OK) {
        tn_plan_destroy(*plan);
        *plan = NULL;
    }
    return status;
}
