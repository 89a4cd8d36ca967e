/* Which tensors become half floats when the caller asks for those. */
#ifndef TN_LOWER_PRECISION_H
#define TN_LOWER_PRECISION_H

#include "lower/lowering.h"

/* Sets each value's `halved`. */
void tn_choose_precisions(tn_lowering *l);

/* Whether half floats keep a constant's values about as well as their 11 bits promise. */
bool tn_suits_half(const tn_node *constant);

#endif
