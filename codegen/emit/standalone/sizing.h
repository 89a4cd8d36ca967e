/* How a fully convolutional plan changes with the size of its inputs.
 *
 * Its programs stay the same. What changes are the tensors' shapes, and with them the textures, the
 * viewports and the uniforms listed here. */
#ifndef TN_EMIT_STANDALONE_SIZING_H
#define TN_EMIT_STANDALONE_SIZING_H

#include "plan/plan.h"

#define TN_LARGEST_SIDE 16384

/* A length: (per_row * height + per_column * width) / step + offset. */
typedef struct tn_extent {
    int per_row, per_column, offset;
} tn_extent;

/* The plan's tensors are numbered: first the inputs, then the result of each pass. */
typedef struct tn_sized_tensor {
    tn_extent shape[TN_MAX_RANK];
    int axis_count;
    int axes[TN_MAX_RANK]; /* those that have a stride, from the longest to 1 */
} tn_sized_tensor;

typedef struct tn_uniform_place {
    int draw, uniform, component;
} tn_uniform_place;

enum {
    TN_QUANTITY_FOLD,
    TN_QUANTITY_END,     /* the number after that of the last tile */
    TN_QUANTITY_STRIDES, /* and on, for each of tn_sized_tensor.axes */
};

/* A uniform that says where a tensor's tiles lie. */
typedef struct tn_geometry {
    tn_uniform_place place;
    int tensor, quantity;
} tn_geometry;

/* A uniform that says where padding starts. */
typedef struct tn_bound {
    tn_uniform_place place;
    tn_extent extent;
} tn_bound;

typedef struct tn_sizing {
    int step; /* the height and width are multiples of it */
    int geometry_count, bound_count;
    const tn_sized_tensor *tensors;
    const int *outputs; /* the tensor of each */
    const tn_geometry *geometry;
    const tn_bound *bounds;
} tn_sizing;

static inline int64_t tn_measure(tn_extent extent, int step, int width, int height)
{
    return (int64_t)extent.per_row * (height / step) + (int64_t)extent.per_column * (width / step) +
           extent.offset;
}

static inline tn_stored_tensor *tn_numbered_tensor(const tn_plan *plan, int index)
{
    const int inputs = plan->info.input_count;
    return index < inputs ? &plan->inputs[index].tensor : &plan->passes[index - inputs].result;
}

static inline int tn_tiles_on(const tn_layout *layout, int axis)
{
    return (layout->shape.dims[axis] - 1) / tn_layout_tile_span(layout, axis) + 1;
}

static inline int tn_quantity(const tn_layout *layout, const tn_sized_tensor *tensor, int quantity)
{
    const int *axes = tensor->axes;
    if (quantity == TN_QUANTITY_END)
        return tensor->axis_count ? layout->strides[axes[0]] * tn_tiles_on(layout, axes[0]) : 1;
    return quantity == TN_QUANTITY_FOLD ? layout->fold
                                        : layout->strides[axes[quantity - TN_QUANTITY_STRIDES]];
}

/* Changes a plan that was just loaded. After a failure it can only be destroyed. */
tn_status tn_plan_resize(tn_plan *plan, const tn_sizing *sizing, int width, int height,
                         tn_error *error);

#endif
