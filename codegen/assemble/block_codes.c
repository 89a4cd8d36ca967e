/* Codes for weights that were quantized with a scale for each block of inputs, as 4-bit ones are.
 * A block lies in a few consecutive texels of each layer, so a short span has one scale a lane. */
#include "assemble/assembly.h"
#include "plan/codes.h"
#include "schedule/grid.h"

#include <math.h>

enum {
    LONGEST_SPAN = 32,
    SHORTEST_SPAN = 4, /* whose scales take as many bytes as its codes */
    MOST_STEPS = 15,   /* between a 4-bit weight and its zero point */
    LEAST_TEXELS = 64, /* of a layer; a smaller texture would gain too little */
};

/* Of one lane of `count` texels; 0 if it has none. */
static float scale_of(const float *lane, size_t count)
{
    double values[LONGEST_SPAN];
    for (size_t i = 0; i < count; i++)
        values[i] = lane[4 * i];
    return tn_find_scale(&(tn_axis_view){1, 1, count}, values, 0, MOST_STEPS);
}

/* Gives them in the order of tn_scale_index, or NULL if some span has none. */
static const float *find_scales(tn_job *job, const tn_texture *texture, int span)
{
    const size_t texels = (size_t)texture->width * texture->height;
    float *scales = NULL;
    int count = 0;
    for (int layer = 0; layer < texture->layers; layer++)
        for (size_t first = 0; first < texels; first += span)
            for (int lane = 0; lane < 4; lane++) {
                const float *start = (const float *)texture->data + 4 * (layer * texels + first);
                const float scale = scale_of(start + lane, tn_min((int)(texels - first), span));
                if (scale == 0)
                    return NULL;
                *TN_APPEND(job, scales, count) = scale;
            }
    return scales;
}

const tn_codes *tn_code_blocks(const tn_assembly *a, const tn_texture *texture)
{
    if (texture->width * texture->height < LEAST_TEXELS)
        return NULL;
    for (int span = LONGEST_SPAN; span >= SHORTEST_SPAN; span /= 2) {
        tn_codes codes = {.span = span, .scales = find_scales(a->job, texture, span)};
        if (!codes.scales)
            continue;
        const float *values = texture->data;
        const size_t count = tn_texture_bytes(texture) / sizeof(float);
        int8_t *bytes = tn_keep(a, NULL, count, sizeof *bytes);
        for (size_t i = 0; i < count; i++)
            bytes[i] = (int8_t)roundf(values[i] / codes.scales[tn_scale_index(texture, &codes, i)]);
        codes.data = bytes;
        codes.scales = tn_keep(a, codes.scales, tn_scale_count(texture, &codes), sizeof(float));
        return tn_keep(a, &codes, 1, sizeof codes);
    }
    return NULL;
}
