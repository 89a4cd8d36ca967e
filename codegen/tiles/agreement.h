/* Where a model gives the same values for a part of its input as for the whole.
 *
 * The model is imported twice, at sizes that differ along one axis, and the two graphs are walked
 * side by side. Nothing is assumed of its operators: tables, padding and constants that an importer
 * derived from the size are compared as they are. */
#ifndef TN_TILES_AGREEMENT_H
#define TN_TILES_AGREEMENT_H

#include "ir/graph.h"

/* Positions `first` to `end` of the part's tensor equal those `offset` further on in the whole. */
typedef struct tn_agreement {
    int offset, first, end;
} tn_agreement;

/* The same node in both graphs. */
typedef struct tn_node_pair {
    const tn_node *part, *whole;
    int axis; /* the only one along which their shapes differ */
} tn_node_pair;

typedef struct tn_graph_pair {
    tn_node_pair *nodes; /* by id in the part; zero unless it lies between input and output */
    tn_agreement *agreements;
    int node_count;
    const tn_node_pair *input, *output;
} tn_graph_pair;

/* For graphs of one input and one output. Fails, naming the node, unless every operator between
 * them works locally along the axis. */
tn_graph_pair tn_pair_graphs(tn_graph *part, tn_graph *whole);

/* Of the outputs, when the part starts at `origin` of the whole input. It may be empty. */
tn_agreement tn_find_agreement(const tn_graph_pair *pair, int origin);

#endif
