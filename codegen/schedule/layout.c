#include "schedule/layout.h"

enum {
    /* llvmpipe shades blocks of 4x4 fragments, and deals squares of 64x64 to its threads. */
    BLOCK_BITS = 2,
    TWO_SQUARES_BITS = 7,
    LEAST_SPREAD = 129, /* fragments, for which two threads are quicker than one */
    MOST_SPREAD = 1023,
    LEAST_ROWS = 4,
    /* From this width on, a GPU gets an image's rows as they are, since it caches in 2D. */
    IMAGE_WIDTH = 64,
};

tn_tiling tn_tiling_along(const tn_dims *shape, int lane_axis, int pixel_axis)
{
    return (tn_tiling){.shape = *shape,
                       .lane_axis = lane_axis,
                       .pixel_axis = pixel_axis,
                       .tile_pixels = 1,
                       .tile_slices = 1};
}

tn_tiling tn_flat_tiling(const tn_dims *shape)
{
    tn_tiling tiling = tn_tiling_along(shape, TN_NO_AXIS, TN_NO_AXIS);
    tiling.flat = true;
    return tiling;
}

bool tn_takes_a_pair(int pixels, int slices)
{
    return slices == 2 && pixels * slices > TN_MAX_DRAW_BUFFERS;
}

void tn_set_tile(tn_tiling *tiling, int pixels, int slices)
{
    tiling->tile_pixels = pixels;
    tiling->tile_slices = slices;
    tiling->packed = slices == tiling->packing.slices;
    tiling->paired = !tiling->packed && tn_takes_a_pair(pixels, slices);
}

int tn_fragment_results(const tn_tiling *tiling)
{
    return tn_tiling_layers(tiling) * (tiling->packed ? tiling->tile_slices : 1);
}

int tn_tiling_layers(const tn_tiling *tiling)
{
    return TN_TILE_LAYERS(tiling);
}

int tn_tile_span(const tn_tiling *tiling, int axis)
{
    return TN_TILE_SPAN(tiling, axis);
}

tn_dim tn_tiles_along(const tn_tiling *tiling, int axis)
{
    if (axis == TN_NO_AXIS)
        return tn_dim_of(1);
    return tn_dim_divide_up(tiling->shape.dims[axis], tn_tile_span(tiling, axis));
}

tn_dim tn_fragment_count(const tn_tiling *tiling)
{
    tn_dim count = tn_dim_of(tiling->paired ? 2 : 1);
    for (int axis = 0; axis < tiling->shape.rank; axis++)
        count = tn_dim_multiply(count, tn_tiles_along(tiling, axis));
    return tiling->flat ? tn_dim_divide_up(count, 4) : count;
}

/* The pixel axis goes last, so that neighbouring fragments read neighbouring texels. It counts even
 * if it has one tile, so that narrow layers share the programs of wide ones. */
static void order_axes(const tn_tiling *tiling, tn_placement *p)
{
    for (int axis = 0; axis < tiling->shape.rank; axis++)
        if (axis != tiling->pixel_axis && tn_dim_high(p->tiles[axis]) > 1)
            p->axes[p->axis_count++] = axis;
    if (tiling->pixel_axis != TN_NO_AXIS && tn_is_long_axis(&tiling->shape, tiling->pixel_axis))
        p->axes[p->axis_count++] = tiling->pixel_axis;

    for (int i = 0; i < p->axis_count; i++)
        p->by_stride[i] = p->axes[i];
    for (int i = 0; tiling->interleaved && i < p->axis_count - 2; i++)
        if (p->by_stride[i] == tiling->lane_axis) {
            p->by_stride[i] = p->by_stride[i + 1];
            p->by_stride[i + 1] = tiling->lane_axis;
        }
}

/* 1 or 0. */
static tn_dim is_within(tn_dim value, int least, int most)
{
    return tn_dim_multiply(tn_dim_less(least - 1, value), tn_dim_less(value, most + 1));
}

/* In a column one block wide, a CPU goes straight through memory, and no block is partly empty.
 * But a short column is work for one thread, and GL copies long rows in and out more quickly. */
