/* Printing for people. A name from a model may hold anything, so whatever could move the cursor,
 * break a line or reorder the text is shown as an escape such as \n or \x1b. */
#ifndef HARNESS_REPORT_TEXT_H
#define HARNESS_REPORT_TEXT_H

#include "files/support.h"

#include <stdio.h>

/* The escaped text with its newlines kept, which is valid UTF-8, for the caller to free. */
char *visible_lines(const char *text);

/* One line, escaped, and a newline. */
void print_line(FILE *file, const char *format, ...) PRINTF_LIKE(2);

/* The same on standard error, after the program's name. */
#define print_message(...) print_line(stderr, "texelnet: " __VA_ARGS__)

/* Text whose newlines are its own. */
void print_lines(FILE *file, const char *text);

/* "3.21 M" for a unit of "", "13.9 MB" for "B": powers of 1000. */
short_text amount_text(double amount, const char *unit);

/* With `decimals` digits after the point, or more if it would read as 0; "-" for NaN. */
short_text number_text(double number, int decimals);

#endif
