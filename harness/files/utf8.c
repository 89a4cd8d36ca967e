#include "files/utf8.h"

/* The smallest character that needs so many bytes after the first. */
static const uint32_t SMALLEST[] = {0, 0x80, 0x800, 0x10000};

uint32_t utf8_next(const char **text)
{
    const uint8_t *at = (const uint8_t *)(*text)++;
    if (at[0] < 0x80)
        return at[0];
    if (at[0] < 0xc0 || at[0] >= 0xf8)
        return UTF8_INVALID;
    const int following = 1 + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    uint32_t character = at[0] & (0x3f >> following);
    for (int i = 1; i <= following; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return UTF8_INVALID;
        character = character << 6 | (at[i] & 0x3f);
    }
    if (character < SMALLEST[following] || character > 0x10ffff || character >> 11 == 0xd800 >> 11)
        return UTF8_INVALID;
    *text += following;
    return character;
}

char *utf8_put(char *text, uint32_t character)
{
    static const uint8_t LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    int following = 0;
    while (following < 3 && character >= SMALLEST[following + 1])
        following++;
    *text++ = (char)(LEADS[following] | character >> 6 * following);
    while (following--)
        *text++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return text;
}
