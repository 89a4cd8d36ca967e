#include "report/benchmark.h"

#include "report/plan.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TOP_COUNT 10
#define TYPE_WIDTH 24
#define PLAUSIBLE_GAP 0.25 /* between the sum of the steps and a whole run */

/* A line of a table: one step, or all the steps of a type. */
typedef struct row {
    const step *source;
    int count, draws;
    double ms, macs, result_bytes, moved_bytes;
} row;

void print_title(const char *title, FILE *file)
{
    static const char RULE[] = "==============================";
    fputc('\n', file);
    print_line(file, "%s %s %s", RULE, title, RULE);
}

static void print_timer(const tn_timer_info *timer, FILE *file)
{
    fprintf(file, "Timer:    %s%s\n", tn_timer_name(timer->method),
            timer->forced ? " (forced)" : "");
    for (int i = 0; i < timer->rejected_count; i++) {
        const tn_timer_rejection *rejected = &timer->rejected[i];
        print_line(file, "          %s %s: %s",
                   rejected->method == timer->method ? "WARNING: do not trust" : "rejected",
                   tn_timer_name(rejected->method), rejected->reason);
    }
}

static void print_phase(const char *name, const series *times, FILE *file)
{
    const statistics all = series_statistics(times);
    const double columns[] = {all.first, all.min, all.max, all.avg, all.std, all.median, all.p95};
    fprintf(file, "%-18s %6d", name, all.count);
    for (int i = 0; i < COUNT_OF(columns); i++)
        fprintf(file, " %10s", number_text(columns[i], 3).chars);
    fputc('\n', file);
}

static void print_single_phase(const char *name, double ms, FILE *file)
{
    print_phase(name, &(series){.count = 1, .values = &ms}, file);
}

static void print_phases(const profile *measured, FILE *file)
{
    fprintf(file, "\n%-18s %6s %10s %10s %10s %10s %10s %10s %10s\n", "Wall time in ms", "count",
            "first", "min", "max", "avg", "std", "median", "p95");
    print_single_phase("Init", measured->init_ms, file);
    print_single_phase("  import", measured->import_ms, file);
    print_single_phase("  compile", measured->compile_ms, file);
    print_single_phase("  shader link", measured->link_ms, file);
    print_single_phase("  weight upload", measured->weights_ms, file);
    print_single_phase("First run", measured->first_ms, file);
    print_phase("Warm-up", &measured->warmup, file);
    print_phase("Steady state", &measured->steady, file);
    print_phase("  with timers", &measured->timed, file);
    fprintf(file,
            "\nInference timings in us: Init: %.0f, First inference: %.0f, Warmup (avg): %s, "
            "Inference (avg): %.1f\n",
            measured->init_ms * 1e3, measured->first_ms * 1e3,
            number_text(series_average(&measured->warmup) * 1e3, 1).chars,
            series_average(&measured->steady) * 1e3);
}

static row row_of(const step *source)
{
    return (row){.source = source,
                 .count = 1,
                 .draws = source->pass ? source->pass->draw_count : 0,
                 .ms = series_average(&source->ms),
                 .macs = source->pass ? (double)source->pass->macs : 0,
                 .result_bytes = (double)source->result_bytes,
                 .moved_bytes = (double)source->moved_bytes};
}

/* Unmeasured rows come last, and equal ones stay in run order. */
static int slowest_first(const void *a, const void *b)
{
    const row *left = a, *right = b;
    const double gap = fmax(right->ms, 0) - fmax(left->ms, 0);
    return gap != 0 ? (gap > 0) - (gap < 0) : (int)(left->source - right->source);
}

/* Returns how many rows are left. */
static int merge_types(row *rows, int count)
{
    int types = 0;
    for (int i = 0; i < count; i++) {
        row *type = rows;
        while (type < rows + types && strcmp(type->source->type, rows[i].source->type) != 0)
            type++;
        if (type == rows + types) {
            rows[types++] = rows[i];
            continue;
        }
        type->count++;
        type->draws += rows[i].draws;
        type->ms += rows[i].ms;
        type->macs += rows[i].macs;
        type->result_bytes += rows[i].result_bytes;
        type->moved_bytes += rows[i].moved_bytes;
    }
    return types;
}

/* `cumulative` is the time of this row and those above it. */
static void print_row(const row *line, bool by_type, double cumulative, double total, FILE *file)
{
    const step *source = line->source;
    const short_text second = by_type ? number_text(line->count, 0)
                                      : number_text(series_statistics(&source->ms).first, 3);
    print_line(file, "%*s %9s %9s %7s%% %7s%% %10.1f %14d %7d %8s %10.1f%s%s", TYPE_WIDTH,
               by_type ? source->type : source->operators, second.chars,
               number_text(line->ms, 3).chars, number_text(100 * line->ms / total, 2).chars,
               number_text(100 * cumulative / total, 2).chars, line->result_bytes / 1e3,
               line->count, line->draws,
               number_text(line->macs ? line->macs / line->ms / 1e6 : NAN, 2).chars,
               line->moved_bytes / 1e3, by_type ? "" : "  ", by_type ? "" : source->name);
}

