#ifndef TN_IR_POINTWISE_H
#define TN_IR_POINTWISE_H

#include <stdbool.h>

typedef enum tn_pointwise_op {
#define TN_POINTWISE(id, arity, kind, c_code, glsl) TN_##id,
#include "ir/pointwise.def"
#undef TN_POINTWISE
    TN_POINTWISE_COUNT
} tn_pointwise_op;

typedef struct tn_pointwise_row {
    const char *name; /* the id, in capitals */
    int arity;
    bool stepped;
    double (*apply)(double a, double b, double c);
    const char *glsl;
} tn_pointwise_row;

extern const tn_pointwise_row tn_pointwise_table[TN_POINTWISE_COUNT];

#endif
