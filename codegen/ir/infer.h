#ifndef TN_IR_INFER_H
#define TN_IR_INFER_H

#include "ir/graph.h"

/* The shape that a node's operands and attributes give it. Fails if they do not fit each other.
 * Where the shape is itself an attribute, as for a reshape, it is checked and given back. */
tn_shape tn_infer_shape(tn_job *job, const tn_node *node);

/* Fails unless x is a batch, channels and 1 to TN_MAX_SPATIAL_RANK spatial axes. */
int tn_spatial_rank(tn_job *job, const tn_shape *x);

#endif
