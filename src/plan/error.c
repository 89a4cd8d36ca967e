#include "plan/error.h"

#include <stdio.h>

tn_status tn_error_setv(tn_error *error, tn_status status, const char *format, va_list arguments)
{
    if (!error)
        return status;
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    for (char *c = error->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    return status;
}

tn_status tn_error_set(tn_error *error, tn_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tn_error_setv(error, status, format, arguments);
    va_end(arguments);
    return status;
}

tn_status tn_out_of_memory(tn_error *error)
{
    return tn_error_set(error, TN_ERROR_MEMORY, "out of memory");
}
