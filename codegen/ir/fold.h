#ifndef TN_IR_FOLD_H
#define TN_IR_FOLD_H

#include "ir/graph.h"

/* Whether the node is no constant yet, but is empty or has only constant inputs. */
bool tn_can_fold(const tn_node *node);

/* Turns such a node into a constant, in place. */
void tn_fold(tn_graph *graph, tn_node *node);

#endif
