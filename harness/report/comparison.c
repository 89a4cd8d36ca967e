/* Steps that do the same work are merged into sets, the layers. In two plans of one model, they are
 * the passes that share a node. Two models share no nodes, so there a pass is paired with one that
 * has the same kernel and does as much work. */
#include "report/comparison.h"

#include "files/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A union-find forest over the steps of the first profile, then those of the second. The root of
 * a set is its lowest member, so layers come out in the order of the first profile. */
typedef struct grouping {
    const profile *profiles;
    int count;
    int *parent;
} grouping;

static int id_of(const grouping *sets, int side, const step *member)
{
    return side * sets->profiles[0].step_count + (int)(member - sets->profiles[side].steps);
}

static int root_of(const grouping *sets, int id)
{
    while (sets->parent[id] != id)
        id = sets->parent[id] = sets->parent[sets->parent[id]];
    return id;
}

static void merge(const grouping *sets, int a, int b)
{
    a = root_of(sets, a);
    b = root_of(sets, b);
    sets->parent[a > b ? a : b] = a > b ? b : a;
}

static void merge_by_nodes(const grouping *sets)
{
    const int node_count = tn_plan_get_info(sets->profiles[0].plan)->node_count;
    int *holder = allocate(node_count, sizeof *holder); /* 0, the upload, holds no node */
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < sets->profiles[side].step_count; i++) {
            const step *member = &sets->profiles[side].steps[i];
            for (int k = 0; member->pass && k < member->pass->node_count; k++) {
                int *held = &holder[member->pass->nodes[k]];
                *held = *held ? *held : id_of(sets, side, member);
                merge(sets, *held, id_of(sets, side, member));
            }
        }
    free(holder);
}

/* The passes that compilers add cannot be told apart, so they make one layer. */
static void merge_added(const grouping *sets)
{
    int first = -1;
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < sets->profiles[side].step_count; i++) {
            const step *member = &sets->profiles[side].steps[i];
            if (member->pass && member->pass->node_count == 0) {
                first = first < 0 ? id_of(sets, side, member) : first;
                merge(sets, first, id_of(sets, side, member));
            }
        }
}

static bool do_the_same_work(const tn_pass_info *a, const tn_pass_info *b, bool by_name)
{
    return a->node_count && b->node_count && a->macs == b->macs &&
           strcmp(a->kernel, b->kernel) == 0 &&
           tn_shape_count(&a->shape) == tn_shape_count(&b->shape) &&
           (!by_name || strcmp(a->name, b->name) == 0);
}

/* Pairs passes that are still alone, in order. `paired` is for the steps of the first profile. */
static void pair_passes(const grouping *sets, bool *paired, bool by_name)
{
    const profile *first = &sets->profiles[0], *second = &sets->profiles[1];
    for (int a = 0; a < first->step_count; a++)
        for (int b = 0; b < second->step_count && first->steps[a].pass && !paired[a]; b++) {
            const int id = first->step_count + b;
            paired[a] = second->steps[b].pass && sets->parent[id] == id &&
                        do_the_same_work(first->steps[a].pass, second->steps[b].pass, by_name);
            if (paired[a])
                merge(sets, a, id);
        }
}

static grouping group_steps(comparison_kind kind, const profile profiles[2])
{
    grouping sets = {profiles, profiles[0].step_count + profiles[1].step_count, NULL};
    sets.parent = allocate(sets.count, sizeof *sets.parent);
    for (int id = 0; id < sets.count; id++)
        sets.parent[id] = id;
    merge(&sets, 0, id_of(&sets, 1, profile_upload(&profiles[1])));
    merge(&sets, profiles[0].step_count - 1, id_of(&sets, 1, profile_readback(&profiles[1])));
    merge_added(&sets);
    if (kind == COMPARE_MODELS) {
        bool *paired = allocate(profiles[0].step_count, sizeof *paired);
        pair_passes(&sets, paired, true);
        pair_passes(&sets, paired, false);
        free(paired);
    } else {
        merge_by_nodes(&sets);
    }
    return sets;
}

