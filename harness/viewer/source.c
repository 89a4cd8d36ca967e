#include "viewer/source.h"

#include "files/image.h"
#include "viewer/canvas.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_WAIT_MS = 15
};

typedef struct plane {
    int width, height, channels; /* all 0 if the format has no such plane */
} plane;

static plane describe_plane(const tn_image_desc *picture, int index)
{
    const bool is_rgba = picture->format == TN_IMAGE_RGBA,
               is_nv12 = picture->format == TN_IMAGE_NV12;
    if (index == 0)
        return (plane){picture->width, picture->height, is_rgba ? 4 : 1};
    if (is_rgba || (is_nv12 && index == 2))
        return (plane){0};
    return (plane){(picture->width + 1) / 2, (picture->height + 1) / 2, is_nv12 ? 2 : 1};
}

static size_t plane_bytes(plane part)
{
    return (size_t)part.width * part.height * part.channels;
}

static void allocate_frame(source *self)
{
    for (int i = 0; i < 3; i++)
        self->size += plane_bytes(describe_plane(&self->image, i));
    self->frame = allocate(self->size, 1);
}

static tn_status open_picture(source *self, const char *path, tn_error *error)
{
    uint8_t *content = NULL;
    size_t size = 0;
    image picture = {0};
    tn_status status = read_file(strcmp(path, "-") ? path : "/dev/stdin", &content, &size, error);
    if (status == TN_OK)
        status = image_parse((bytes){content, size}, &picture, error);
    free(content);
    if (status != TN_OK)
        return error_about(path, status, error);
    self->image = (tn_image_desc){.width = picture.width, .height = picture.height};
    allocate_frame(self);
    for (size_t i = 0; i < self->size; i++) {
        const float *pixel = picture.samples + i / 4 * picture.channels;
        const float alpha = image_has_alpha(&picture) ? pixel[picture.channels - 1] : 255;
        const float sample = i % 4 == 3 ? alpha : pixel[picture.channels < 3 ? 0 : i % 4];
        self->frame[i] = (unsigned char)lrintf(sample);
    }
    self->filled = self->size;
    free(picture.samples);
    return TN_OK;
}

tn_status source_open(source *self, const char *path, const tn_image_desc *raw, tn_error *error)
{
    *self = (source){.image = *raw, .file = -1};
    if (!raw->width)
        return open_picture(self, path, error);
    self->file = strcmp(path, "-") ? open(path, O_RDONLY) : STDIN_FILENO;
    if (self->file < 0)
        return FAIL(error, TN_ERROR_INVALID, "cannot open %s: %s", path, strerror(errno));
    allocate_frame(self);
    return TN_OK;
}

static void stop_reading(source *self)
{
    if (self->file >= 0)
        close(self->file);
    self->file = -1;
}

void source_close(source *self)
{
    stop_reading(self);
    free(self->frame);
}

static void upload_frame(source *self)
{
    const unsigned char *samples = self->frame;
    gl.PixelStorei(GL_UNPACK_ALIGNMENT, 1);
    for (int i = 0; i < 3; i++) {
        const plane part = describe_plane(&self->image, i);
        if (!part.channels)
            break;
        const GLint storage = part.channels == 4 ? GL_RGBA8 : part.channels == 2 ? GL_RG8 : GL_R8;
        const GLenum channels = part.channels == 4 ? GL_RGBA : part.channels == 2 ? GL_RG : GL_RED;
        if (!self->image.textures[i])
            gl.GenTextures(1, &self->image.textures[i]);
        gl.BindTexture(GL_TEXTURE_2D, self->image.textures[i]);
        gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
        gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
        gl.TexImage2D(GL_TEXTURE_2D, 0, storage, part.width, part.height, 0, channels,
                      GL_UNSIGNED_BYTE, samples);
        samples += plane_bytes(part);
    }
    self->filled = 0;
    self->frame_count++;
}

tn_status source_advance(source *self, tn_error *error)
{
    struct pollfd readable = {.fd = self->file, .events = POLLIN};
    while (self->file >= 0 && self->filled < self->size &&
           poll(&readable, 1, LONGEST_WAIT_MS) > 0) {
        const ssize_t count =
            read(self->file, self->frame + self->filled, self->size - self->filled);
        if (count < 0)
            return FAIL(error, TN_ERROR_INVALID, "cannot read the frames: %s", strerror(errno));
        if (count == 0)
            stop_reading(self);
        self->filled += (size_t)count;
    }
    if (self->filled == self->size)
        upload_frame(self);
    if (self->file < 0 && self->frame_count == 0)
        return FAIL(error, TN_ERROR_INVALID, "the input ended after %zu bytes, and a frame has %zu",
                    self->filled, self->size);
    return TN_OK;
}
