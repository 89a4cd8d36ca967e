/* Squeeze-and-excite multiplies a picture by a *gate*, which has one factor for each channel. If
 * only a 1x1 convolution reads the product, it can apply the gate to each row that it loads. That
 * takes one more fetch in each run, and saves a pass. */
#ifndef TN_SCHEDULE_GATE_H
#define TN_SCHEDULE_GATE_H

#include "schedule/scheduler.h"

/* Sets `gated_layer` for each such product that the caller and the target's registers let be fused.
 */
void tn_find_gates(tn_scheduler *s);

/* Whether a pointwise node is such a product, and is better off without a pass of its own. Then its
 * reader has to take the gate. */
bool tn_leave_gate_to_layer(tn_scheduler *s, const tn_node *node);

/* If the layer's input was left to it, makes it read the picture and the gate instead. */
void tn_take_gate(const tn_scheduler *s, tn_sliding *w);

#endif
