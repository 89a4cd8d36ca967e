#include "rewrite/isolation.h"

#include "support/text.h"

#include <string.h>

static bool matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool matches_origin(const tn_graph *graph, const char *pattern, tn_origin origin)
{
    if (origin.node < 0)
        return false;
    const tn_node_info *node = &graph->model_nodes[origin.node];
    return matches(pattern, node->name) || matches(pattern, node->op) ||
           matches(pattern, origin.label);
}

static bool matches_anything(const tn_graph *graph, const char *pattern)
{
    for (int i = 0; i < graph->model_node_count; i++)
        if (matches_origin(graph, pattern, (tn_origin){i, graph->model_nodes[i].op}))
            return true;
    for (int id = 0; id < graph->node_count; id++)
        if (matches_origin(graph, pattern, graph->nodes[id]->origin))
            return true;
    return false;
}

tn_isolation tn_isolation_of(const tn_graph *graph, const tn_compile_desc *desc)
{
    tn_isolation isolation = {.graph = graph, .everything = desc->no_fuse};
    for (const char *rest = desc->no_fuse_pattern; rest && *rest;) {
        const int length = (int)strcspn(rest, ",");
        const char *pattern = tn_string(graph->job, "%.*s", length, rest);
        if (!matches_anything(graph, pattern))
            tn_fail(graph->job, TN_ERROR_USAGE, "no node's name or operator type matches '%s'",
                    pattern);
        *TN_APPEND(graph->job, isolation.patterns, isolation.pattern_count) = pattern;
        rest += length + (rest[length] == ',');
    }
    return isolation;
}

bool tn_may_share_pass(const tn_isolation *isolation, tn_origin a, tn_origin b)
{
    if (tn_same_origin(a, b))
        return true;
    for (int i = 0; i < isolation->pattern_count; i++)
        if (matches_origin(isolation->graph, isolation->patterns[i], a) ||
            matches_origin(isolation->graph, isolation->patterns[i], b))
            return false;
    return !isolation->everything;
}
