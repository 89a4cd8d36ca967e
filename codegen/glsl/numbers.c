#include "glsl/numbers.h"

#include "glsl/stage.h"

#include <stdlib.h>
#include <string.h>

/* Of the numbers of one shader that become uniforms, so that they take few registers. */
enum {
    MOST_DIFFERENCES = 24
};

typedef struct entry {
    const tn_shader **shader;
    const char *key; /* by which entries are grouped */
} entry;

static int compare_keys(const void *a, const void *b)
{
    const entry *left = a, *right = b;
    const int by_count = (*left->shader)->number_count - (*right->shader)->number_count;
    return by_count ? by_count : strcmp(left->key, right->key);
}

/* Calls `visit` for each group of entries with the same key and as many numbers. */
static void for_each_group(const tn_schedule *schedule, entry *entries, int count,
                           void (*visit)(const tn_schedule *schedule, entry *group, int count))
{
    qsort(entries, count, sizeof *entries, compare_keys);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_keys(&entries[first], &entries[end]) == 0)
            end++;
        visit(schedule, entries + first, end - first);
    }
}

/* For stages with one source: makes their key that source with every number a uniform. */
static void blank_out_numbers(const tn_schedule *schedule, entry *group, int count)
{
    const tn_shader *first = *group->shader;
    if (!first->number_count)
        return;
    bool *all = TN_NEW(first->job, bool, first->number_count);
    memset(all, true, first->number_count * sizeof *all);
    const char *key = tn_print_stage(schedule, first->stage, all)->source;
    for (int i = 0; i < count; i++)
        group[i].key = key;
}

/* For stages that differ at most in their numbers: prints them again with one source. */
static void unite(const tn_schedule *schedule, entry *group, int count)
{
    const tn_shader *first = *group->shader;
    bool *differs = TN_NEW(first->job, bool, first->number_count);
    int differences = 0;
    for (int k = 0; k < first->number_count; k++) {
        for (int i = 1; i < count; i++)
            differs[k] |= (*group[i].shader)->numbers[k] != first->numbers[k];
        differences += differs[k];
    }
    if (!differences || differences > MOST_DIFFERENCES)
        return;
    for (int i = 0; i < count; i++)
        *group[i].shader = tn_print_stage(schedule, (*group[i].shader)->stage, differs);
}

const tn_shader **tn_print_stages(const tn_schedule *schedule)
{
    tn_job *job = schedule->graph->job;
    const int count = schedule->stage_count;
    const tn_shader **shaders = TN_NEW(job, const tn_shader *, count);
    entry *entries = TN_NEW(job, entry, count);
    for (int i = 0; i < count; i++) {
        shaders[i] = tn_print_stage(schedule, schedule->stages[i], NULL);
        entries[i] = (entry){&shaders[i], shaders[i]->source};
    }
    for_each_group(schedule, entries, count, blank_out_numbers);
    for_each_group(schedule, entries, count, unite);
    return shaders;
}
