#include "command/measure.h"

#include "report/text.h"
#include "texelnet/timing.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_MS 100

void show_progress(const char *text)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%s\x1b[K", text);
}

double measure_span(const variant *subject, const char *name, double start)
{
    const double duration = clock_ms() - start;
    profile_add_span(subject->measured, name, start - subject->epoch, duration);
    return duration;
}

static void pause_for(double seconds)
{
    if (seconds > 0)
        nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
}

static tn_status run_whole(variant *subject, const char *name, double *ms, tn_error *error)
{
    const double start = clock_ms();
    const tn_status status = instance_infer(&subject->loaded, error);
    *ms = measure_span(subject, name, start);
    return status;
}

tn_status measure_first_run(variant *subject, tn_error *error)
{
    return run_whole(subject, "first run", &subject->measured->first_ms, error);
}

/* Waits for the GPU after the transfer, so that none of it is charged to a pass. */
static tn_status time_transfer(variant *subject, tn_status (*transfer)(instance *, tn_error *),
                               step *timed, tn_error *error)
{
    const double start = clock_ms();
    tn_status status = transfer(&subject->loaded, error);
    series_add(&timed->cpu_ms, clock_ms() - start);
    if (status == TN_OK)
        status = tn_device_finish(subject->device, error);
    series_add(&timed->ms, measure_span(subject, timed->name, start));
    return status;
}

static tn_status time_passes(variant *subject, tn_error *error)
{
    const double start = clock_ms();
    series_add(&subject->measured->passes_start, start - subject->epoch);
    tn_status status = tn_network_run(subject->loaded.network, error);
    if (status == TN_OK)
        status = tn_device_finish(subject->device, error);
    measure_span(subject, "issue the passes and wait", start);
    return status;
}

static tn_status take_pass_times(variant *subject, tn_error *error)
{
    profile *measured = subject->measured;
    const tn_timing *timing = NULL;
    const tn_status status = tn_network_take_timing(subject->loaded.network, &timing, error);
    if (status == TN_OK && !timing)
        return FAIL(error, TN_ERROR_DEVICE,
                    "the driver gave no times for a finished run; try --timer wall-clock");
    if (status != TN_OK)
        return status;
    if (timing->discarded) {
        measured->discarded_runs++;
        measured->discard_reason = timing->discarded;
    }
    for (int pass = 0; pass < tn_plan_get_info(measured->plan)->pass_count; pass++) {
        series_add(&profile_pass(measured, pass)->ms, timing->pass_ms[pass]);
        series_add(&profile_pass(measured, pass)->cpu_ms, timing->submit_ms[pass]);
    }
    return TN_OK;
}

static tn_status run_with_timers(variant *subject, tn_error *error)
{
    profile *measured = subject->measured;
    tn_status status = tn_network_set_timing(subject->loaded.network, true, error);
    const double start = clock_ms();
    if (status == TN_OK)
        status = time_transfer(subject, instance_write, profile_upload(measured), error);
    if (status == TN_OK)
        status = time_passes(subject, error);
    if (status == TN_OK)
        status = time_transfer(subject, instance_read, profile_readback(measured), error);
    series_add(&measured->timed, measure_span(subject, "run with timers", start));
    if (status == TN_OK)
        status = take_pass_times(subject, error);
    return status == TN_OK ? tn_network_set_timing(subject->loaded.network, false, error) : status;
}

typedef enum run_kind {
    WARM_UP,
    WITHOUT_TIMERS,
    WITH_TIMERS,
} run_kind;

static tn_status run_once(variant *subject, run_kind kind, tn_error *error)
{
    if (kind == WITH_TIMERS)
        return run_with_timers(subject, error);
    double ms;
    const tn_status status = run_whole(subject, kind == WARM_UP ? "warm-up" : "run", &ms, error);
    series_add(kind == WARM_UP ? &subject->measured->warmup : &subject->measured->steady, ms);
    return status;
}

/* The variants take turns to go first. */
static tn_status run_each(variant *variants, int count, int round, run_kind kind,
                          const schedule *plan, tn_error *error)
{
    tn_status status = TN_OK;
    for (int i = 0; i < count && status == TN_OK; i++) {
        pause_for(plan->delay_seconds);
        status = run_once(&variants[(round + i) % count], kind, error);
    }
    return status;
}

static void report_round(const char *phase, int round, int least, double *shown_at)
{
    if (clock_ms() < *shown_at + PROGRESS_INTERVAL_MS)
        return;
    *shown_at = clock_ms();
    char text[64];
    snprintf(text, sizeof text, "%s %d of %d", phase, round + 1, round < least ? least : round + 1);
    show_progress(text);
}

tn_status measure_runs(variant *variants, int count, const schedule *plan, tn_error *error)
{
    tn_status status = TN_OK;
    double shown_at = -INFINITY;
    for (int round = 0; round < plan->warmup_runs && status == TN_OK; round++) {
        report_round("Warm-up", round, plan->warmup_runs, &shown_at);
        status = run_each(variants, count, round, WARM_UP, plan, error);
    }
    const double start = clock_ms();
    int rounds = 0;
    for (bool done = false; !done && status == TN_OK;) {
        report_round("Run", rounds, plan->least_runs, &shown_at);
        status = run_each(variants, count, rounds, WITHOUT_TIMERS, plan, error);
        if (status == TN_OK)
            status = run_each(variants, count, rounds, WITH_TIMERS, plan, error);
        const double seconds = (clock_ms() - start) / 1e3;
        done = (++rounds >= plan->least_runs && seconds >= plan->least_seconds) ||
               seconds >= plan->most_seconds;
    }
    show_progress("");
    if (status == TN_OK && rounds < plan->least_runs)
        print_message("stopped after %d of %d runs, at --max-seconds", rounds, plan->least_runs);
    return status;
}
