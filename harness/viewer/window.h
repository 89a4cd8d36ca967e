#ifndef HARNESS_VIEWER_WINDOW_H
#define HARNESS_VIEWER_WINDOW_H

#include "viewer/source.h"

/* Shows the model at work on the source until the user closes the window. */
tn_status window_show(const tn_model *model, source *frames, const tn_encoding_desc *encoding,
                      bool desktop_gl, tn_error *error);

#endif
