/* Places buffers in textures. A texture is free again after the last draw that reads its buffer,
 * and may grow for the next one. Constants, inputs and outputs keep theirs to themselves. */
#include "lower/storage.h"

#include <string.h>

/* Of the free textures, so that the search stays short in a graph of any width. */
enum {
    LATEST_CONSIDERED = 64
};

typedef struct pool {
    tn_texture *textures;
    int *free; /* in the order in which they became so */
    int count, free_count;
} pool;

static tn_texture texture_for(const tn_buffer *buffer)
{
    const tn_layout *layout = &buffer->layout;
    return (tn_texture){buffer->format, layout->width, layout->height, tn_layout_layers(layout),
                        buffer->data};
}

static tn_texture covering(const tn_texture *a, const tn_texture *b)
{
    return (tn_texture){a->format, tn_max(a->width, b->width), tn_max(a->height, b->height),
                        tn_max(a->layers, b->layers), NULL};
}

/* The place in the free list of the texture that grows least, and of those the smallest; -1 if a
 * new one is cheaper. */
static int best_free(const pool *p, const tn_buffer *buffer)
{
    const tn_texture needed = texture_for(buffer);
    uint64_t least_growth = tn_texture_bytes(&needed), least_size = 0;
    int best = -1;
    for (int i = tn_max(p->free_count - LATEST_CONSIDERED, 0); i < p->free_count; i++) {
        const tn_texture *texture = &p->textures[p->free[i]];
        if (texture->format != needed.format)
            continue;
        const tn_texture grown = covering(texture, &needed);
        const uint64_t size = tn_texture_bytes(texture), growth = tn_texture_bytes(&grown) - size;
        if (growth < least_growth || (growth == least_growth && size < least_size)) {
            best = i;
            least_growth = growth;
            least_size = size;
        }
    }
    return best;
}

static bool shares_texture(const tn_buffer *buffer)
{
    return !buffer->data && !buffer->layout.flat;
}

static void place(pool *p, tn_buffer *buffer)
{
    const tn_texture needed = texture_for(buffer);
    const int best = shares_texture(buffer) ? best_free(p, buffer) : -1;
    if (best < 0) {
        buffer->texture = p->count++;
        p->textures[buffer->texture] = needed;
        return;
    }
    buffer->texture = p->free[best];
    p->textures[buffer->texture] = covering(&p->textures[buffer->texture], &needed);
    memmove(p->free + best, p->free + best + 1, (--p->free_count - best) * sizeof *p->free);
}

static void release_after(pool *p, tn_buffer *buffer, int draw)
{
    if (buffer->last_draw != draw || !shares_texture(buffer))
        return;
    p->free[p->free_count++] = buffer->texture;
    buffer->last_draw = -1; /* a draw may name it twice */
}

static int texture_of(tn_lowering *l, pool *p, int buffer)
{
    if (l->buffers[buffer]->texture < 0)
        place(p, l->buffers[buffer]);
    return l->buffers[buffer]->texture;
}

void tn_assign_textures(tn_lowering *l)
{
    pool p = {.textures = TN_NEW(l->job, tn_texture, l->buffer_count),
              .free = TN_NEW(l->job, int, l->buffer_count)};
    for (int d = 0; d < l->draw_count; d++) {
        tn_draw *draw = &l->draws[d];
        const int sampler_count = l->programs[draw->program].sampler_count;
        int *textures = tn_keep(l, NULL, sampler_count, sizeof *textures);
        for (int i = 0; i < sampler_count; i++)
            textures[i] = texture_of(l, &p, draw->textures[i]);
        const int target = texture_of(l, &p, draw->target);
        for (int i = 0; i < sampler_count; i++)
            release_after(&p, l->buffers[draw->textures[i]], d);
        release_after(&p, l->buffers[draw->target], d);
        draw->textures = textures;
        draw->target = target;
    }
    for (int i = 0; i < l->buffer_count; i++)
        if (l->buffers[i]->texture >= 0 && shares_texture(l->buffers[i])) {
            tn_texture *texture = &p.textures[l->buffers[i]->texture];
            texture->height = tn_texture_height(&l->target, texture->height);
        }
    l->plan->textures = tn_keep(l, p.textures, p.count, sizeof *p.textures);
    l->plan->texture_count = p.count;
}
