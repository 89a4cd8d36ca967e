/* Groups stages into passes, and accounts for the model's nodes.
 *
 * Each function makes the stages since the last pass into one, whose result is that of the last
 * stage. The pass that comes back is valid until the next one is added. */
#ifndef TN_SCHEDULE_PASS_H
#define TN_SCHEDULE_PASS_H

#include "schedule/scheduler.h"

/* It computes `node`, which is read from its result from now on. */
tn_scheduled_pass *tn_end_kernel_pass(tn_scheduler *s, const char *kernel, const tn_node *node);

/* The same in two passes: the first stops before the node's epilogue, and the second is that. */
tn_scheduled_pass *tn_end_bare_pass(tn_scheduler *s, const char *kernel, const tn_node *node);
tn_scheduled_pass *tn_end_epilogue_pass(tn_scheduler *s, const tn_node *node);

/* Lists in the latest pass a pointwise node of one step, which that computed as it read it. */
void tn_list_fused_input(tn_scheduler *s, const tn_node *input);

void tn_end_copy_pass(tn_scheduler *s, const tn_node *node);
void tn_end_output_pass(tn_scheduler *s, int output);

#endif
