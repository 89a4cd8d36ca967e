/* Places buffers in textures, going through the draws in order.
 *
 * A temporary's texture is free again after the last draw that uses it. The next temporary takes
 * the free texture that has to grow least for it, so a chain of layers goes back and forth between
 * two. Constants, inputs and outputs keep theirs to themselves. */
#include "schedule/textures.h"

#include "schedule/cost.h"

#include <string.h>

/* Of the free textures, so that the search stays short in a graph of any width. */
enum {
    LATEST_CONSIDERED = 64
};

/* The small result of each block of an attention lives until the last block. In the texture that
 * its scores have just left, it would make every block take a new one. So there, a buffer gets no
 * texture that is more than so many times its size. */
#define MOST_SLACK 4

typedef struct assignment {
    tn_schedule *schedule;
    int *uses_left; /* by buffer */
    int *free;      /* in the order in which they became so */
    int free_count;
} assignment;

static tn_texture_size texture_for(const tn_buffer *buffer)
{
    return (tn_texture_size){buffer->format, buffer->placement.width, buffer->placement.height,
                             tn_tiling_layers(&buffer->tiling),
                             buffer->role == TN_BUFFER_CONSTANT ? buffer : NULL};
}

/* Of a texture that covers both. */
static double likely_texels(const tn_texture_size *a, const tn_texture_size *b)
{
    return (double)tn_max((int)tn_likely(a->width), (int)tn_likely(b->width)) *
           tn_max((int)tn_likely(a->height), (int)tn_likely(b->height)) *
           tn_max(a->layers, b->layers);
}

/* The place in the free list of the texture that grows least, and of those the smallest; -1 if a
 * new one is cheaper. */
static int best_free(const assignment *a, const tn_texture_size *needed)
{
    double least_growth = likely_texels(needed, needed), least_size = 0;
    int best = -1;
    for (int i = tn_max(a->free_count - LATEST_CONSIDERED, 0); i < a->free_count; i++) {
        const tn_texture_size *texture = &a->schedule->textures[a->free[i]];
        /* An open size that grows in a texture of another shape would waste most of it. */
        if (texture->format != needed->format ||
            tn_dim_is_open(texture->height) != tn_dim_is_open(needed->height))
            continue;
        const double size = likely_texels(texture, texture);
        if (a->schedule->graph->has_blocks && size > MOST_SLACK * likely_texels(needed, needed))
            continue;
        const double growth = likely_texels(texture, needed) - size;
        if (growth < least_growth || (growth == least_growth && size < least_size)) {
            best = i;
            least_growth = growth;
            least_size = size;
        }
    }
    return best;
}

static void count_use(assignment *a, tn_buffer *buffer)
{
    a->uses_left[buffer->id]++;
}

static void place(assignment *a, tn_buffer *buffer)
{
    if (buffer->texture >= 0)
        return;
    tn_schedule *schedule = a->schedule;
    const tn_texture_size needed = texture_for(buffer);
    const int best = buffer->role == TN_BUFFER_TEMPORARY ? best_free(a, &needed) : -1;
    if (best < 0) {
        buffer->texture = schedule->texture_count++;
        schedule->textures[buffer->texture] = needed;
        return;
    }
    buffer->texture = a->free[best];
    memmove(a->free + best, a->free + best + 1, (--a->free_count - best) * sizeof *a->free);
    tn_texture_size *texture = &schedule->textures[buffer->texture];
    texture->width = tn_dim_max(texture->width, needed.width);
    texture->height = tn_dim_max(texture->height, needed.height);
    texture->layers = tn_max(texture->layers, needed.layers);
}

static void release(assignment *a, tn_buffer *buffer)
{
    if (--a->uses_left[buffer->id] == 0 && buffer->role == TN_BUFFER_TEMPORARY)
        a->free[a->free_count++] = buffer->texture;
}

static void for_buffers_of(assignment *a, const tn_stage *stage, const tn_stage_draw *draw,
                           void (*visit)(assignment *a, tn_buffer *buffer))
{
    for (int i = 0; i < stage->buffer_count; i++)
        visit(a, tn_bound_buffer(stage, draw, stage->buffers[i]));
    visit(a, draw->target);
}

void tn_assign_textures(tn_schedule *schedule)
{
    tn_job *job = schedule->graph->job;
    assignment a = {.schedule = schedule,
                    .uses_left = TN_NEW(job, int, schedule->buffer_count),
                    .free = TN_NEW(job, int, schedule->buffer_count)};
    schedule->textures = TN_NEW(job, tn_texture_size, schedule->buffer_count);
    for (int i = 0; i < schedule->stage_count; i++)
        for (int d = 0; d < schedule->stages[i]->draw_count; d++)
            for_buffers_of(&a, schedule->stages[i], &schedule->stages[i]->draws[d], count_use);
    for (int i = 0; i < schedule->stage_count; i++)
        for (int d = 0; d < schedule->stages[i]->draw_count; d++) {
            for_buffers_of(&a, schedule->stages[i], &schedule->stages[i]->draws[d], place);
            for_buffers_of(&a, schedule->stages[i], &schedule->stages[i]->draws[d], release);
        }
    for (int i = 0; i < schedule->graph->output_count; i++)
        if (schedule->outputs[i]->written_as)
            schedule->outputs[i]->texture = schedule->outputs[i]->written_as->texture;
    /* Every temporary is done with by now, so the free textures are exactly theirs. */
    for (int i = 0; i < a.free_count; i++) {
        tn_texture_size *texture = &schedule->textures[a.free[i]];
        texture->height = tn_texture_height(&schedule->target, texture->height);
    }
}
