/* Runs the variants of a benchmark in turn, so that whatever else the machine does hits them alike.
 * In each round a variant runs twice: untouched, for the time of a whole run, and with timers. */
#ifndef HARNESS_COMMAND_MEASURE_H
#define HARNESS_COMMAND_MEASURE_H

#include "command/instance.h"
#include "report/profile.h"

typedef struct schedule {
    int warmup_runs, least_runs;
    double least_seconds, most_seconds, delay_seconds;
} schedule;

typedef struct variant {
    instance loaded;
    profile *measured;
    tn_device *device;
    double epoch; /* clock_ms at the start of the benchmark */
} variant;

tn_status measure_first_run(variant *subject, tn_error *error);

/* The warm-up and the steady state. */
tn_status measure_runs(variant *variants, int count, const schedule *plan, tn_error *error);

/* Notes a span from `start`, a value of clock_ms, until now. Gives its length. */
double measure_span(const variant *subject, const char *name, double start);

/* Replaces the line of progress, if standard error is a terminal; "" clears it. */
void show_progress(const char *text);

#endif
