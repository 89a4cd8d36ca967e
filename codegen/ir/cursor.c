#include "ir/cursor.h"

tn_cursor tn_cursor_strided(const tn_shape *walked, int offset, const int *strides)
{
    tn_cursor cursor = {.offset = offset};
    for (int axis = walked->rank - 1, travelled = 0; axis >= 0; axis--) {
        cursor.jumps[axis] = strides[axis] - travelled;
        travelled += strides[axis] * (walked->dims[axis] - 1);
    }
    return cursor;
}

tn_cursor tn_cursor_broadcast(const tn_shape *walked, const tn_shape *array)
{
    const tn_shape shape = tn_shape_raised(array, walked->rank);
    int strides[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] > 1)
            strides[axis] = tn_shape_product(&shape, axis + 1, shape.rank);
    return tn_cursor_strided(walked, 0, strides);
}
