/* A short form of a texture of 32-bit weights, for files. It gives every value back exactly. */
#ifndef TN_PLAN_CODES_H
#define TN_PLAN_CODES_H

#include "plan/plan.h"

/* There is a code for each lane of each texel, in the texture's order. It is a half float, or a
 * signed byte that stands for (byte + offset) * scale. Each layer is cut into *spans* of so many
 * texels, which share four scales: those of four output channels, or of one block of each. */
struct tn_codes {
    const void *data;
    int span; /* 0 for half floats */
    int offset;
    const float *scales;
};

size_t tn_code_bytes(const tn_codes *codes); /* of one */
uint64_t tn_scale_count(const tn_texture *texture, const tn_codes *codes);

/* Of the scale for a place among the texture's floats. */
size_t tn_scale_index(const tn_texture *texture, const tn_codes *codes, size_t place);

void tn_decode_texture(const tn_texture *texture, float *values);

#endif
