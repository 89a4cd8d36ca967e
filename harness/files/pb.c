/* A TensorProto keeps its elements in `raw_data` or in one of five typed fields, and a writer may
 * pack a repeated field or not, or split it. The fields come in any order, so the message is read
 * twice: for the type, the shape and the number of elements, and then for the elements. */
#include "files/tensor.h"

#include <string.h>

enum {
    FIELD_DIMS = 1,
    FIELD_DATA_TYPE = 2,
    FIELD_FLOAT_DATA = 4,
    FIELD_INT32_DATA = 5,
    FIELD_INT64_DATA = 7,
    FIELD_RAW_DATA = 9,
    FIELD_DOUBLE_DATA = 10,
    FIELD_UINT64_DATA = 11,
    FIELD_EXTERNAL_DATA = 13,
};

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

/* Every typed field holds an element's own bits at the low end of a number, float16's too. */
typedef struct element_type {
    uint64_t code;
    tn_type type;
    unsigned field;
    int wire;
} element_type;

static const element_type TYPES[] = {
    {1, TN_FLOAT32, FIELD_FLOAT_DATA, WIRE_FIXED32},
    {2, TN_UINT8, FIELD_INT32_DATA, WIRE_VARINT},
    {3, TN_INT8, FIELD_INT32_DATA, WIRE_VARINT},
    {4, TN_UINT16, FIELD_INT32_DATA, WIRE_VARINT},
    {5, TN_INT16, FIELD_INT32_DATA, WIRE_VARINT},
    {6, TN_INT32, FIELD_INT32_DATA, WIRE_VARINT},
    {7, TN_INT64, FIELD_INT64_DATA, WIRE_VARINT},
    {9, TN_BOOL, FIELD_INT32_DATA, WIRE_VARINT},
    {10, TN_FLOAT16, FIELD_INT32_DATA, WIRE_VARINT},
    {11, TN_FLOAT64, FIELD_DOUBLE_DATA, WIRE_FIXED64},
    {12, TN_UINT32, FIELD_UINT64_DATA, WIRE_VARINT},
    {13, TN_UINT64, FIELD_UINT64_DATA, WIRE_VARINT},
};

/* Once it has failed, a reader is empty and gives zeros. */
typedef struct pb_reader {
    bytes rest;
    bool failed;
} pb_reader;

/* `values` is what follows the tag and any length: one number, or a packed run of them. */
typedef struct pb_field {
    uint64_t number;
    int wire;
    pb_reader values;
} pb_field;

typedef struct pb_header {
    uint64_t code;
    tn_shape shape;
    bytes raw;
} pb_header;

static bytes take(pb_reader *reader, uint64_t size)
{
    if (size > reader->rest.size) {
        *reader = (pb_reader){{reader->rest.data, 0}, true};
        size = 0;
    }
    const bytes taken = {reader->rest.data, size};
    reader->rest = (bytes){taken.data + size, reader->rest.size - size};
    return taken;
}

static uint64_t read_number(pb_reader *reader, int wire)
{
    if (wire == WIRE_FIXED32 || wire == WIRE_FIXED64) {
        const bytes number = take(reader, wire == WIRE_FIXED32 ? 4 : 8);
        return little_endian(number.data, (int)number.size);
    }
    uint64_t value = 0;
    for (int shift = 0; wire == WIRE_VARINT && shift < 64 && reader->rest.size; shift += 7) {
        const uint8_t byte = *take(reader, 1).data;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    take(reader, UINT64_MAX);
    return 0;
}

static bool next_field(pb_reader *reader, pb_field *field)
{
    if (reader->rest.size == 0)
        return false;
    const uint64_t tag = read_number(reader, WIRE_VARINT);
    *field = (pb_field){tag >> 3, tag & 7, *reader};
    if (field->wire == WIRE_BYTES) {
        field->values.rest = take(reader, read_number(reader, WIRE_VARINT));
    } else {
        read_number(reader, field->wire);
        field->values.rest.size -= reader->rest.size;
    }
    return !reader->failed;
}

static tn_status damaged(tn_error *error)
{
    return FAIL(error, TN_ERROR_INVALID, "this is not an ONNX tensor, or it is cut short");
}

static tn_status parse_header(bytes content, pb_header *header, tn_error *error)
{
    pb_reader reader = {content, false};
    for (pb_field field; next_field(&reader, &field);) {
        if (field.number == FIELD_EXTERNAL_DATA && field.wire == WIRE_BYTES)
            return FAIL(error, TN_ERROR_UNSUPPORTED, "the tensor keeps its data in another file");
        if (field.number == FIELD_DATA_TYPE && field.wire == WIRE_VARINT)
            header->code = read_number(&field.values, WIRE_VARINT);
        if (field.number == FIELD_RAW_DATA && field.wire == WIRE_BYTES)
            header->raw = field.values.rest;
        while (field.number == FIELD_DIMS && field.values.rest.size) {
            const uint64_t size = read_number(&field.values, WIRE_VARINT);
            const tn_status status =
                field.values.failed ? damaged(error) : shape_append(&header->shape, size, error);
            if (status != TN_OK)
                return status;
        }
    }
    return reader.failed || header->code == 0 ? damaged(error) : TN_OK;
}

/* Counts the values of the type's field, and stores them if `data` is given. SIZE_MAX on failure.
 */
static size_t read_elements(bytes content, const element_type *type, uint8_t *data)
{
    const size_t size = tn_type_size(type->type);
    const size_t low_end = host_is_big_endian() ? sizeof(uint64_t) - size : 0;
    size_t count = 0;
    pb_reader reader = {content, false};
    for (pb_field field; next_field(&reader, &field);)
        for (; field.number == type->field && field.values.rest.size; count++) {
            const uint64_t bits = read_number(&field.values, type->wire);
            if (field.values.failed || (field.wire != WIRE_BYTES && field.wire != type->wire))
                return SIZE_MAX;
            if (data)
                memcpy(data + count * size, (const uint8_t *)&bits + low_end, size);
        }
    return count;
}

static tn_status parse_elements(bytes content, const pb_header *header, const element_type *type,
                                tn_tensor *tensor, tn_error *error)
{
    const size_t size = tn_type_size(type->type);
    const size_t count =
        header->raw.size ? header->raw.size / size : read_elements(content, type, NULL);
    if (count == SIZE_MAX || header->raw.size % size)
        return damaged(error);
    if (count != tn_shape_count(&header->shape))
        return FAIL(error, TN_ERROR_INVALID, "the tensor's shape is %s, but it has %zu elements",
                    shape_text(&header->shape).chars, count);
    *tensor = tensor_create(type->type, &header->shape);
    if (header->raw.size)
        tensor_fill(tensor, header->raw.data, false);
    else
        read_elements(content, type, tensor->data);
    return TN_OK;
}

tn_status pb_parse(bytes content, tn_tensor *tensor, tn_error *error)
{
    pb_header header = {0};
    const tn_status status = parse_header(content, &header, error);
    if (status != TN_OK)
        return status;
    for (int i = 0; i < COUNT_OF(TYPES); i++)
        if (TYPES[i].code == header.code)
            return parse_elements(content, &header, &TYPES[i], tensor, error);
    return FAIL(error, TN_ERROR_UNSUPPORTED,
                "the tensor has ONNX element type %llu; save it as floats, integers or booleans",
                (unsigned long long)header.code);
}
