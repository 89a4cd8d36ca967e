#include "render/device.h"

#include <string.h>

/* The renderer needs all of these off. */
static const GLenum SWITCHES[] = {
    GL_CULL_FACE, GL_DEPTH_TEST, GL_DITHER, GL_RASTERIZER_DISCARD, GL_SAMPLE_ALPHA_TO_COVERAGE,
    GL_SAMPLE_COVERAGE, GL_SCISSOR_TEST, GL_STENCIL_TEST,
    /* From OpenGL ES 3.1. */
    TN_GL_SAMPLE_MASK,
    /* Only on desktop GL. */
    TN_GL_COLOR_LOGIC_OP, TN_GL_FRAMEBUFFER_SRGB, TN_GL_POLYGON_SMOOTH, TN_GL_CLIP_DISTANCE0,
    TN_GL_CLIP_DISTANCE0 + 1, TN_GL_CLIP_DISTANCE0 + 2, TN_GL_CLIP_DISTANCE0 + 3,
    TN_GL_CLIP_DISTANCE0 + 4, TN_GL_CLIP_DISTANCE0 + 5, TN_GL_CLIP_DISTANCE0 + 6,
    TN_GL_CLIP_DISTANCE0 + 7};

/* The renderer needs the alignments at 4 and the rest at 0. */
static const GLenum PIXEL_STORE[TN_PIXEL_STORE_COUNT] = {
    GL_PACK_ALIGNMENT, GL_UNPACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_PIXELS,
    GL_PACK_SKIP_ROWS, GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
    GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_IMAGES,
    /* Only on desktop GL. */
    TN_GL_PACK_SWAP_BYTES, TN_GL_UNPACK_SWAP_BYTES};

static const GLenum BLENDING[6] = {GL_BLEND_SRC_RGB,      GL_BLEND_DST_RGB,
                                   GL_BLEND_SRC_ALPHA,    GL_BLEND_DST_ALPHA,
                                   GL_BLEND_EQUATION_RGB, GL_BLEND_EQUATION_ALPHA};

static const struct {
    GLenum target, binding;
} TEXTURE_KINDS[TN_TEXTURE_KIND_COUNT] = {
    [TN_TEXTURE_ARRAY] = {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY},
    [TN_TEXTURE_2D] = {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D},
    [TN_TEXTURE_EXTERNAL] = {TN_GL_TEXTURE_EXTERNAL, TN_GL_TEXTURE_BINDING_EXTERNAL},
};

static int switch_count(const tn_device *device)
{
    if (device->info.desktop)
        return (int)(sizeof SWITCHES / sizeof *SWITCHES);
    return device->features.sample_mask ? 9 : 8;
}

static int pixel_store_count(const tn_device *device)
{
    return device->info.desktop ? TN_PIXEL_STORE_COUNT : TN_PIXEL_STORE_COUNT - 2;
}

/* Where each draw buffer has a mask and blending of its own, the plain calls set them all. */
static int indexed_buffer_count(const tn_device *device)
{
    return device->features.indexed_masks ? device->info.target.draw_buffers : 1;
}

static void save_draw_buffers(tn_device *device)
{
    const tn_gl *gl = &device->gl;
    tn_saved_draw_buffer *saved = device->host.draw_buffers;
    saved->blend = gl->IsEnabled(GL_BLEND);
    gl->GetIntegerv(GL_COLOR_WRITEMASK, saved->mask);
    for (int k = 0; k < 6; k++)
        gl->GetIntegerv(BLENDING[k], &saved->blending[k]);
    for (int i = 1; i < indexed_buffer_count(device); i++) {
        saved[i] = saved[0];
        saved[i].blend = gl->IsEnabledi(GL_BLEND, i);
        gl->GetIntegeri_v(GL_COLOR_WRITEMASK, i, saved[i].mask);
        for (int k = 0; k < 6 && device->features.indexed_blending; k++)
            gl->GetIntegeri_v(BLENDING[k], i, &saved[i].blending[k]);
    }
}

