#include "import/onnx/protobuf.h"

#include "ir/shape.h"

#include <string.h>

enum {
    WIRE_VARINT = 0,
    WIRE_64_BITS = 1,
    WIRE_BYTES = 2,
    WIRE_32_BITS = 5,
};

_Noreturn static void fail(const tn_proto *message, const char *cause)
{
    tn_fail(message->job, TN_ERROR_INVALID, "the ONNX file is cut short or damaged: %s", cause);
}

static const uint8_t *take(tn_proto *message, uint64_t count)
{
    if (count > (uint64_t)(message->end - message->at))
        fail(message, "a field runs past the end");
    message->at += count;
    return message->at - count;
}

static uint64_t take_varint(tn_proto *message)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = *take(message, 1);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    fail(message, "a number is too long");
}

static uint64_t take_number(tn_proto *message, int wire_type)
{
    if (wire_type == WIRE_VARINT)
        return take_varint(message);
    if (wire_type != WIRE_32_BITS && wire_type != WIRE_64_BITS)
        fail(message, "a field is of no known kind");
    const int size = wire_type == WIRE_32_BITS ? 4 : 8;
    const uint8_t *bytes = take(message, size);
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

bool tn_proto_next(tn_proto *message)
{
    if (message->at == message->end)
        return false;
    const uint64_t key = take_varint(message);
    if (key < 8 || key > UINT32_MAX)
        fail(message, "a field has no valid number");
    message->field = (int)(key >> 3);
    message->wire_type = (int)(key & 7);
    if (message->wire_type == WIRE_BYTES)
        take(message, message->value = take_varint(message));
    else
        message->value = take_number(message, message->wire_type);
    return true;
}

static void expect(const tn_proto *message, int wire_type)
{
    if (message->wire_type != wire_type)
        fail(message, "a field is of the wrong kind");
}

int64_t tn_proto_int(const tn_proto *message)
{
    expect(message, WIRE_VARINT);
    return (int64_t)message->value;
}

tn_proto tn_proto_message(const tn_proto *message)
{
    expect(message, WIRE_BYTES);
    return (tn_proto){.job = message->job, .at = message->at - message->value, .end = message->at};
}

const char *tn_proto_string(const tn_proto *message)
{
    const tn_proto bytes = tn_proto_message(message);
    return memcpy(tn_alloc(message->job, message->value + 1, 1), bytes.at, message->value);
}

static double interpret(uint64_t bits, tn_proto_kind kind)
{
    if (kind == TN_PROTO_FLOAT)
        return tn_element_get(TN_FLOAT32, &(uint32_t){(uint32_t)bits}, 0);
    return tn_element_get(kind == TN_PROTO_DOUBLE   ? TN_FLOAT64
                          : kind == TN_PROTO_SIGNED ? TN_INT64
                                                    : TN_UINT64,
                          &bits, 0);
}

static void append(tn_job *job, tn_numbers *list, double value)
{
    if (list->count == TN_MAX_ELEMENTS)
        tn_fail(job, TN_ERROR_UNSUPPORTED, "a list has more than the limit of %d numbers",
                TN_MAX_ELEMENTS);
    *TN_APPEND(job, list->values, list->count) = value;
}

void tn_proto_append(const tn_proto *message, tn_proto_kind kind, tn_numbers *list)
{
    const int wire_type = kind == TN_PROTO_FLOAT    ? WIRE_32_BITS
                          : kind == TN_PROTO_DOUBLE ? WIRE_64_BITS
                                                    : WIRE_VARINT;
    if (message->wire_type == wire_type) {
        append(message->job, list, interpret(message->value, kind));
        return;
    }
    for (tn_proto packed = tn_proto_message(message); packed.at < packed.end;)
        append(message->job, list, interpret(take_number(&packed, wire_type), kind));
}
