/* A GL context without a window, through EGL. Link the target tn_headless. */
#ifndef HARNESS_CONTEXT_HEADLESS_H
#define HARNESS_CONTEXT_HEADLESS_H

#include "texelnet/renderer.h"

typedef struct headless headless;

typedef enum headless_api {
    HEADLESS_GLES, /* OpenGL ES 3.0 or later */
    HEADLESS_GL,   /* OpenGL 3.3 core or later */
} headless_api;

#define HEADLESS_ANY_DEVICE (-1)

/* At least 1: where EGL lists no devices, its default display counts as one. Hardware comes first.
 * To learn a device's name and limits, make a context and a tn_device on it. */
int headless_device_count(void);

/* Makes a context and makes it current on this thread. HEADLESS_ANY_DEVICE takes the first device
 * that works. An index out of range is TN_ERROR_USAGE; any other failure is TN_ERROR_DEVICE. */
tn_status headless_create(int device, headless_api api, headless **context, tn_error *error);
void headless_destroy(headless *context);

/* For a thread that has several contexts. */
bool headless_make_current(headless *context);

/* For tn_device_desc.get_proc. */
tn_proc headless_get_proc(const char *name);

#endif
