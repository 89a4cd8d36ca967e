/* Each profile is a process, with a thread for the CPU and one for the GPU. Timers give a pass's
 * length but not its start, so passes are laid end to end, and the thread's name says so. */
#include "report/benchmark.h"

#include <math.h>

enum {
    CPU_THREAD = 1,
    GPU_THREAD = 2,
};

static void open_event(json *out, const char *name, const char *phase, int process, int thread)
{
    json_open(out, NULL, '{');
    json_text(out, "name", name);
    json_text(out, "ph", phase);
    json_number(out, "pid", process);
    json_number(out, "tid", thread);
}

static void write_name(json *out, const char *kind, int process, int thread, const char *name)
{
    open_event(out, kind, "M", process, thread);
    json_open(out, "args", '{');
    json_text(out, "name", name);
    json_close(out, '}');
    json_close(out, '}');
}

/* In microseconds. Both ends are rounded to nanoseconds, so that neighbours do not overlap. */
static void open_span(json *out, span part, int process, int thread)
{
    const double start = round(part.start * 1e6), end = round((part.start + part.duration) * 1e6);
    open_event(out, part.name, "X", process, thread);
    json_text(out, "cat", thread == GPU_THREAD ? "gpu" : "cpu");
    json_number(out, "ts", start / 1e3);
    json_number(out, "dur", (end - start) / 1e3);
}

static void write_passes(json *out, const profile *measured, int process)
{
    double now = 0;
    for (int run = 0; run < measured->timed.count; run++) {
        now = fmax(now, measured->passes_start.values[run]);
        for (int i = 0; i < measured->step_count; i++) {
            const step *timed = &measured->steps[i];
            const double ms = timed->ms.values[run];
            if (!timed->pass || isnan(ms))
                continue;
            open_span(out, (span){timed->name, now, ms}, process, GPU_THREAD);
            json_open(out, "args", '{');
            json_text(out, "op", timed->operators);
            json_text(out, "kernel", timed->pass->kernel);
            json_number(out, "draws", timed->pass->draw_count);
            json_close(out, '}');
            json_close(out, '}');
            now += ms;
        }
    }
}

static void write_process(json *out, const profile *measured, int process)
{
    write_name(out, "process_name", process, CPU_THREAD, measured->label);
    write_name(out, "thread_name", process, CPU_THREAD, "CPU");
    write_name(out, "thread_name", process, GPU_THREAD, "GPU (start times are synthetic)");
    for (int i = 0; i < measured->span_count; i++) {
        open_span(out, measured->spans[i], process, CPU_THREAD);
        json_close(out, '}');
    }
    write_passes(out, measured, process);
}

void benchmark_write_trace(const benchmark *result, FILE *file)
{
    json out = {.file = file};
    json_open(&out, NULL, '{');
    json_text(&out, "displayTimeUnit", "ms");
    json_open(&out, "otherData", '{');
    benchmark_write_device(&out, result);
    json_close(&out, '}');
    json_open(&out, "traceEvents", '[');
    for (int i = 0; i < result->profile_count; i++)
        write_process(&out, &result->profiles[i], i + 1);
    json_close(&out, ']');
    json_close(&out, '}');
}
