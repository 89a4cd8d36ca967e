/* Writes one pass of an mpv user shader, which mpv calls a hook. */
#ifndef TN_EMIT_MPV_HOOK_H
#define TN_EMIT_MPV_HOOK_H

#include "emit/mpv/planes.h"
#include "support/text.h"

/* The format allows 16, but each takes a vertex attribute, and the position takes one of those 16.
 */
#define TN_MPV_MAX_BINDS 15

/* What the passes of one file share. */
typedef struct tn_mpv_file {
    tn_text *text;
    const char *name;
    const char *stage;        /* "LUMA" or "MAIN" */
    const char *mean, *scale; /* vec4s that take the video to the model's values; or both NULL */
} tn_mpv_file;

typedef struct tn_hook {
    const tn_mpv_file *file;
    tn_job *job;
    const char **binds;
    int bind_count;
    bool pads;
    tn_text helpers, body;
} tn_hook;

tn_hook tn_hook_begin(const tn_mpv_file *file);
const char *tn_texture_name(const tn_mpv_file *file, int texture);

/* Binding a texture again costs nothing. */
bool tn_hook_has(const tn_hook *hook, const char *texture);
void tn_hook_bind(tn_hook *hook, const char *texture);

/* Each gives GLSL, and binds what that reads. `offset` is a vec2, in pixels. */
const char *tn_hook_texel(tn_hook *hook, int texture, const char *offset);
const char *tn_hook_padded_texel(tn_hook *hook, int texture, int x, int y);
const char *tn_hook_gather(tn_hook *hook, const tn_plane_source *sources, int count,
                           const char *offset); /* a vec4, whose other lanes are 0 */
const char *tn_hook_numbers(tn_job *job, const double *numbers, int count); /* "1.0, 2.0" */

/* `directives` are whole lines, which say where the result goes. */
void tn_hook_end(tn_hook *hook, const char *description, const char *directives);

#endif
