#include "import/tflite/flatbuffer.h"

#include <limits.h>
#include <string.h>

enum {
    OFFSET_SIZE = 4,
    SLOT_SIZE = 2,
    SLOTS_HEADER_SIZE = 4
};

static uint64_t read_unsigned(const uint8_t *bytes, int width)
{
    uint64_t value = 0;
    for (int i = 0; i < width; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

static int64_t read_signed(const uint8_t *bytes, int width)
{
    int64_t value = bytes[width - 1] - (bytes[width - 1] < 128 ? 0 : 256);
    for (int i = width - 2; i >= 0; i--)
        value = value * 256 + bytes[i];
    return value;
}

static float read_float(const uint8_t *bytes)
{
    uint32_t bits = (uint32_t)read_unsigned(bytes, sizeof bits);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The `size` bytes that lie `distance` after `from`. No pointer is formed outside the file. */
static const uint8_t *reach(tn_job *job, const tn_flat_table *in, const uint8_t *from,
                            int64_t distance, int64_t size)
{
    if (distance < in->file - from || distance + size > in->file_end - from)
        tn_fail(job, TN_ERROR_INVALID,
                "the TFLite file is truncated or damaged: near byte %td of %td, it points to data "
                "outside itself",
                from - in->file, in->file_end - in->file);
    return from + distance;
}

/* Tables, vectors and strings all start with four bytes. */
static const uint8_t *follow(tn_job *job, const tn_flat_table *in, const uint8_t *offset)
{
    return reach(job, in, offset, (int64_t)read_unsigned(offset, OFFSET_SIZE), OFFSET_SIZE);
}

static tn_flat_table open_table(tn_job *job, const tn_flat_table *in, const uint8_t *offset)
{
    tn_flat_table table = {follow(job, in, offset), in->file, in->file_end, NULL, 0};
    const uint8_t *header =
        reach(job, in, table.start, -read_signed(table.start, OFFSET_SIZE), SLOTS_HEADER_SIZE);
    int slot_bytes = (int)read_unsigned(header, SLOT_SIZE) - SLOTS_HEADER_SIZE;
    if (slot_bytes < 0 || slot_bytes % SLOT_SIZE)
        tn_fail(job, TN_ERROR_INVALID, "the TFLite file is damaged: there is no table at byte %td",
                table.start - in->file);
    table.slots = reach(job, in, header, SLOTS_HEADER_SIZE, slot_bytes);
    table.slot_count = slot_bytes / SLOT_SIZE;
    return table;
}

static const uint8_t *find_field(tn_job *job, const tn_flat_table *table, int field, int width)
{
    if (field >= table->slot_count)
        return NULL;
    int distance = (int)read_unsigned(table->slots + field * SLOT_SIZE, SLOT_SIZE);
    return distance ? reach(job, table, table->start, distance, width) : NULL;
}

tn_flat_table tn_flat_root(tn_job *job, const uint8_t *file, size_t size)
{
    tn_flat_table whole = {.file = file, .file_end = file + size};
    return open_table(job, &whole, reach(job, &whole, file, 0, OFFSET_SIZE));
}

int64_t tn_flat_integer(tn_job *job, const tn_flat_table *table, int field, int width,
                        int64_t fallback)
{
    const uint8_t *bytes = find_field(job, table, field, width);
    return bytes ? read_signed(bytes, width) : fallback;
}

float tn_flat_float(tn_job *job, const tn_flat_table *table, int field)
{
    const uint8_t *bytes = find_field(job, table, field, sizeof(float));
    return bytes ? read_float(bytes) : 0;
}

const char *tn_flat_string(tn_job *job, const tn_flat_table *table, int field)
{
    tn_flat_vector chars = tn_flat_items(job, table, field, 1);
    if (!chars.count)
        return "";
    if (*reach(job, table, chars.items, chars.count, 1))
        tn_fail(job, TN_ERROR_INVALID,
                "the TFLite file is damaged: the string at byte %td has no end",
                chars.items - table->file);
    return (const char *)chars.items;
}

tn_flat_table tn_flat_child(tn_job *job, const tn_flat_table *table, int field)
{
    const uint8_t *offset = find_field(job, table, field, OFFSET_SIZE);
    return offset ? open_table(job, table, offset) : (tn_flat_table){0};
}

tn_flat_vector tn_flat_items(tn_job *job, const tn_flat_table *table, int field, int width)
{
    const uint8_t *offset = find_field(job, table, field, OFFSET_SIZE);
    if (!offset)
        return (tn_flat_vector){.width = width};
    const uint8_t *start = follow(job, table, offset);
    int64_t count = (int64_t)read_unsigned(start, OFFSET_SIZE);
    const uint8_t *items = reach(job, table, start, OFFSET_SIZE, count * width);
    if (count > INT_MAX)
        tn_fail(job, TN_ERROR_INVALID, "the TFLite file is damaged: a vector is over 2 GiB long");
    return (tn_flat_vector){items, (int)count, width};
}

int tn_flat_child_count(tn_job *job, const tn_flat_table *table, int field)
{
    return tn_flat_items(job, table, field, OFFSET_SIZE).count;
}

tn_flat_table tn_flat_child_at(tn_job *job, const tn_flat_table *table, int field, int64_t index)
{
    tn_flat_vector offsets = tn_flat_items(job, table, field, OFFSET_SIZE);
    if (index < 0 || index >= offsets.count)
        tn_fail(job, TN_ERROR_INVALID,
                "the TFLite file is damaged: it refers to entry %lld of a list of %d",
                (long long)index, offsets.count);
    return open_table(job, table, offsets.items + index * OFFSET_SIZE);
}

uint64_t tn_flat_unsigned_at(const tn_flat_vector *vector, int index)
{
    return read_unsigned(vector->items + (size_t)index * vector->width, vector->width);
}

int64_t tn_flat_integer_at(const tn_flat_vector *vector, int index)
{
    return read_signed(vector->items + (size_t)index * vector->width, vector->width);
}

float tn_flat_float_at(const tn_flat_vector *vector, int index)
{
    return read_float(vector->items + (size_t)index * vector->width);
}
