#include "import/layers/arrange.h"

#include "import/layers/numeric.h"
#include "ir/infer.h"
#include "plan/element.h"
#include "support/text.h"

#include <math.h>

/* Dimensions being put together, with room to find out that they are too many. */
typedef struct dim_list {
    int count;
    int64_t dims[3 * TN_MAX_RANK];
} dim_list;

static void add_dim(dim_list *list, int64_t dim)
{
    list->dims[list->count++] = dim;
}

static void add_dims(dim_list *list, const tn_shape *shape, int first, int end)
{
    for (int axis = first; axis < end; axis++)
        add_dim(list, shape->dims[axis]);
}

static tn_node *reshape_to(tn_graph *graph, tn_node *x, const dim_list *list)
{
    return tn_reshape(graph, x, tn_shape_make(graph->job, list->count, list->dims));
}

unsigned tn_axis_range(int first, int end)
{
    return first < end ? (1u << end) - (1u << first) : 0;
}

tn_node *tn_squeeze(tn_graph *graph, tn_node *x, unsigned axes)
{
    dim_list kept = {0};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (!(axes >> axis & 1))
            add_dim(&kept, x->shape.dims[axis]);
        else if (x->shape.dims[axis] != 1)
            tn_fail(graph->job, TN_ERROR_INVALID, "cannot remove axis %d of %s", axis,
                    tn_shape_string(graph->job, &x->shape));
    }
    return reshape_to(graph, x, &kept);
}

tn_node *tn_unsqueeze(tn_graph *graph, tn_node *x, unsigned axes)
{
    dim_list list = {0};
    for (int taken = 0; (axes || taken < x->shape.rank) && list.count <= TN_MAX_RANK; axes >>= 1) {
        if (!(axes & 1) && taken == x->shape.rank)
            tn_fail(graph->job, TN_ERROR_INVALID, "a new axis lies beyond the end of the result");
        add_dim(&list, axes & 1 ? 1 : x->shape.dims[taken++]);
    }
    return reshape_to(graph, x, &list);
}

tn_node *tn_merge_axes(tn_graph *graph, tn_node *x, int first, int end)
{
    dim_list list = {0};
    add_dims(&list, &x->shape, 0, first);
    add_dim(&list, tn_shape_product(&x->shape, first, end));
    add_dims(&list, &x->shape, end, x->shape.rank);
    return reshape_to(graph, x, &list);
}

tn_node *tn_move_axis(tn_graph *graph, tn_node *x, int from, int to)
{
    int permutation[TN_MAX_RANK] = {0};
    for (int axis = 0, other = 0; axis < x->shape.rank; axis++) {
        other += other == from;
        permutation[axis] = axis == to ? from : other++;
    }
    return tn_transpose(graph, x, permutation);
}

tn_node *tn_along_axis(tn_graph *graph, tn_node *vector, int rank, int axis)
{
    dim_list list = {0};
    for (int i = 0; i < rank; i++)
        add_dim(&list, i == axis ? tn_count(vector) : 1);
    return reshape_to(graph, vector, &list);
}

tn_node *tn_reverse(tn_graph *graph, tn_node *x, int axis)
{
    return tn_slice(graph, x, axis, x->shape.dims[axis] - 1, x->shape.dims[axis], -1);
}

tn_node *tn_pad_axis(tn_graph *graph, tn_node *x, int axis, int before, int after)
{
    int befores[TN_MAX_RANK] = {0}, afters[TN_MAX_RANK] = {0};
    befores[axis] = before;
    afters[axis] = after;
    return tn_pad(graph, x, befores, afters, TN_PAD_CONSTANT, 0);
}

/* Broadcasts along a new axis at `place`, next to `axis`, and merges the two. */
static tn_node *multiply_axis(tn_graph *graph, tn_node *x, int axis, int place, int times)
{
    if (times == 1)
        return x;
    tn_job *job = graph->job;
    const tn_shape shape =
        tn_shape_with(job, &x->shape, axis, (int64_t)x->shape.dims[axis] * times);
    x = tn_unsqueeze(graph, x, 1u << place);
    x = tn_expand(graph, x, tn_shape_with(job, &x->shape, place, times));
    return tn_reshape(graph, x, shape);
}

tn_node *tn_tile(tn_graph *graph, tn_node *x, int axis, int times)
{
    return multiply_axis(graph, x, axis, axis, times);
}

tn_node *tn_repeat(tn_graph *graph, tn_node *x, int axis, int times)
{
    return multiply_axis(graph, x, axis, axis + 1, times);
}

