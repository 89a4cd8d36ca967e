/* Reads FlatBuffers in place. Every offset is checked before it is followed, and one that leaves
 * the file fails the job. Nothing needs to be aligned. */
#ifndef TN_IMPORT_TFLITE_FLATBUFFER_H
#define TN_IMPORT_TFLITE_FLATBUFFER_H

#include "support/job.h"

/* A zeroed table is an absent one, in which every field has its default. */
typedef struct tn_flat_table {
    const uint8_t *start;
    const uint8_t *file, *file_end;
    const uint8_t *slots; /* for each field, its distance from `start`, or 0 if it is left out */
    int slot_count;
} tn_flat_table;

/* Little-endian items of `width` bytes, all inside the file. An absent vector is empty. */
typedef struct tn_flat_vector {
    const uint8_t *items;
    int count, width;
} tn_flat_vector;

tn_flat_table tn_flat_root(tn_job *job, const uint8_t *file, size_t size);

/* Fields go by their place in the schema, from 0. A union takes two: its tag, then its table. */
int64_t tn_flat_integer(tn_job *job, const tn_flat_table *table, int field, int width,
                        int64_t fallback); /* signed */
float tn_flat_float(tn_job *job, const tn_flat_table *table, int field);
const char *tn_flat_string(tn_job *job, const tn_flat_table *table, int field); /* "" if absent */
tn_flat_table tn_flat_child(tn_job *job, const tn_flat_table *table, int field);
tn_flat_vector tn_flat_items(tn_job *job, const tn_flat_table *table, int field, int width);

/* A field that is a vector of tables. The index may come from the file. */
int tn_flat_child_count(tn_job *job, const tn_flat_table *table, int field);
tn_flat_table tn_flat_child_at(tn_job *job, const tn_flat_table *table, int field, int64_t index);

/* The caller checks these indices. */
uint64_t tn_flat_unsigned_at(const tn_flat_vector *vector, int index);
int64_t tn_flat_integer_at(const tn_flat_vector *vector, int index);
float tn_flat_float_at(const tn_flat_vector *vector, int index);

#endif
