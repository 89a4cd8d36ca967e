/* The viewer's own drawing: boxes, text and the picture, in pixels from the window's top left. */
#ifndef HARNESS_VIEWER_CANVAS_H
#define HARNESS_VIEWER_CANVAS_H

#include "files/support.h"
#include "texelnet.h"

#include <glad/gl.h>

extern GladGLContext gl;

/* For the current context. */
void canvas_create(const tn_device_desc *loader, bool desktop);

/* Colours are 0xRRGGBB. */
void canvas_clear(int width, int height, uint32_t color);
void canvas_box(tn_rect box, uint32_t color);
void canvas_text(int x, int y, uint32_t color, const char *format, ...) PRINTF_LIKE(4);

/* Draws the part of the picture that lies to the left of `right`. */
void canvas_picture(const tn_image_desc *picture, tn_rect box, int right);

/* Boxes and text appear here, over all else. */
void canvas_flush(void);

#endif