static void restore_draw_buffers(tn_device *device)
{
    const tn_gl *gl = &device->gl;
    const tn_saved_draw_buffer *saved = device->host.draw_buffers;
    const GLint *mask = saved->mask, *blending = saved->blending;
    gl->Disable(GL_BLEND);
    gl->ColorMask(mask[0], mask[1], mask[2], mask[3]);
    gl->BlendFuncSeparate(blending[0], blending[1], blending[2], blending[3]);
    /* The separate calls refuse an advanced equation, such as GL_MULTIPLY. */
    if (blending[4] == blending[5])
        gl->BlendEquation(blending[4]);
    else
        gl->BlendEquationSeparate(blending[4], blending[5]);
    if (!device->features.indexed_masks) {
        if (saved->blend)
            gl->Enable(GL_BLEND);
        return;
    }
    for (int i = 0; i < indexed_buffer_count(device); i++) {
        mask = saved[i].mask;
        blending = saved[i].blending;
        if (saved[i].blend)
            gl->Enablei(GL_BLEND, i);
        if (memcmp(mask, saved->mask, sizeof saved->mask) != 0)
            gl->ColorMaski(i, mask[0], mask[1], mask[2], mask[3]);
        if (memcmp(blending, saved->blending, sizeof saved->blending) != 0) {
            gl->BlendFuncSeparatei(i, blending[0], blending[1], blending[2], blending[3]);
            if (blending[4] == blending[5])
                gl->BlendEquationi(i, blending[4]);
            else
                gl->BlendEquationSeparatei(i, blending[4], blending[5]);
        }
    }
}

static void save_state(tn_device *device)
{
    const tn_gl *gl = &device->gl;
    tn_saved_state *host = &device->host;
    gl->GetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &host->draw_framebuffer);
    gl->GetIntegerv(GL_READ_FRAMEBUFFER_BINDING, &host->read_framebuffer);
    gl->GetIntegerv(GL_VIEWPORT, host->viewport);
    gl->GetIntegerv(GL_SCISSOR_BOX, host->scissor);
    gl->GetIntegerv(GL_CURRENT_PROGRAM, &host->program);
    gl->GetIntegerv(GL_VERTEX_ARRAY_BINDING, &host->vertex_array);
    gl->GetIntegerv(GL_ACTIVE_TEXTURE, &host->active_texture);
    gl->GetIntegerv(GL_PIXEL_PACK_BUFFER_BINDING, &host->pack_buffer);
    gl->GetIntegerv(GL_PIXEL_UNPACK_BUFFER_BINDING, &host->unpack_buffer);
    if (device->features.query_buffer)
        gl->GetIntegerv(TN_GL_QUERY_BUFFER_BINDING, &host->query_buffer);
    for (int i = 0; i < pixel_store_count(device); i++)
        gl->GetIntegerv(PIXEL_STORE[i], &host->pixel_store[i]);
    for (int i = 0; i < switch_count(device); i++)
        host->switches |= (uint32_t)(gl->IsEnabled(SWITCHES[i]) != 0) << i;
    save_draw_buffers(device);
    if (device->info.desktop) {
        gl->GetIntegerv(TN_GL_POLYGON_MODE, host->polygon_mode);
        gl->GetIntegerv(TN_GL_CLAMP_READ_COLOR, &host->clamp_read_color);
    }
}

/* No program can be changed while transform feedback is under way. */
static void pause_feedback(tn_device *device)
{
    GLint active = 0, paused = 0;
    device->gl.GetIntegerv(GL_TRANSFORM_FEEDBACK_ACTIVE, &active);
    if (active)
        device->gl.GetIntegerv(GL_TRANSFORM_FEEDBACK_PAUSED, &paused);
    device->host.paused_feedback = active && !paused;
    if (device->host.paused_feedback)
        device->gl.PauseTransformFeedback();
}

void tn_state_take(tn_device *device)
{
    const tn_gl *gl = &device->gl;
    memset(&device->host, 0, sizeof device->host);
    if (!device->desc.clobber_state)
        save_state(device);
    if (device->features.pause_feedback)
        pause_feedback(device);
    gl->BindVertexArray(device->vertex_array);
    gl->BindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    if (device->features.query_buffer)
        gl->BindBuffer(TN_GL_QUERY_BUFFER, 0);
    for (int i = 0; i < pixel_store_count(device); i++)
        gl->PixelStorei(PIXEL_STORE[i], i < 2 ? 4 : 0);
    for (int i = 0; i < switch_count(device); i++)
        gl->Disable(SWITCHES[i]);
    gl->Disable(GL_BLEND);
    gl->ColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    gl->BlendFuncSeparate(GL_ONE, GL_ONE, GL_ONE, GL_ONE);
    gl->BlendEquationSeparate(GL_FUNC_ADD, GL_FUNC_ADD);
    if (device->info.desktop) {
        gl->PolygonMode(GL_FRONT_AND_BACK, TN_GL_FILL);
        gl->ClampColor(TN_GL_CLAMP_READ_COLOR, GL_FALSE);
    }
}