static tn_dim software_row_bits(const tn_tiling *tiling, tn_dim count)
{
    const tn_dim column = tn_dim_min(tn_dim_bits(count), BLOCK_BITS);
    if (tiling->flat)
        return tn_dim_select(tn_dim_less(count, LEAST_SPREAD), column, TWO_SQUARES_BITS);
    if (tn_dim_is_open(count)) /* or its texture would need room for either shape */
        return column;
    return tn_dim_select(is_within(count, LEAST_SPREAD, MOST_SPREAD), TWO_SQUARES_BITS, column);
}

/* As near to a square as suits the target, or to its largest texture if that is too small. */
static tn_dim choose_row_bits(const tn_target *target, const tn_tiling *tiling, tn_dim count)
{
    const int limit = target->texture_size;
    int most_bits = 0;
    while (2 << most_bits <= limit)
        most_bits++;
    const tn_dim bits = tn_dim_min(target->software ? software_row_bits(tiling, count)
                                                    : tn_dim_divide(tn_dim_bits(count), 2),
                                   most_bits);
    const tn_dim to_fit = tn_dim_bits(tn_dim_divide_up(count, limit));
    const tn_dim of_square = tn_dim_max(tn_dim_divide_up(tn_dim_bits(count), 2), most_bits);
    return tn_dim_max(bits, tn_dim_min(to_fit, of_square));
}

static tn_dim evened(tn_dim count)
{
    return tn_dim_multiply(tn_dim_divide_up(count, 2), 2);
}

/* Sets the strides and the end, where the tiles follow each other with no gap at a row's end. */
static void number_pairs(const tn_tiling *tiling, tn_placement *p)
{
    bool is_even = !tiling->quad_axes;
    p->end = tn_dim_of(1);
    for (int i = p->axis_count - 1; i >= 0; i--) {
        const int axis = p->by_stride[i];
        if (!is_even &&
            (axis > tiling->pixel_axis || axis <= tiling->pixel_axis - tiling->quad_axes)) {
            p->end = evened(p->end);
            is_even = true;
        }
        p->strides[axis] = p->end;
        p->end = tn_dim_multiply(p->end, p->tiles[axis]);
    }
    if (!is_even)
        p->end = evened(p->end);
}

static void place_pairs(const tn_target *target, const tn_tiling *tiling, tn_placement *p)
{
    number_pairs(tiling, p);
    p->row_bits = choose_row_bits(target, tiling, tn_dim_multiply(p->end, 2));
    p->width = tn_dim_power_of_two(p->row_bits);
    p->height = tn_dim_multiply(tn_dim_divide_up(p->end, p->width), 2);
}

static void place_fragments(const tn_target *target, const tn_tiling *tiling, tn_placement *p)
{
    const int limit = target->texture_size;
    const tn_dim count = tn_fragment_count(tiling);
    tn_dim row = tn_tiles_along(tiling, tiling->pixel_axis);
    int row_axis = tiling->pixel_axis; /* the outermost that a row holds */
    if (tiling->row_axes == 2 && p->axis_count > 1 && p->by_stride[p->axis_count - 1] == row_axis) {
        row_axis = p->by_stride[p->axis_count - 2];
        row = tn_dim_multiply(row, p->tiles[row_axis]);
    }
    const int least_width = tiling->row_axes ? LEAST_ROWS : IMAGE_WIDTH;
    const tn_dim rows = tn_dim_divide(count, tn_dim_max(row, 1));
    const tn_dim is_image = target->software ? tn_dim_of(0)
                                             : tn_dim_multiply(is_within(row, least_width, limit),
                                                               is_within(rows, LEAST_ROWS, limit));
    p->row_bits = tn_dim_select(is_image, tn_dim_bits(row), choose_row_bits(target, tiling, count));
    const tn_dim room = tn_dim_power_of_two(p->row_bits);
    p->width = tn_dim_select(is_image, row, room);
    p->height = tn_dim_select(is_image, rows, tn_dim_divide_up(count, room));

    p->end = tn_dim_of(1);
    for (int i = p->axis_count - 1; i >= 0; i--) {
        const int axis = p->by_stride[i];
        p->strides[axis] = p->end;
        p->end = axis == row_axis ? tn_dim_select(is_image, room, row)
                                  : tn_dim_multiply(p->end, p->tiles[axis]);
    }
}

