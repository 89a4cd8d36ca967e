/* Keeps the driver's binaries of linked programs in the host's storage, for later starts. Nothing
 * here can fail: whatever goes wrong, the program is linked from its source. */
#ifndef TN_RENDER_BINARIES_H
#define TN_RENDER_BINARIES_H

#include "render/gl.h"

/* True if `program`, which is new, is now linked from a stored binary of `source`. */
bool tn_binary_load(tn_device *device, GLuint program, const char *source);

/* True if linked programs should be stored. They must then be linked as retrievable. */
bool tn_binary_is_wanted(const tn_device *device);
void tn_binary_store(tn_device *device, GLuint program, const char *source);

#endif
