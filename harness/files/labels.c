#include "files/labels.h"

#include "files/utf8.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static char *from_utf16(bytes content)
{
    uint64_t (*const unit)(const uint8_t *, int) =
        content.data[0] == 0xfe ? big_endian : little_endian;
    char *text = allocate(content.size, 2), *end = text;
    for (size_t at = 2; at + 2 <= content.size; at += 2) {
        uint32_t character = (uint32_t)unit(content.data + at, 2);
        if (character >> 10 == 0xd800 >> 10 && at + 4 <= content.size) {
            at += 2;
            character =
                0x10000 + ((character & 0x3ff) << 10 | (unit(content.data + at, 2) & 0x3ff));
        }
        end = utf8_put(end, character);
    }
    return text;
}

static char *from_windows_1252(bytes content)
{
    /* Where it departs from Latin-1. */
    static const uint16_t FROM_0X80[32] = {
        0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021, 0x2c6,  0x2030, 0x160,
        0x2039, 0x152,  0x8d,   0x17d,  0x8f,   0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};
    char *text = allocate(content.size + 1, 3), *end = text;
    for (size_t at = 0; at < content.size; at++) {
        const uint8_t byte = content.data[at];
        end = utf8_put(end, byte >= 0x80 && byte < 0xa0 ? FROM_0X80[byte - 0x80] : byte);
    }
    return text;
}

static bool is_utf8(const char *text)
{
    while (*text)
        if (utf8_next(&text) == UTF8_INVALID)
            return false;
    return true;
}

/* NULL if the content, which ends in a zero byte, is not text. */
static char *decode(bytes content)
{
    const char *text = (const char *)content.data;
    if (bytes_start_with(content, "\xff\xfe") || bytes_start_with(content, "\xfe\xff"))
        return from_utf16(content);
    if (strlen(text) < content.size)
        return NULL;
    if (bytes_start_with(content, BYTE_ORDER_MARK))
        return string_format("%s", text + strlen(BYTE_ORDER_MARK));
    return is_utf8(text) ? string_format("%s", text) : from_windows_1252(content);
}

static void split_lines(label_list *labels)
{
    size_t line_count = 1;
    for (const char *c = labels->text; *c; c++)
        line_count += *c == '\n' || *c == '\r';
    labels->names = allocate(line_count, sizeof *labels->names);
    char *line = labels->text;
    for (size_t index = 0; *line; index++) {
        line += strspn(line, " \t");
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
        while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = 0;
        labels->names[index] = line;
        if (*line)
            labels->count = index + 1;
        line = next;
    }
}

static tn_status parse(bytes content, label_list *labels, tn_error *error)
{
    const char *mistake = describe_mistaken_file(content);
    if (mistake)
        return FAIL(error, TN_ERROR_INVALID, "%s", mistake);
    labels->text = decode(content);
    if (!labels->text)
        return FAIL(error, TN_ERROR_INVALID, "this is not text; save it as UTF-8, a label a line");
    split_lines(labels);
    return TN_OK;
}

tn_status labels_read(const char *path, label_list *labels, tn_error *error)
{
    *labels = (label_list){0};
    uint8_t *data;
    size_t size;
    tn_status status = read_file(path, &data, &size, error);
    if (status == TN_OK)
        status = parse((bytes){data, size}, labels, error);
    free(data);
    return error_about(path, status, error);
}

void labels_free(label_list *labels)
{
    free(labels->text);
    free(labels->names);
}
