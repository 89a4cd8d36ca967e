#ifndef TN_REWRITE_REWRITE_H
#define TN_REWRITE_REWRITE_H

#include "ir/graph.h"
#include "texelnet/compiler.h"

/* Takes a graph as imported to the form that lowering expects. */
void tn_rewrite(tn_graph *graph, const tn_compile_desc *desc);

#endif
