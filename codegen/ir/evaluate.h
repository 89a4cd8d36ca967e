/* The CPU evaluator, for folding constants and checking shaders. It works in doubles on row-major
 * arrays, and shares no index arithmetic with lowering. */
#ifndef TN_IR_EVALUATE_H
#define TN_IR_EVALUATE_H

#include "ir/graph.h"

/* The elements of a node that is no graph input, from those of each of its inputs. `nudge` is
 * normally 0; it moves the operand of each stepped operator by that share of its size. */
const double *tn_evaluate(tn_job *job, const tn_node *node, const double *const *inputs,
                          double nudge);

/* A kernel's own result, before its epilogue. */
double *tn_evaluate_kernel(tn_job *job, const tn_node *node, const double *const *inputs);

double *tn_decode_elements(tn_job *job, tn_type type, const void *data, size_t count);

/* The result of a reduction over no elements. */
double tn_reduction_identity(tn_reduction kind);

#endif
