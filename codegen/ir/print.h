#ifndef TN_IR_PRINT_H
#define TN_IR_PRINT_H

#include "ir/graph.h"

/* A line for each node, and under it one for each step of its epilogue:
 *
 *     %3 = conv %0 %1 %2 groups=1 (size=3 pad=1,1) : float32 1x8x9  # conv1
 *         $0 = RELU $conv  # relu1 */
const char *tn_graph_string(const tn_graph *graph);

#endif
