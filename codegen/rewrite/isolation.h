/* Which operators the caller keeps out of fusion. */
#ifndef TN_REWRITE_ISOLATION_H
#define TN_REWRITE_ISOLATION_H

#include "ir/graph.h"
#include "texelnet/compiler.h"

typedef struct tn_isolation {
    const tn_graph *graph;
    bool everything;
    const char **patterns;
    int pattern_count;
} tn_isolation;

/* Fails if a pattern matches nothing in the graph. */
tn_isolation tn_isolation_of(const tn_graph *graph, const tn_compile_desc *desc);

/* Whether work from these two origins may share a pass. */
bool tn_may_share_pass(const tn_isolation *isolation, tn_origin a, tn_origin b);

#endif
