/* A model applied to the source's frames, through the texture path alone. */
#ifndef HARNESS_VIEWER_EFFECT_H
#define HARNESS_VIEWER_EFFECT_H

#include "texelnet.h"

#define SHOW_OUTPUT (-1)

typedef struct effect {
    /* Set these, then call effect_open. */
    tn_device *device;
    const tn_model *model;
    const tn_image_desc *image;
    tn_encoding_desc encoding;

    int shown_pass;    /* or SHOW_OUTPUT */
    int first_channel; /* of those shown */
    float span;        /* a pass is shown from black at -span to white at +span */

    tn_tensor input; /* its shape */
    bool fused;
    tn_plan *plan;
    tn_network *network;
    double *pass_ms;  /* smoothed; NaN until measured */
    tn_error refusal; /* why nothing was drawn in the last frame, if so */
} effect;

tn_status effect_open(effect *self, tn_error *error);
void effect_close(effect *self);
tn_status effect_set_fusion(effect *self, bool fused, tn_error *error);

/* Runs on the image and draws into the window. */
tn_status effect_draw(effect *self, tn_rect viewport, tn_error *error);

#endif
