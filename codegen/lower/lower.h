#ifndef TN_LOWER_LOWER_H
#define TN_LOWER_LOWER_H

#include "ir/graph.h"
#include "plan/plan.h"
#include "tuning/tuning.h"

/* What a pass's result holds. */
typedef struct tn_pass_value {
    const tn_node *node;
    int output;     /* the graph output that it is, or -1 */
    tn_layer layer; /* without a key unless its kernel has variants */
} tn_pass_value;

/* Fills an empty plan from a rewritten graph. Gives an entry for each pass. */
const tn_pass_value *tn_lower(tn_graph *graph, const tn_compile_desc *desc, tn_plan *plan);

#endif
