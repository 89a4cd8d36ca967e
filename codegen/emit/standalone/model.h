#ifndef TN_MODEL_H
#define TN_MODEL_H

#include "texelnet/texture.h"
#include "texelnet/timing.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the inputs' height and width must be multiples of; 0 if they are fixed. */
TN_API int tn_size_step(void);

/* Gives the model's plan, for tn_network_create and in the end tn_plan_destroy. If its size is
 * fixed, `width` and `height` must be 0. Otherwise they are the inputs', and the plan's counts of
 * products and of bytes read and written are 0. Plans of all sizes share their programs. */
TN_API tn_status tn_load(int width, int height, tn_plan **plan, tn_error *error);

#ifdef __cplusplus
}
#endif

#endif