/* A unit is saved when it is first used, since most calls use few. */
void tn_bind_texture(tn_device *device, int unit, tn_texture_kind kind, GLuint texture)
{
    const tn_gl *gl = &device->gl;
    tn_saved_unit *saved = &device->host.units[unit];
    const bool saving = !device->desc.clobber_state;
    gl->ActiveTexture(GL_TEXTURE0 + unit);
    if (!saved->kinds) {
        if (saving)
            gl->GetIntegerv(GL_SAMPLER_BINDING, &saved->sampler);
        gl->BindSampler(unit, device->nearest_sampler);
    }
    if (saving && !(saved->kinds & 1u << kind))
        gl->GetIntegerv(TEXTURE_KINDS[kind].binding, &saved->textures[kind]);
    saved->kinds |= 1u << kind;
    gl->BindTexture(TEXTURE_KINDS[kind].target, texture);
}

static void restore_units(tn_device *device)
{
    const tn_gl *gl = &device->gl;
    for (int unit = 0; unit < TN_MAX_SAMPLERS; unit++) {
        const tn_saved_unit *saved = &device->host.units[unit];
        if (!saved->kinds)
            continue;
        gl->ActiveTexture(GL_TEXTURE0 + unit);
        gl->BindSampler(unit, saved->sampler);
        for (int kind = 0; kind < TN_TEXTURE_KIND_COUNT; kind++)
            if (saved->kinds & 1u << kind)
                gl->BindTexture(TEXTURE_KINDS[kind].target, saved->textures[kind]);
    }
    gl->ActiveTexture(device->host.active_texture);
}

void tn_state_take_block(tn_device *device)
{
    const tn_gl *gl = &device->gl;
    tn_saved_block *saved = &device->host.block;
    if (saved->taken || device->desc.clobber_state)
        return;
    saved->taken = true;
    gl->GetIntegerv(GL_UNIFORM_BUFFER_BINDING, &saved->general);
    gl->GetIntegeri_v(GL_UNIFORM_BUFFER_BINDING, 0, &saved->buffer);
    gl->GetInteger64i_v(GL_UNIFORM_BUFFER_START, 0, &saved->start);
    gl->GetInteger64i_v(GL_UNIFORM_BUFFER_SIZE, 0, &saved->size);
}

static void restore_block(const tn_gl *gl, const tn_saved_block *saved)
{
    if (!saved->taken)
        return;
    if (saved->buffer && saved->size)
        gl->BindBufferRange(GL_UNIFORM_BUFFER, 0, saved->buffer, saved->start, saved->size);
    else
        gl->BindBufferBase(GL_UNIFORM_BUFFER, 0, saved->buffer);
    gl->BindBuffer(GL_UNIFORM_BUFFER, saved->general);
}

void tn_state_give_back(tn_device *device)
{
    if (device->desc.clobber_state)
        return;
    const tn_gl *gl = &device->gl;
    const tn_saved_state *host = &device->host;
    gl->BindFramebuffer(GL_DRAW_FRAMEBUFFER, host->draw_framebuffer);
    gl->BindFramebuffer(GL_READ_FRAMEBUFFER, host->read_framebuffer);
    gl->Viewport(host->viewport[0], host->viewport[1], host->viewport[2], host->viewport[3]);
    gl->Scissor(host->scissor[0], host->scissor[1], host->scissor[2], host->scissor[3]);
    /* A program that was deleted while in use has gone by now. */
    gl->UseProgram(gl->IsProgram(host->program) ? host->program : 0);
    gl->BindVertexArray(host->vertex_array);
    gl->BindBuffer(GL_PIXEL_PACK_BUFFER, host->pack_buffer);
    gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, host->unpack_buffer);
    if (device->features.query_buffer)
        gl->BindBuffer(TN_GL_QUERY_BUFFER, host->query_buffer);
    for (int i = 0; i < pixel_store_count(device); i++)
        gl->PixelStorei(PIXEL_STORE[i], host->pixel_store[i]);
    for (int i = 0; i < switch_count(device); i++)
        if (host->switches >> i & 1)
            gl->Enable(SWITCHES[i]);
    restore_draw_buffers(device);
    restore_units(device);
    restore_block(gl, &host->block);
    if (device->info.desktop) {
        gl->PolygonMode(GL_FRONT_AND_BACK, host->polygon_mode[0]);
        gl->ClampColor(TN_GL_CLAMP_READ_COLOR, host->clamp_read_color);
    }
    if (host->paused_feedback)
        gl->ResumeTransformFeedback();
}