/* The same elements with the blocks in depth and in space, each whole and with its axes split. */
typedef struct block_shapes {
    dim_list deep, split_deep; /* the batch, the block and the channels in either order, the grid */
    dim_list wide, split_wide; /* the batch, the channels, then grid and block for each axis */
    int to_space[TN_MAX_RANK]; /* the permutation from split_deep to split_wide */
} block_shapes;

static int block_volume(tn_job *job, const tn_shape *x, const int *block)
{
    const int spatial = tn_spatial_rank(job, x);
    dim_list sizes = {0};
    for (int i = 0; i < spatial; i++) {
        if (block[i] < 1)
            tn_fail(job, TN_ERROR_INVALID, "the block size is %d, expected 1 or more", block[i]);
        add_dim(&sizes, block[i]);
    }
    const tn_shape shape = tn_shape_make(job, sizes.count, sizes.dims);
    return (int)tn_shape_count(&shape);
}

/* `grid` is the batch, the channels of one place, and the number of blocks along each axis. */
static block_shapes describe_blocks(const tn_shape *grid, const int *block, tn_depth_order order)
{
    const int spatial = grid->rank - 2;
    const int channel_axis = order == TN_DEPTH_BLOCK_MAJOR ? 1 + spatial : 1;
    const int block_axis = order == TN_DEPTH_BLOCK_MAJOR ? 1 : 2;
    block_shapes shapes = {.split_deep.count = 2 + spatial, .to_space[1] = channel_axis};
    add_dims(&shapes.deep, grid, 0, grid->rank);
    add_dims(&shapes.wide, grid, 0, grid->rank);
    add_dims(&shapes.split_wide, grid, 0, 2);
    shapes.split_deep.dims[0] = grid->dims[0];
    shapes.split_deep.dims[channel_axis] = grid->dims[1];
    add_dims(&shapes.split_deep, grid, 2, grid->rank);
    for (int i = 0; i < spatial; i++) {
        shapes.deep.dims[1] *= block[i];
        shapes.wide.dims[2 + i] *= block[i];
        shapes.split_deep.dims[block_axis + i] = block[i];
        add_dim(&shapes.split_wide, grid->dims[2 + i]);
        add_dim(&shapes.split_wide, block[i]);
        shapes.to_space[2 + 2 * i] = 2 + spatial + i;
        shapes.to_space[3 + 2 * i] = block_axis + i;
    }
    return shapes;
}

static void divide_axis(tn_job *job, tn_shape *shape, int axis, int divisor)
{
    if (shape->dims[axis] % divisor)
        tn_fail(job, TN_ERROR_INVALID, "axis %d has %d elements, which is no multiple of %d", axis,
                shape->dims[axis], divisor);
    shape->dims[axis] /= divisor;
}

tn_node *tn_depth_to_space(tn_graph *graph, tn_node *x, const int *block, tn_depth_order order)
{
    tn_shape grid = x->shape;
    divide_axis(graph->job, &grid, 1, block_volume(graph->job, &x->shape, block));
    const block_shapes shapes = describe_blocks(&grid, block, order);
    x = tn_transpose(graph, reshape_to(graph, x, &shapes.split_deep), shapes.to_space);
    return reshape_to(graph, x, &shapes.wide);
}

tn_node *tn_space_to_depth(tn_graph *graph, tn_node *x, const int *block, tn_depth_order order)
{
    tn_shape grid = x->shape;
    block_volume(graph->job, &x->shape, block);
    for (int axis = 2; axis < grid.rank; axis++)
        divide_axis(graph->job, &grid, axis, block[axis - 2]);
    const block_shapes shapes = describe_blocks(&grid, block, order);
    int to_depth[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < shapes.split_wide.count; axis++)
        to_depth[shapes.to_space[axis]] = axis;
    x = tn_transpose(graph, reshape_to(graph, x, &shapes.split_wide), to_depth);
    return reshape_to(graph, x, &shapes.deep);
}

/* The values of constant indices, counted from the start. */
static const int *checked_indices(tn_graph *graph, tn_node *indices, int length)
{
    const double *values = tn_known_values(graph, indices);
    int *checked = TN_NEW(graph->job, int, tn_count(indices));
    for (int i = 0, count = tn_count(indices); i < count; i++) {
        if (values[i] != floor(values[i]) || values[i] < -length || values[i] >= length)
            tn_fail(graph->job, TN_ERROR_INVALID, "an axis of %d has no index %.9g", length,
                    values[i]);
        checked[i] = (int)(values[i] < 0 ? values[i] + length : values[i]);
    }
    return checked;
}

