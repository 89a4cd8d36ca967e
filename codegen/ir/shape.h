/* Arithmetic on shapes and coordinates. */
#ifndef TN_IR_SHAPE_H
#define TN_IR_SHAPE_H

#include "support/job.h"

/* So that a shader can count the elements of a tensor, padding included, in an int. */
#define TN_MAX_ELEMENTS (1 << 28)

/* Fails on a negative dimension, and past TN_MAX_RANK or TN_MAX_ELEMENTS. */
tn_shape tn_shape_make(tn_job *job, int rank, const int64_t *dims);

/* TN_SHAPE(job, n, c * 4, h, w), with the same checks. */
#define TN_SHAPE(job, ...)                                                                         \
    tn_shape_make(job, TN_COUNT_OF(((const int64_t[]){__VA_ARGS__})),                              \
                  (const int64_t[]){__VA_ARGS__})

bool tn_shape_equal(const tn_shape *a, const tn_shape *b);

/* The product of the dimensions from `first` up to, but without, `end`. */
int tn_shape_product(const tn_shape *shape, int first, int end);

/* `shape` with leading ones, up to `rank`. */
tn_shape tn_shape_raised(const tn_shape *shape, int rank);

/* As NumPy broadcasts. Fails if they do not fit. */
tn_shape tn_shape_broadcast(tn_job *job, const tn_shape *a, const tn_shape *b);

/* Checks an axis that may count from the end, and gives it counted from the start. */
int tn_shape_axis(tn_job *job, int rank, int64_t axis);

/* Steps `at` to the next row-major coordinates and gives the axis that grew; -1 after the last. */
int tn_shape_next(const tn_shape *shape, int *at);

/* `shape` with one dimension changed, checked as by tn_shape_make. */
tn_shape tn_shape_with(tn_job *job, const tn_shape *shape, int axis, int64_t dim);

/* A reshape falls into independent runs of axes, each with as many elements on both sides. */
typedef struct tn_axis_run {
    int from_first, from_end, to_first, to_end;
} tn_axis_run;

/* Moves `run`, zeroed at first, to the next one; false after the last. Axes of size 1 between runs
 * belong to none. No dimension may be 0. */
bool tn_next_axis_run(const tn_shape *from, const tn_shape *to, tn_axis_run *run);

static inline int tn_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int tn_max(int a, int b)
{
    return a > b ? a : b;
}

static inline int tn_divide_up(int a, int b)
{
    return (a + b - 1) / b;
}

#endif
