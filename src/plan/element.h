/* Element types, beyond what texelnet/base.h offers. */
#ifndef TN_PLAN_ELEMENT_H
#define TN_PLAN_ELEMENT_H

#include "texelnet/base.h"

#define TN_TYPE_COUNT (TN_BOOL + 1)

/* Every integer up to this magnitude is a 32-bit float. */
#define TN_MAX_EXACT_INTEGER 16777216

bool tn_type_is_float(tn_type type);
double tn_type_min(tn_type type); /* -infinity for a float type */
double tn_type_max(tn_type type);

uint16_t tn_half_from_float(float value); /* to nearest, ties to even */
float tn_half_to_float(uint16_t half);

#endif
