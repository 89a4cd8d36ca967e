#include "report/benchmark.h"

#include "report/plan.h"

static void write_times(json *out, const series *times)
{
    const statistics all = series_statistics(times);
    json_number(out, "count", all.count);
    json_number(out, "first_ms", all.first);
    json_number(out, "min_ms", all.min);
    json_number(out, "max_ms", all.max);
    json_number(out, "avg_ms", all.avg);
    json_number(out, "std_ms", all.std);
    json_number(out, "median_ms", all.median);
    json_number(out, "p95_ms", all.p95);
    json_open(out, "raw_ms", '[');
    for (int run = 0; run < times->count; run++)
        json_number(out, NULL, times->values[run]);
    json_close(out, ']');
}

static void write_times_as(json *out, const char *key, const series *times)
{
    json_open(out, key, '{');
    write_times(out, times);
    json_close(out, '}');
}

static void write_pass_times(json *out, int pass, const void *measured)
{
    const step *timed = profile_pass(measured, pass);
    json_number(out, "cpu_ms", series_average(&timed->cpu_ms));
    write_times(out, &timed->ms);
}

static void write_profile(json *out, const profile *measured)
{
    json_text(out, "model", measured->model);
    json_number(out, "init_ms", measured->init_ms);
    json_number(out, "first_ms", measured->first_ms);
    json_number(out, "median_ms", series_statistics(&measured->steady).median);
    json_open(out, "init", '{');
    json_number(out, "import_ms", measured->import_ms);
    json_number(out, "compile_ms", measured->compile_ms);
    json_number(out, "link_ms", measured->link_ms);
    json_number(out, "upload_ms", measured->weights_ms);
    json_number(out, "programs_linked", measured->programs_linked);
    json_number(out, "programs_from_cache", measured->programs_from_cache);
    json_close(out, '}');
    write_times_as(out, "warmup", &measured->warmup);
    write_times_as(out, "steady", &measured->steady);
    write_times_as(out, "timed", &measured->timed);
    write_times_as(out, "upload", &profile_upload(measured)->ms);
    write_times_as(out, "readback", &profile_readback(measured)->ms);
    json_number(out, "discarded_runs", measured->discarded_runs);
    plan_write_json(out, measured->plan, write_pass_times, measured);
}

void benchmark_write_device(json *out, const benchmark *result)
{
    const tn_timer_info *timer = result->timer;
    json_text(out, "renderer", result->device->renderer);
    json_text(out, "gl_version", result->device->version);
    json_bool(out, "program_binaries", result->device->program_binaries);
    json_text(out, "timer", tn_timer_name(timer->method));
    json_bool(out, "timer_forced", timer->forced);
    json_open(out, "timers_rejected", '[');
    for (int i = 0; i < timer->rejected_count; i++) {
        json_open(out, NULL, '{');
        json_text(out, "timer", tn_timer_name(timer->rejected[i].method));
        json_text(out, "reason", timer->rejected[i].reason);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_layer(json *out, const char *key, const layer *compared)
{
    json_open(out, key, '{');
    json_text(out, "name", compared->name);
    for (int side = 0; side < 2; side++) {
        const layer_side *part = &compared->sides[side];
        json_open(out, side ? "b" : "a", '{');
        json_number(out, "passes", part->passes);
        json_number(out, "draws", part->draws);
        json_bool(out, "blend", part->blend);
        json_number(out, "avg_ms", part->ms);
        json_close(out, '}');
    }
    json_number(out, "activation_ms", compared->activation_ms);
    json_number(out, "difference_ms", compared->difference_ms);
    json_number(out, "noise_ms", compared->noise_ms);
    json_bool(out, "exceeds_noise", layer_exceeds_noise(compared));
    json_close(out, '}');
}

static void write_comparison(json *out, const benchmark *result)
{
    static const char *const KINDS[] = {
        [COMPARE_FUSION] = "fusion", [COMPARE_BLEND] = "blend", [COMPARE_MODELS] = "models"};
    const comparison *compared = &result->compared;
    json_open(out, "comparison", '{');
    json_text(out, "kind", KINDS[compared->kind]);
    json_open(out, "labels", '[');
    json_text(out, NULL, result->profiles[0].label);
    json_text(out, NULL, result->profiles[1].label);
    json_close(out, ']');
    write_layer(out, "total", &compared->total);
    json_open(out, "layers", '[');
    for (int i = 0; i < compared->layer_count; i++)
        write_layer(out, NULL, &compared->layers[i]);
    json_close(out, ']');
    json_open(out, "b", '{');
    write_profile(out, &result->profiles[1]);
    json_close(out, '}');
    json_close(out, '}');
}

void benchmark_write_members(json *out, const benchmark *result)
{
    benchmark_write_device(out, result);
    json_number(out, "context_ms", result->context_ms);
    json_number(out, "peak_host_bytes", (double)result->peak_host_bytes);
    write_profile(out, &result->profiles[0]);
    if (result->profile_count > 1)
        write_comparison(out, result);
}

void benchmark_write_json(const benchmark *result, FILE *file)
{
    json out = {.file = file};
    json_open(&out, NULL, '{');
    benchmark_write_members(&out, result);
    json_close(&out, '}');
}
