/* A block for each profile: a header, a row for each node of the model and for each other step, and
 * a total. A time that was not measured, such as a fused node's, is left empty. */
#include "report/benchmark.h"

#include "report/plan.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* NaN until something is added. */
typedef struct cost {
    double real_ms, cpu_ms;
} cost;

static const cost UNMEASURED = {NAN, NAN};

static double add_measured(double sum, double ms)
{
    return isnan(ms) ? sum : fmax(sum, 0) + ms;
}

static cost add_step(cost sum, const step *timed)
{
    return (cost){add_measured(sum.real_ms, series_average(&timed->ms)),
                  add_measured(sum.cpu_ms, series_average(&timed->cpu_ms))};
}

/* An apostrophe keeps a spreadsheet from running the text as a formula. */
static void write_text(const char *text, FILE *file)
{
    char *visible = visible_lines(text);
    const char first = visible[strspn(visible, " \n")];
    const bool quoted = strpbrk(visible, ";,\"\n");
    fputs(quoted ? "\"" : "", file);
    fputs(first && strchr("=+-@", first) ? "'" : "", file);
    for (const char *c = visible; *c; c++)
        fprintf(file, *c == '"' ? "\"%c" : "%c", *c);
    fputs(quoted ? "\";" : ";", file);
    free(visible);
}

static void write_row(const char *name, const char *status, const char *type, const char *how,
                      cost spent, FILE *file)
{
    write_text(name, file);
    write_text(status, file);
    write_text(type, file);
    write_text(how, file);
    fprintf(file, "%s;%s\n", isnan(spent.real_ms) ? "" : number_text(spent.real_ms, 3).chars,
            isnan(spent.cpu_ms) ? "" : number_text(spent.cpu_ms, 3).chars);
}

static void write_node(const tn_plan *plan, const tn_node_info *node, cost spent, FILE *file)
{
    const tn_pass_info *pass = tn_plan_pass(plan, node->pass);
    if (!pass)
        write_row(node->name, "Status.OPTIMIZED_OUT", node->op, node_status_name(node->status),
                  spent, file);
    else if (node->status == TN_NODE_FUSED)
        write_row(node->name, "Status.NOT_RUN", node->op, pass->name, spent, file);
    else
        write_row(node->name, "Status.EXECUTED", node->op, pass->kernel, spent, file);
}

/* A node may take several passes. */
static void write_nodes(const profile *measured, FILE *file)
{
    const tn_plan_info *info = tn_plan_get_info(measured->plan);
    cost *costs = allocate(info->node_count, sizeof *costs);
    for (int node = 0; node < info->node_count; node++)
        costs[node] = UNMEASURED;
    for (int pass = 0; pass < info->pass_count; pass++) {
        const int node = pass_main_node(measured->plan, pass);
        if (node >= 0)
            costs[node] = add_step(costs[node], profile_pass(measured, pass));
    }
    for (int node = 0; node < info->node_count; node++)
        write_node(measured->plan, tn_plan_node(measured->plan, node), costs[node], file);
    free(costs);
}

static void write_block(const profile *measured, FILE *file)
{
    fputs("layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)\n", file);
    write_nodes(measured, file);
    cost total = UNMEASURED;
    for (int i = 0; i < measured->step_count; i++) {
        const step *timed = &measured->steps[i];
        total = add_step(total, timed);
        if (!timed->pass || timed->pass->node_count == 0)
            write_row(timed->name, "Status.EXECUTED", timed->type,
                      timed->pass ? timed->pass->kernel : "transfer", add_step(UNMEASURED, timed),
                      file);
    }
    write_row("Total", "", "", "", total, file);
}

void benchmark_write_csv(const benchmark *result, FILE *file)
{
    for (int i = 0; i < result->profile_count; i++) {
        fputs(i ? "\n" : "", file);
        write_block(&result->profiles[i], file);
    }
}
