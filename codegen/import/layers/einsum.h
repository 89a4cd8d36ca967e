#ifndef TN_IMPORT_LAYERS_EINSUM_H
#define TN_IMPORT_LAYERS_EINSUM_H

#include "ir/build.h"

/* As numpy.einsum, for one operand or more: a matrix product for each after the first. */
tn_node *tn_einsum(tn_graph *graph, const char *equation, tn_node *const *operands, int count);

#endif
