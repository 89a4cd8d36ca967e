/* An entry is a header, an identity and the driver's binary. The identity spells out the driver
 * and both shaders, and is compared in full, so two programs whose keys collide cost a link and
 * never give a wrong result. An entry stays on one machine, so it is in that one's byte order. */
#include "render/binaries.h"

#include "plan/hash.h"
#include "render/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IDENTITY_FORMAT "texelnet program 1\n%s\n%s\n%s\n%s%s"

typedef struct header {
    uint32_t checksum; /* of all that follows it */
    uint32_t format;   /* the driver's name for its kind of binary */
} header;

typedef struct entry {
    char key[sizeof "01234567"];
    char *bytes;
    size_t binary_offset;
} entry;

/* Fills in the key and the identity, and leaves room for a binary. `bytes` may be NULL. */
static entry start_entry(const tn_device_info *driver, const char *source, size_t binary_size)
{
    const size_t size = 1 + snprintf(NULL, 0, IDENTITY_FORMAT, driver->vendor, driver->renderer,
                                     driver->version, tn_vertex_shader, source);
    entry started = {.bytes = malloc(sizeof(header) + size + binary_size),
                     .binary_offset = sizeof(header) + size};
    if (started.bytes) {
        char *identity = started.bytes + sizeof(header);
        snprintf(identity, size, IDENTITY_FORMAT, driver->vendor, driver->renderer, driver->version,
                 tn_vertex_shader, source);
        snprintf(started.key, sizeof started.key, "%08lx", (unsigned long)tn_hash(identity, size));
    }
    return started;
}

static uint32_t checksum_of(const char *bytes, size_t size)
{
    return tn_hash(bytes + offsetof(header, format), size - offsetof(header, format));
}

/* A driver refuses a stale binary quietly, but an unknown format with a GL error. */
static bool takes_format(const tn_device *device, uint32_t format)
{
    const int count = device->features.binary_formats;
    GLint *formats = calloc(count, sizeof *formats);
    if (!formats)
        return false;
    device->gl.GetIntegerv(GL_PROGRAM_BINARY_FORMATS, formats);
    bool found = false;
    for (int i = 0; i < count; i++)
        found |= (uint32_t)formats[i] == format;
    free(formats);
    return found;
}

static bool link_stored(tn_device *device, GLuint program, const entry *wanted)
{
    const size_t offset = wanted->binary_offset;
    size_t size = 0;
    const char *stored = device->desc.load_program(device->desc.user, wanted->key, &size);
    if (!stored || size <= offset || size > INT32_MAX)
        return false;
    header head;
    memcpy(&head, stored, sizeof head);
    if (head.checksum != checksum_of(stored, size) ||
        memcmp(stored + sizeof head, wanted->bytes + sizeof head, offset - sizeof head) != 0 ||
        !takes_format(device, head.format))
        return false;
    GLint linked = GL_FALSE;
    device->gl.ProgramBinary(program, head.format, stored + offset, (GLsizei)(size - offset));
    device->gl.GetProgramiv(program, GL_LINK_STATUS, &linked);
    return linked;
}

bool tn_binary_load(tn_device *device, GLuint program, const char *source)
{
    if (!device->desc.load_program || !device->info.program_binaries)
        return false;
    const entry wanted = start_entry(&device->info, source, 0);
    const bool linked = wanted.bytes && link_stored(device, program, &wanted);
    free(wanted.bytes);
    return linked;
}

bool tn_binary_is_wanted(const tn_device *device)
{
    return device->desc.store_program && device->info.program_binaries;
}

void tn_binary_store(tn_device *device, GLuint program, const char *source)
{
    GLint room = 0;
    device->gl.GetProgramiv(program, GL_PROGRAM_BINARY_LENGTH, &room);
    if (room <= 0)
        return;
    const entry made = start_entry(&device->info, source, room);
    GLsizei length = 0;
    GLenum format = 0;
    if (made.bytes)
        device->gl.GetProgramBinary(program, room, &length, &format,
                                    made.bytes + made.binary_offset);
    if (length > 0) {
        const size_t size = made.binary_offset + length;
        header *head = (header *)made.bytes;
        head->format = format;
        head->checksum = checksum_of(made.bytes, size);
        device->desc.store_program(device->desc.user, made.key, made.bytes, size);
    }
    free(made.bytes);
}
