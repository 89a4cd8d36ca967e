/* Groups draws into passes, and accounts for the model's nodes. */
#ifndef TN_LOWER_PASS_H
#define TN_LOWER_PASS_H

#include "lower/lowering.h"

/* Makes the draws since the last pass into one that computes `node`, which it stores in `result`.
 * The pass that comes back is valid until the next one is added. */
tn_pass_info *tn_end_kernel_pass(tn_lowering *l, const char *kernel, const tn_node *node,
                                 tn_buffer *result);
void tn_end_copy_pass(tn_lowering *l, const tn_node *node, tn_buffer *result);
void tn_end_output_pass(tn_lowering *l, int output, const tn_buffer *result);

#endif
