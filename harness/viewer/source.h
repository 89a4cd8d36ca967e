/* What the viewer shows: one picture, or raw frames from a file or pipe. */
#ifndef HARNESS_VIEWER_SOURCE_H
#define HARNESS_VIEWER_SOURCE_H

#include "texelnet.h"

typedef struct source {
    tn_image_desc image; /* its textures hold the latest frame */
    int file;            /* -1 once there is no more to read */
    unsigned char *frame;
    size_t size, filled;
    long frame_count;
} source;

/* If `raw` has a width, the file is frames of that description; else it is a picture. "-" is
 * standard input. This needs no GL. */
tn_status source_open(source *self, const char *path, const tn_image_desc *raw, tn_error *error);
void source_close(source *self);

/* Puts the next frame in the textures, if it comes without a long wait. */
tn_status source_advance(source *self, tn_error *error);

#endif
