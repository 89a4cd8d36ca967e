/* Command-line options, described by tables from which both the parser and --help work. */
#ifndef HARNESS_COMMAND_OPTIONS_H
#define HARNESS_COMMAND_OPTIONS_H

#include "files/support.h"

#include <stdio.h>

typedef struct text_list {
    int count;
    const char **items;
} text_list;

/* Each kind says what type its field has. */
typedef enum option_kind {
    OPTION_FLAG,           /* bool */
    OPTION_TEXT,           /* const char * */
    OPTION_TEXTS,          /* text_list: it may repeat */
    OPTION_OPTIONAL_TEXTS, /* the same, given as --name=TEXT, or as --name, which adds "" */
    OPTION_CHOICE,         /* int or enum: the position of the word in a `value` like "on|off" */
    OPTION_WHOLE,          /* int, from 0 */
    OPTION_POSITIVE,       /* int, from 1 */
    OPTION_SECONDS,        /* double, from 0 */
    OPTION_NUMBERS,        /* number_list: "0.5" or "1/58.4,1/57.1,1/57.4" */
    OPTION_RANGE,          /* number_list of two, in rising order */
} option_kind;

/* A table ends with {0}. */
typedef struct option {
    const char *name; /* "--input" */
    const char *short_name;
    option_kind kind;
    size_t offset;     /* of its field */
    const char *value; /* what --help calls it */
    const char *help;
} option;

/* A table, and the struct that holds its fields and their defaults. A list ends with {0}. */
typedef struct option_group {
    const char *title;
    const option *options;
    void *values;
} option_group;

/* Takes --name VALUE and --name=VALUE, anywhere among the operands until "--". It stops at --help
 * and sets `help`. `arguments` ends with NULL. */
tn_status options_parse(const option_group *groups, char **arguments, text_list *operands,
                        bool *help, tn_error *error);
void options_print(const option_group *groups, FILE *file);

#endif
