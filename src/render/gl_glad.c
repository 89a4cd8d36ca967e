/* Fills the table through glad, whose functions are kept private to this file so that they cannot
 * clash with a host's own copy. */
#define GLAD_API_CALL static inline
#define GLAD_GL_IMPLEMENTATION
#include "render/gl.h"

#define COPY(result, name, parameters) gl->name = glad.name;
#define COPY_OPTIONAL(result, name, parameters, desktop_suffix, es_suffix)                         \
    gl->name = desktop ? glad.name##desktop_suffix : glad.name##es_suffix;

void tn_gl_load(tn_gl *gl, tn_proc (*get_proc)(void *user, const char *name), void *user,
                bool desktop)
{
    GladGLContext glad = {0};
    if (desktop)
        gladLoadGLContextUserPtr(&glad, get_proc, user);
    else
        gladLoadGLES2ContextUserPtr(&glad, get_proc, user);
    TN_GL_FUNCTIONS(COPY)
    TN_GL_OPTIONAL_FUNCTIONS(COPY_OPTIONAL) /* NOLINT(bugprone-branch-clone): some are alike */
}
