#include "ir/shape.h"

#include "support/text.h"

#include <string.h>

tn_shape tn_shape_make(tn_job *job, int rank, const int64_t *dims)
{
    if (rank < 0 || rank > TN_MAX_RANK)
        tn_fail(job, TN_ERROR_UNSUPPORTED, "a tensor of rank %d; the limit is %d", rank,
                TN_MAX_RANK);
    tn_shape shape = {.rank = rank};
    int64_t count = 1; /* leaving out zeros, so that no part of the shape overflows either */
    for (int axis = 0; axis < rank; axis++) {
        if (dims[axis] < 0)
            tn_fail(job, TN_ERROR_INVALID, "a tensor has the dimension %lld",
                    (long long)dims[axis]);
        if (dims[axis] > TN_MAX_ELEMENTS / count)
            tn_fail(job, TN_ERROR_UNSUPPORTED, "a tensor has more than the limit of %d elements",
                    TN_MAX_ELEMENTS);
        count *= dims[axis] ? dims[axis] : 1;
        shape.dims[axis] = (int)dims[axis];
    }
    return shape;
}

tn_shape tn_shape_with(tn_job *job, const tn_shape *shape, int axis, int64_t dim)
{
    int64_t dims[TN_MAX_RANK] = {0};
    for (int i = 0; i < shape->rank; i++)
        dims[i] = i == axis ? dim : shape->dims[i];
    return tn_shape_make(job, shape->rank, dims);
}

bool tn_shape_equal(const tn_shape *a, const tn_shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

int tn_shape_product(const tn_shape *shape, int first, int end)
{
    int product = 1;
    for (int axis = first; axis < end; axis++)
        product *= shape->dims[axis];
    return product;
}

tn_shape tn_shape_raised(const tn_shape *shape, int rank)
{
    tn_shape raised = {.rank = rank};
    for (int axis = 0, added = rank - shape->rank; axis < rank; axis++)
        raised.dims[axis] = axis < added ? 1 : shape->dims[axis - added];
    return raised;
}

tn_shape tn_shape_broadcast(tn_job *job, const tn_shape *a, const tn_shape *b)
{
    const int rank = tn_max(a->rank, b->rank);
    const tn_shape left = tn_shape_raised(a, rank), right = tn_shape_raised(b, rank);
    int64_t dims[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        dims[axis] = left.dims[axis] == 1 ? right.dims[axis] : left.dims[axis];
        if (right.dims[axis] != 1 && right.dims[axis] != dims[axis])
            tn_fail(job, TN_ERROR_INVALID, "the shapes %s and %s do not broadcast",
                    tn_shape_string(job, a), tn_shape_string(job, b));
    }
    return tn_shape_make(job, rank, dims);
}

int tn_shape_axis(tn_job *job, int rank, int64_t axis)
{
    if (axis < -rank || axis >= rank)
        tn_fail(job, TN_ERROR_INVALID, "a tensor of rank %d has no axis %lld", rank,
                (long long)axis);
    return (int)(axis < 0 ? axis + rank : axis);
}

int tn_shape_next(const tn_shape *shape, int *at)
{
    int axis = shape->rank - 1;
    while (axis >= 0 && ++at[axis] >= shape->dims[axis])
        at[axis--] = 0;
    return axis;
}

bool tn_next_axis_run(const tn_shape *from, const tn_shape *to, tn_axis_run *run)
{
    int i = run->from_end, j = run->to_end;
    while (i < from->rank && from->dims[i] == 1)
        i++;
    while (j < to->rank && to->dims[j] == 1)
        j++;
    if (i == from->rank)
        return false;
    run->from_first = i;
    run->to_first = j;
    int from_count = from->dims[i++], to_count = to->dims[j++];
    while (from_count != to_count) {
        if (from_count < to_count)
            from_count *= from->dims[i++];
        else
            to_count *= to->dims[j++];
    }
    run->from_end = i;
    run->to_end = j;
    return true;
}
