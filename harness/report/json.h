/* Writes indented JSON as it goes. It never writes '<', so its output may stand inside a script
 * element of a page. */
#ifndef HARNESS_REPORT_JSON_H
#define HARNESS_REPORT_JSON_H

#include "texelnet/base.h"

#include <stdio.h>

/* Start one as {.file = file}. */
typedef struct json {
    FILE *file;
    int depth;
    bool has_items;   /* the innermost open object or array */
    bool on_one_line; /* so far it holds only plain values without keys */
} json;

/* `key` is NULL inside an array and at the top. `bracket` is one of {, [, } and ]. */
void json_open(json *out, const char *key, char bracket);
void json_close(json *out, char bracket);

void json_text(json *out, const char *key, const char *text); /* NULL is null */
void json_number(json *out, const char *key, double number);  /* NaN is null */
void json_bool(json *out, const char *key, bool value);
void json_shape(json *out, const char *key, const tn_shape *shape);

#endif
