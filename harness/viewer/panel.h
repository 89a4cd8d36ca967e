/* The column beside the picture: a bar for each pass, and the keys. */
#ifndef HARNESS_VIEWER_PANEL_H
#define HARNESS_VIEWER_PANEL_H

#include "viewer/effect.h"

#define PANEL_WIDTH 300

void panel_draw(const effect *shown, tn_rect area);

#endif
