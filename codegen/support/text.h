/* Text that grows in a job's arena. */
#ifndef TN_SUPPORT_TEXT_H
#define TN_SUPPORT_TEXT_H

#include "support/job.h"

/* Start one as {.job = job}. */
typedef struct tn_text {
    tn_job *job;
    char *chars;
    size_t length, capacity;
} tn_text;

void tn_text_add(tn_text *text, const char *format, ...) TN_PRINTF(2);
void tn_text_add_bytes(tn_text *text, const void *bytes, size_t count);
const char *tn_text_string(const tn_text *text);

const char *tn_string(tn_job *job, const char *format, ...) TN_PRINTF(2);

/* The shortest digits that read back as `value`, which is finite, with a point or an exponent, and
 * the same in every locale. */
const char *tn_float_string(tn_job *job, float value);

/* "1x3x224x224", with "?" for an open dimension; "scalar" for rank 0. */
const char *tn_shape_string(tn_job *job, const tn_shape *shape);

#endif
