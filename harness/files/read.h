#ifndef HARNESS_FILES_READ_H
#define HARNESS_FILES_READ_H

#include "files/support.h"

/* Bytes that belong to someone else. */
typedef struct bytes {
    const uint8_t *data;
    size_t size;
} bytes;

bool bytes_start_with(bytes content, const char *prefix);

/* An unsigned number of `size` bytes. */
uint64_t little_endian(const uint8_t *data, int size);
uint64_t big_endian(const uint8_t *data, int size);

/* A whole file or pipe of less than 2 GiB. A zero byte follows it. The caller frees `*data`. */
tn_status read_file(const char *path, uint8_t **data, size_t *size, tn_error *error);

/* For a file that people give by mistake, what it is and what to do about it; otherwise NULL. */
const char *describe_mistaken_file(bytes content);

#endif
