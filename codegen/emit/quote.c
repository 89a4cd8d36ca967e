#include "emit/quote.h"

#include <math.h>
#include <string.h>

enum {
    MAX_COMMENT_LENGTH = 72,
    REPLACEMENT_CHARACTER = 0xfffd,
};

static bool is_plain(uint32_t c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           (c && c < 0x80 && strchr(" _-./:,;()[]+=", (int)c));
}

const char *tn_comment_string(tn_job *job, const char *name)
{
    tn_text text = {.job = job};
    for (; *name && text.length < MAX_COMMENT_LENGTH; name++)
        tn_text_add_bytes(&text, is_plain((unsigned char)*name) ? name : "_", 1);
    tn_text_add(&text, "%s", *name ? "..." : "");
    return tn_text_string(&text);
}

/* Takes one character of UTF-8, or one byte of anything else. */
static uint32_t take_character(const unsigned char **bytes)
{
    static const uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *first = (*bytes)++;
    if (*first < 0x80)
        return *first;
    if (*first < 0xc0 || *first >= 0xf8)
        return REPLACEMENT_CHARACTER;
    const int following = 1 + (*first >= 0xe0) + (*first >= 0xf0);
    uint32_t c = *first & 0x3fu >> following;
    for (int i = 1; i <= following; i++) {
        if ((first[i] & 0xc0) != 0x80)
            return REPLACEMENT_CHARACTER;
        c = c << 6 | (first[i] & 0x3f);
    }
    if (c < LEAST[following] || c > 0x10ffff || (c >= 0xd800 && c < 0xe000))
        return REPLACEMENT_CHARACTER;
    *bytes += following;
    return c;
}

const char *tn_json_string(tn_job *job, const char *name)
{
    tn_text text = {.job = job};
    for (const unsigned char *rest = (const unsigned char *)name; *rest;) {
        const unsigned c = take_character(&rest);
        if (is_plain(c))
            tn_text_add(&text, "%c", (int)c);
        else if (c < 0x10000)
            tn_text_add(&text, "\\u%04x", c);
        else
            tn_text_add(&text, "\\u%04x\\u%04x", 0xd800 + ((c - 0x10000) >> 10),
                        0xdc00 + (c & 0x3ff));
    }
    return tn_string(job, "\"%s\"", tn_text_string(&text));
}

const char *tn_json_float(tn_job *job, float value)
{
    if (isfinite(value))
        return tn_float_string(job, value);
    return isnan(value) ? "null" : value > 0 ? "1e39" : "-1e39";
}

const char *tn_int_list(tn_job *job, const char *brackets, const int *values, int count)
{
    tn_text text = {.job = job};
    for (int i = 0; i < count; i++)
        tn_text_add(&text, "%s%d", i ? ", " : "", values[i]);
    return tn_string(job, "%c%s%c", brackets[0], tn_text_string(&text), brackets[1]);
}
