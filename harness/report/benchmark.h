/* A finished benchmark, and the forms that it is reported in. */
#ifndef HARNESS_REPORT_BENCHMARK_H
#define HARNESS_REPORT_BENCHMARK_H

#include "report/comparison.h"
#include "report/json.h"
#include "texelnet/timing.h"

typedef struct benchmark {
    const tn_device_info *device;
    const tn_timer_info *timer;
    double context_ms; /* to create the GL context, which no profile counts */
    uint64_t peak_host_bytes;
    int profile_count; /* 2 in a comparison, otherwise 1 */
    profile profiles[2];
    comparison compared;
} benchmark;

/* For the terminal, in the manner of TFLite's benchmark_model. */
void benchmark_print(const benchmark *result, FILE *file);
void comparison_print(const benchmark *result, FILE *file);
void print_title(const char *title, FILE *file);

void benchmark_write_json(const benchmark *result, FILE *file);
void benchmark_write_csv(const benchmark *result, FILE *file);   /* OpenVINO's detailed counters */
void benchmark_write_trace(const benchmark *result, FILE *file); /* Chrome's trace events */
void benchmark_write_html(const benchmark *result, FILE *file);

/* Each adds members to an open object: the renderer and its timer, or the whole JSON report. */
void benchmark_write_device(json *out, const benchmark *result);
void benchmark_write_members(json *out, const benchmark *result);

#endif
