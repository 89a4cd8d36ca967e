/* How the result of one pass compares with the CPU's. texelnet/verify.h gives one for each. */
#ifndef TEXELNET_VERDICT_H
#define TEXELNET_VERDICT_H

#include <stddef.h>

typedef struct tn_verdict_info {
    size_t compared;      /* 0 if the model has no tensor that matches the pass's result */
    size_t wrong;         /* how many of those are out of tolerance */
    double error;         /* the largest difference, as a share of the largest expected magnitude */
    size_t worst;         /* the element with that difference */
    double got, expected; /* there */
} tn_verdict_info;

#endif
