#include "ir/pointwise.h"

#include <math.h>

#define TN_POINTWISE(id, arity, kind, c_code, glsl)                                                \
    static double apply_##id(double a, double b, double c)                                         \
    {                                                                                              \
        (void)b, (void)c;                                                                          \
        return c_code;                                                                             \
    }
#include "ir/pointwise.def"
#undef TN_POINTWISE

enum {
    SMOOTH,
    STEPPED
};

const tn_pointwise_row tn_pointwise_table[TN_POINTWISE_COUNT] = {
#define TN_POINTWISE(id, arity, kind, c_code, glsl) {#id, arity, kind, apply_##id, glsl},
#include "ir/pointwise.def" /* NOLINT(readability-duplicate-include): once for each use */
#undef TN_POINTWISE
};