/* Run by run, so that a time that is missing from one part is missing from the sum. */
static void accumulate(series *sum, const series *part, double sign)
{
    while (sum->count < part->count)
        series_add(sum, 0);
    for (int run = 0; run < part->count; run++)
        sum->values[run] += sign * part->values[run];
}

/* Each pair of runs was made together, so their difference is free of slow drifts. */
static void judge(layer *compared, const series times[2])
{
    series difference = {0};
    for (int side = 0; side < 2; side++) {
        compared->sides[side].ms = series_average(&times[side]);
        accumulate(&difference, &times[side], side ? 1 : -1);
    }
    const bool in_both = times[0].count && times[1].count;
    compared->difference_ms = in_both ? series_average(&difference) : NAN;
    compared->noise_ms = in_both ? series_noise(&difference) : NAN;
    free(difference.values);
}

static bool is_fused_in_first(const profile profiles[2], const tn_pass_info *pass)
{
    bool fused = pass && pass->node_count > 0;
    for (int i = 0; fused && i < pass->node_count; i++)
        fused = tn_plan_node(profiles[0].plan, pass->nodes[i])->status != TN_NODE_EXECUTED;
    return fused;
}

static void add_step(layer *compared, int side, const step *member)
{
    layer_side *part = &compared->sides[side];
    const bool added = member->pass && member->pass->node_count == 0;
    if (!compared->name)
        compared->name = added ? "added by the compiler" : member->name;
    if (!added || !part->operators)
        string_append(&part->operators, ", ", added ? "(added)" : member->operators);
    if (member->pass) {
        part->passes++;
        part->draws += member->pass->draw_count;
        part->blend |= member->pass->blend;
    }
}

static layer make_layer(comparison_kind kind, const grouping *sets, int root)
{
    layer compared = {0};
    series times[2] = {{0}}, activation = {0};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < sets->profiles[side].step_count; i++) {
            const step *member = &sets->profiles[side].steps[i];
            if (root_of(sets, id_of(sets, side, member)) != root)
                continue;
            add_step(&compared, side, member);
            accumulate(&times[side], &member->ms, 1);
            if (side == 1 && kind != COMPARE_MODELS &&
                is_fused_in_first(sets->profiles, member->pass))
                accumulate(&activation, &member->ms, 1);
        }
    judge(&compared, times);
    compared.activation_ms = series_average(&activation);
    free(times[0].values);
    free(times[1].values);
    free(activation.values);
    return compared;
}

static layer make_total(const profile profiles[2])
{
    layer total = {.name = "whole run, without timers", .activation_ms = NAN};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < tn_plan_get_info(profiles[side].plan)->pass_count; i++) {
            const tn_pass_info *pass = tn_plan_pass(profiles[side].plan, i);
            total.sides[side].passes++;
            total.sides[side].draws += pass->draw_count;
            total.sides[side].blend |= pass->blend;
        }
    judge(&total, (series[]){profiles[0].steady, profiles[1].steady});
    return total;
}

comparison comparison_create(comparison_kind kind, const profile profiles[2])
{
    const grouping sets = group_steps(kind, profiles);
    comparison compared = {kind, 0, allocate(sets.count, sizeof(layer)), make_total(profiles)};
    for (int id = 0; id < sets.count; id++)
        if (sets.parent[id] == id)
            compared.layers[compared.layer_count++] = make_layer(kind, &sets, id);
    for (int i = 0; i < compared.layer_count; i++)
        if (!isnan(compared.layers[i].activation_ms))
            compared.total.activation_ms =
                fmax(compared.total.activation_ms, 0) + compared.layers[i].activation_ms;
    free(sets.parent);
    return compared;
}

void comparison_destroy(comparison *compared)
{
    for (int i = 0; i < compared->layer_count; i++)
        for (int side = 0; side < 2; side++)
            free(compared->layers[i].sides[side].operators);
    free(compared->layers);
}

bool layer_exceeds_noise(const layer *compared)
{
    return fabs(compared->difference_ms) > compared->noise_ms;
}