static void print_table(const char *title, const row *rows, int count, bool by_type, double total,
                        FILE *file)
{
    print_title(title, file);
    fprintf(file, "%*s %9s %9s %8s %8s %10s %14s %7s %8s %10s%s\n", TYPE_WIDTH,
            by_type ? "[Node type]" : "[node type]", by_type ? "[count]" : "[first]", "[avg ms]",
            by_type ? "[avg %]" : "[%]", by_type ? "[cdf %]" : "[cdf%]", "[mem KB]",
            "[times called]", "[draws]", "[GMAC/s]", "[moved KB]", by_type ? "" : "  [Name]");
    double cumulative = 0;
    for (int i = 0; i < count; i++) {
        cumulative += fmax(rows[i].ms, 0);
        print_row(&rows[i], by_type, cumulative, total, file);
    }
}

static void print_other_nodes(const tn_plan *plan, FILE *file)
{
    bool any = false;
    for (int i = 0; i < tn_plan_get_info(plan)->node_count; i++) {
        const tn_node_info *node = tn_plan_node(plan, i);
        if (node->status == TN_NODE_EXECUTED)
            continue;
        if (!any) {
            print_title("Nodes without a pass of their own", file);
            fprintf(file, "%*s  %-8s  %s\n", TYPE_WIDTH, "[node type]", "[status]", "[Name]");
        }
        any = true;
        const tn_pass_info *host = tn_plan_pass(plan, node->pass);
        print_line(file, "%*s  %-8s  %s%s%s", TYPE_WIDTH, node->op, node_status_name(node->status),
                   node->name, host ? ", into " : "", host ? host->name : "");
    }
}

static void print_reconciliation(const profile *measured, double total, FILE *file)
{
    const double median = series_statistics(&measured->steady).median;
    fprintf(file,
            "\nThe passes sum to %s ms, and to %s ms with upload and read-back. The median run, "
            "without timers, takes %s ms.\n",
            number_text(profile_passes_ms(measured), 3).chars, number_text(total, 3).chars,
            number_text(median, 3).chars);
    if (fabs(total - median) > PLAUSIBLE_GAP * median)
        fputs("WARNING: those differ by over 25%. Timing each pass changes how the work overlaps, "
              "or the machine is busy.\n",
              file);
    if (measured->discarded_runs)
        print_line(file, "WARNING: the pass times of %d of %d runs were discarded: %s",
                   measured->discarded_runs, measured->timed.count, measured->discard_reason);
}

static void print_steps(const profile *measured, FILE *file)
{
    const int count = measured->step_count;
    row *rows = allocate(count, sizeof *rows);
    double total = 0;
    for (int i = 0; i < count; i++) {
        rows[i] = row_of(&measured->steps[i]);
        total += fmax(rows[i].ms, 0);
    }
    print_table("Run Order", rows, count, false, total, file);
    print_other_nodes(measured->plan, file);
    qsort(rows, count, sizeof *rows, slowest_first);
    print_table("Top by Computation Time", rows, count < TOP_COUNT ? count : TOP_COUNT, false,
                total, file);
    const int types = merge_types(rows, count);
    qsort(rows, types, sizeof *rows, slowest_first);
    print_table("Summary by node type", rows, types, true, total, file);
    print_reconciliation(measured, total, file);
    free(rows);
}

static void print_cache_use(const profile *measured, const tn_device_info *device, FILE *file)
{
    fprintf(file, "Cache:    %d of %d programs came from the cache%s\n",
            measured->programs_from_cache, measured->programs_linked,
            device->program_binaries ? "" : "; the driver offers no program binaries");
}

void benchmark_print(const benchmark *result, FILE *file)
{
    print_line(file, "Renderer: %s, %s", result->device->renderer, result->device->version);
    print_timer(result->timer, file);
    for (int i = 0; i < result->profile_count; i++) {
        const profile *measured = &result->profiles[i];
        if (result->profile_count > 1) {
            fputc('\n', file);
            print_line(file, "%c:        %s", 'A' + i, measured->label);
        }
        print_line(file, "Model:    %s", measured->model);
        print_cache_use(measured, result->device, file);
        print_phases(measured, file);
        print_steps(measured, file);
        plan_print_totals(measured->plan, file);
    }
    fprintf(file, "\nPeak host memory: %s; creating the context took %.1f ms\n",
            amount_text((double)result->peak_host_bytes, "B").chars, result->context_ms);
    if (result->profile_count > 1)
        comparison_print(result, file);
}