tn_placement tn_place(tn_job *job, const tn_target *target, const tn_tiling *tiling)
{
    tn_placement p = {0};
    for (int axis = 0; axis < tiling->shape.rank; axis++)
        p.tiles[axis] = tn_tiles_along(tiling, axis);
    order_axes(tiling, &p);
    (tiling->paired ? place_pairs : place_fragments)(target, tiling, &p);

    const int limit = target->texture_size;
    if (tn_dim_low(p.width) > limit || tn_dim_low(p.height) > limit)
        tn_fail(job, TN_ERROR_UNSUPPORTED,
                "a tensor of %s does not fit in the target's largest texture, %dx%d",
                tn_dims_string(job, &tiling->shape), limit, limit);
    return p;
}

bool tn_placement_varies(const tn_placement *placement, int axis)
{
    for (int i = 0; i < placement->axis_count; i++)
        if (placement->axes[i] == axis)
            return true;
    return false;
}

tn_dim tn_texture_height(const tn_target *target, tn_dim rows)
{
    if (!target->software || tn_dim_same(rows, 0))
        return rows;
    const tn_dim is_no_power = tn_dim_less(rows, tn_dim_power_of_two(tn_dim_bits(rows)));
    const tn_dim height = tn_dim_max(tn_dim_subtract(tn_dim_add(rows, 1), is_no_power), 3);
    return tn_dim_select(tn_dim_less(rows, target->texture_size), height, rows);
}

const char *tn_tile_variable(const tn_tiling *tiling, int axis)
{
    static const char *const FROM_THE_END[TN_MAX_RANK] = {"x",  "y",  "z",  "w",
                                                          "w2", "w3", "w4", "w5"};
    if (axis == tiling->lane_axis || axis == tiling->pixel_axis)
        return axis == tiling->lane_axis ? "slice_tile" : "pixel_tile";
    if (axis == 0 && tiling->shape.rank > 2)
        return "batch";
    const int later_axes = tiling->shape.rank - 1 - axis;
    return FROM_THE_END[later_axes - (later_axes > 0 && tiling->lane_axis > axis)];
}

void tn_tile_coordinates(tn_algebra *algebra, const tn_tiling *tiling,
                         const tn_placement *placement, tn_index *at)
{
    for (int axis = 0; axis < tiling->shape.rank; axis++) {
        const tn_dim count = tn_placement_varies(placement, axis)
                                 ? tn_dim_max(placement->tiles[axis], 2)
                                 : tn_dim_of(1);
        tn_index i = tn_index_variable(algebra, tn_tile_variable(tiling, axis), count);
        if (axis == tiling->pixel_axis)
            i = tn_index_scale_add(algebra, i, tiling->tile_pixels,
                                   tn_index_variable(algebra, "p", tiling->tile_pixels));
        if (axis == tiling->lane_axis) {
            i = tn_index_scale_add(algebra, i, tiling->tile_slices,
                                   tn_index_variable(algebra, "s", tiling->tile_slices));
            i = tn_index_scale_add(algebra, i, 4, tn_index_lane(algebra));
        }
        at[axis] = i;
    }
}

tn_index tn_tile_of(tn_algebra *algebra, const tn_tiling *tiling, const tn_index *at, int axis)
{
    return tn_index_divide(algebra, at[axis], tn_tile_span(tiling, axis));
}

tn_index tn_slice_in_tile(tn_algebra *algebra, const tn_tiling *tiling, const tn_index *at)
{
    if (tiling->lane_axis == TN_NO_AXIS)
        return tn_index_constant(0);
    return tn_index_modulo(algebra, tn_index_divide(algebra, at[tiling->lane_axis], 4),
                           tiling->tile_slices);
}

tn_index tn_layer_of(tn_algebra *algebra, const tn_tiling *tiling, const tn_index *at)
{
    const tn_index pixel =
        tiling->pixel_axis == TN_NO_AXIS
            ? tn_index_constant(0)
            : tn_index_modulo(algebra, at[tiling->pixel_axis], tiling->tile_pixels);
    if (tiling->paired || tiling->packed)
        return pixel;
    return tn_index_scale_add(algebra, tn_slice_in_tile(algebra, tiling, at), tiling->tile_pixels,
                              pixel);
}

tn_index tn_lane_of(tn_algebra *algebra, const tn_tiling *tiling, const tn_index *at)
{
    return tiling->lane_axis == TN_NO_AXIS ? tn_index_constant(0)
                                           : tn_index_modulo(algebra, at[tiling->lane_axis], 4);
}
