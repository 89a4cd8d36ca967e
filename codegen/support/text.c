#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *extend(tn_text *text, size_t count)
{
    if (text->length + count >= text->capacity) {
        text->capacity = text->capacity * 2 + count + 1;
        char *grown = tn_alloc(text->job, text->capacity, 1);
        text->chars = text->chars ? memcpy(grown, text->chars, text->length) : grown;
    }
    text->length += count;
    return text->chars + text->length - count;
}

static void add_formatted(tn_text *text, const char *format, va_list arguments)
{
    va_list measuring;
    va_copy(measuring, arguments);
    const int count = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    if (count > 0)
        vsnprintf(extend(text, count), (size_t)count + 1, format, arguments);
}

void tn_text_add(tn_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

void tn_text_add_bytes(tn_text *text, const void *bytes, size_t count)
{
    if (count)
        memcpy(extend(text, count), bytes, count);
}

const char *tn_text_string(const tn_text *text)
{
    return text->chars ? text->chars : "";
}

const char *tn_string(tn_job *job, const char *format, ...)
{
    tn_text text = {.job = job};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(&text, format, arguments);
    va_end(arguments);
    return tn_text_string(&text);
}

const char *tn_float_string(tn_job *job, float value)
{
    char local[48];
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, (double)value);
        if (strtof(local, NULL) == value)
            break;
    }
    /* Whatever follows the integer part and is no digit or exponent is the locale's point. */
    const int whole = (int)strspn(local, "-0123456789");
    const char *rest = local + whole + strcspn(local + whole, "0123456789e");
    if (*rest == 'e')
        return tn_string(job, "%s", local);
    return tn_string(job, "%.*s.%s", whole, local, *rest ? rest : "0");
}

const char *tn_shape_string(tn_job *job, const tn_shape *shape)
{
    tn_text text = {.job = job};
    for (int axis = 0; axis < shape->rank; axis++) {
        tn_text_add(&text, "%s", axis ? "x" : "");
        if (shape->dims[axis] < 0)
            tn_text_add(&text, "?");
        else
            tn_text_add(&text, "%d", shape->dims[axis]);
    }
    return shape->rank ? tn_text_string(&text) : "scalar";
}
