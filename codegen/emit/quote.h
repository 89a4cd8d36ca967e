/* Text from a model, made harmless for the place that it is printed in. */
#ifndef TN_EMIT_QUOTE_H
#define TN_EMIT_QUOTE_H

#include "support/text.h"

/* For a comment in C, GLSL, JavaScript or an mpv shader. It may be shortened. */
const char *tn_comment_string(tn_job *job, const char *name);

/* A JSON string in plain ASCII, with its quotes, which is also safe in JavaScript and HTML. */
const char *tn_json_string(tn_job *job, const char *name);

/* JSON has no infinity, so that is a number too large for a float. NaN is null. */
const char *tn_json_float(tn_job *job, float value);

/* "[1, 2, 3]" for the brackets "[]". */
const char *tn_int_list(tn_job *job, const char *brackets, const int *values, int count);

#endif
