#ifndef HARNESS_FILES_UTF8_H
#define HARNESS_FILES_UTF8_H

#include <stdint.h>

#define UTF8_INVALID UINT32_MAX

/* Gives the character at `*text`, which ends in a zero byte, and steps over it. For a byte that
 * starts no valid sequence it gives UTF8_INVALID, and steps over that byte. */
uint32_t utf8_next(const char **text);

/* Writes one to four bytes, and gives the position after them. */
char *utf8_put(char *text, uint32_t character);

#endif
