/* The host's GL state, kept while the renderer puts its own in place. */
#ifndef TN_RENDER_STATE_H
#define TN_RENDER_STATE_H

#include "plan/plan.h"
#include "render/gl.h"

typedef enum tn_texture_kind {
    TN_TEXTURE_ARRAY,
    TN_TEXTURE_2D,
    TN_TEXTURE_EXTERNAL,
    TN_TEXTURE_KIND_COUNT,
} tn_texture_kind;

#define TN_PIXEL_STORE_COUNT 12

typedef struct tn_saved_draw_buffer {
    bool blend;
    GLint mask[4];
    GLint blending[6]; /* four factors, then two equations */
} tn_saved_draw_buffer;

typedef struct tn_saved_unit {
    unsigned kinds; /* a bit for each tn_texture_kind that was bound; 0 if nothing is saved */
    GLint textures[TN_TEXTURE_KIND_COUNT];
    GLint sampler;
} tn_saved_unit;

typedef struct tn_saved_block {
    bool taken;
    GLint general, buffer;
    GLint64 start, size;
} tn_saved_block;

typedef struct tn_saved_state {
    GLint draw_framebuffer, read_framebuffer, viewport[4], scissor[4], program, vertex_array;
    GLint active_texture, pack_buffer, unpack_buffer, query_buffer;
    GLint pixel_store[TN_PIXEL_STORE_COUNT];
    GLint polygon_mode[2], clamp_read_color;
    uint32_t switches; /* a bit for each that was on */
    bool paused_feedback;
    tn_saved_draw_buffer draw_buffers[TN_MAX_DRAW_BUFFERS];
    tn_saved_unit units[TN_MAX_SAMPLERS];
    tn_saved_block block;
} tn_saved_state;

/* Saves the host's state and sets all that affects the renderer. Blending is left off, with
 * GL_ONE, GL_ONE. */
void tn_state_take(tn_device *device);
void tn_state_give_back(tn_device *device);

/* Makes `unit` active, and binds `texture` to it with nearest filters. */
void tn_bind_texture(tn_device *device, int unit, tn_texture_kind kind, GLuint texture);

/* Call before changing the uniform buffer, or what is at its binding 0. */
void tn_state_take_block(tn_device *device);

#endif
