#include "report/json.h"

#include "files/utf8.h"

#include <math.h>

static void new_line(const json *out)
{
    fprintf(out->file, "\n%*s", 2 * out->depth, "");
}

static void begin_item(json *out, const char *key, bool is_plain)
{
    if (out->has_items)
        fputc(',', out->file);
    out->on_one_line &= is_plain && !key;
    if (out->depth > 0 && !out->on_one_line)
        new_line(out);
    else if (out->has_items)
        fputc(' ', out->file);
    if (key)
        fprintf(out->file, "\"%s\": ", key);
    out->has_items = true;
}

void json_open(json *out, const char *key, char bracket)
{
    begin_item(out, key, false);
    fputc(bracket, out->file);
    *out = (json){out->file, out->depth + 1, .has_items = false, .on_one_line = true};
}

void json_close(json *out, char bracket)
{
    out->depth--;
    if (!out->on_one_line)
        new_line(out);
    fprintf(out->file, "%c%s", bracket, out->depth ? "" : "\n");
    *out = (json){out->file, out->depth, .has_items = true, .on_one_line = false};
}

/* Only printable ASCII is written as it is. */
static void write_character(uint32_t character, FILE *file)
{
    if (character == UTF8_INVALID)
        fputs("\\ufffd", file);
    else if (character == '"' || character == '\\' || character == '\n')
        fprintf(file, "\\%c", character == '\n' ? 'n' : (int)character);
    else if (character > 0xffff)
        fprintf(file, "\\u%04x\\u%04x", (unsigned)(0xd800 + ((character - 0x10000) >> 10)),
                (unsigned)(0xdc00 + (character & 0x3ff)));
    else if (character < ' ' || character > '~' || character == '<')
        fprintf(file, "\\u%04x", (unsigned)character);
    else
        fputc((int)character, file);
}

void json_text(json *out, const char *key, const char *text)
{
    begin_item(out, key, true);
    if (!text) {
        fputs("null", out->file);
        return;
    }
    fputc('"', out->file);
    while (*text)
        write_character(utf8_next(&text), out->file);
    fputc('"', out->file);
}

void json_number(json *out, const char *key, double number)
{
    begin_item(out, key, true);
    if (isfinite(number))
        fprintf(out->file, number == floor(number) ? "%.0f" : "%.12g", number);
    else
        fputs("null", out->file);
}

void json_bool(json *out, const char *key, bool value)
{
    begin_item(out, key, true);
    fputs(value ? "true" : "false", out->file);
}

void json_shape(json *out, const char *key, const tn_shape *shape)
{
    json_open(out, key, '[');
    for (int axis = 0; axis < shape->rank; axis++)
        json_number(out, NULL, shape->dims[axis]);
    json_close(out, ']');
}
