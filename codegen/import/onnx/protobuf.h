/* Reads the wire format of protocol buffers. Whatever is malformed fails the job. */
#ifndef TN_IMPORT_ONNX_PROTOBUF_H
#define TN_IMPORT_ONNX_PROTOBUF_H

#include "support/job.h"

/* A message, and the field of it that was read last. Start one from `job`, `at` and `end`. */
typedef struct tn_proto {
    tn_job *job;
    const uint8_t *at, *end;
    int field, wire_type;
    uint64_t value; /* a number, or the length of the bytes that end at `at` */
} tn_proto;

/* How the numbers of a field are stored. */
typedef enum tn_proto_kind {
    TN_PROTO_SIGNED,
    TN_PROTO_UNSIGNED,
    TN_PROTO_FLOAT,
    TN_PROTO_DOUBLE,
} tn_proto_kind;

typedef struct tn_numbers {
    double *values;
    int count;
} tn_numbers;

/* Moves to the next field; false after the last. */
bool tn_proto_next(tn_proto *message);

/* The present field, as each type. A message also serves for plain bytes. */
int64_t tn_proto_int(const tn_proto *message);
const char *tn_proto_string(const tn_proto *message);
tn_proto tn_proto_message(const tn_proto *message);

/* Appends the present field to a list, be it one number or a packed run of them. */
void tn_proto_append(const tn_proto *message, tn_proto_kind kind, tn_numbers *list);

#endif
