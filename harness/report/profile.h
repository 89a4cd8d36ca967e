/* What a benchmark measured of one plan. Times are in milliseconds. */
#ifndef HARNESS_REPORT_PROFILE_H
#define HARNESS_REPORT_PROFILE_H

#include "report/statistics.h"
#include "texelnet/plan.h"

/* A part of a timed run: the upload, a pass or the read-back. */
typedef struct step {
    const char *name;
    char *operators;          /* "Conv+Clip" */
    char *type;               /* what it is summed up under: "Conv" */
    const tn_pass_info *pass; /* NULL for the upload and the read-back */
    uint64_t result_bytes, moved_bytes;
    series ms, cpu_ms;
} step;

/* Something that the CPU did, from the start of the benchmark. */
typedef struct span {
    const char *name;
    double start, duration;
} span;

typedef struct profile {
    const char *label, *model;
    const tn_plan *plan;
    double import_ms, compile_ms, link_ms, weights_ms, init_ms, first_ms;
    int programs_linked, programs_from_cache;
    series warmup, steady; /* whole runs, without timers */
    series timed;          /* whole runs with timers: each step has a value for each */
    series passes_start;   /* when each of those issued its first pass */
    int step_count;
    step *steps;
    int discarded_runs;
    const char *discard_reason;
    int span_count;
    span *spans;
} profile;

/* The plan must outlive it. */
profile profile_create(const char *label, const char *model, const tn_plan *plan);
void profile_destroy(profile *measured);

step *profile_upload(const profile *measured);
step *profile_pass(const profile *measured, int pass);
step *profile_readback(const profile *measured);

void profile_add_span(profile *measured, const char *name, double start, double duration);

/* The sum of the measured passes' averages; NaN if there are passes and none was measured. */
double profile_passes_ms(const profile *measured);

#endif