/* A slice with each element repeated, if that is what the indices take; or else NULL. */
static tn_node *gather_as_view(tn_graph *graph, tn_node *x, int axis, const int *indices, int count)
{
    if (!count)
        return tn_slice(graph, x, axis, 0, 0, 1);
    int times = 1;
    while (times < count && indices[times] == indices[0])
        times++;
    const int step = times < count ? indices[times] - indices[0] : 1;
    if (count % times)
        return NULL;
    for (int i = 0; i < count; i++)
        if (indices[i] != indices[0] + (int64_t)(i / times) * step)
            return NULL;
    return tn_repeat(graph, tn_slice(graph, x, axis, indices[0], count / times, step), axis, times);
}

tn_node *tn_gather(tn_graph *graph, tn_node *x, int axis, tn_node *indices)
{
    tn_node *taken = NULL;
    if (!indices->varies)
        taken = gather_as_view(graph, x, axis, checked_indices(graph, indices, x->shape.dims[axis]),
                               tn_count(indices));
    if (!taken)
        taken = tn_sample(graph, x, axis,
                          tn_along_axis(graph, indices, x->shape.rank + 1, axis + 1), NULL);
    dim_list result = {0};
    add_dims(&result, &x->shape, 0, axis);
    add_dims(&result, &indices->shape, 0, indices->shape.rank);
    add_dims(&result, &x->shape, axis + 1, x->shape.rank);
    return reshape_to(graph, taken, &result);
}

tn_node *tn_flat_indices(tn_graph *graph, tn_node *coordinates, const int *dims)
{
    const int last = coordinates->shape.rank - 1;
    double places = 1;
    for (int i = 0; i < coordinates->shape.dims[last]; i++)
        places *= dims[i];
    if (places > TN_MAX_EXACT_INTEGER)
        tn_fail(graph->job, TN_ERROR_UNSUPPORTED, "cannot index more than %d places",
                TN_MAX_EXACT_INTEGER);
    tn_node *flat =
        tn_filled(graph, TN_INT64, tn_shape_with(graph->job, &coordinates->shape, last, 1), 0);
    for (int i = 0; i < coordinates->shape.dims[last]; i++) {
        tn_node *index = tn_slice(graph, coordinates, last, i, 1, 1);
        if (!index->varies)
            checked_indices(graph, index, dims[i]);
        index = tn_with_scalar(graph, TN_FLOOR_REMAINDER, index, dims[i]);
        flat = tn_binary(graph, TN_ADD, tn_with_scalar(graph, TN_MULTIPLY, flat, dims[i]), index);
    }
    return tn_squeeze(graph, flat, 1u << last);
}

tn_node *tn_gather_nd(tn_graph *graph, tn_node *x, tn_node *indices, int batch_rank)
{
    tn_job *job = graph->job;
    const tn_shape *from = &x->shape, *rows = &indices->shape;
    bool fits = batch_rank >= 0 && batch_rank < rows->rank &&
                rows->dims[rows->rank - 1] <= from->rank - batch_rank;
    for (int axis = 0; fits && axis < batch_rank; axis++)
        fits = rows->dims[axis] == from->dims[axis];
    if (!fits)
        tn_fail(job, TN_ERROR_INVALID, "indices of %s with %d batch axes do not fit %s",
                tn_shape_string(job, rows), batch_rank, tn_shape_string(job, from));

    const int indexed_end = batch_rank + rows->dims[rows->rank - 1];
    const int batches = tn_shape_product(from, 0, batch_rank);
    const tn_shape table = TN_SHAPE(job, batches, tn_shape_product(from, batch_rank, indexed_end),
                                    tn_shape_product(from, indexed_end, from->rank));
    const tn_shape taps =
        TN_SHAPE(job, 1, batches, tn_shape_product(rows, batch_rank, rows->rank - 1), 1);
    tn_node *flat = tn_flat_indices(graph, indices, from->dims + batch_rank);
    tn_node *taken =
        tn_sample(graph, tn_reshape(graph, x, table), 1, tn_reshape(graph, flat, taps), NULL);
    dim_list result = {0};
    add_dims(&result, rows, 0, rows->rank - 1);
    add_dims(&result, from, indexed_end, from->rank);
    return reshape_to(graph, taken, &result);
}
