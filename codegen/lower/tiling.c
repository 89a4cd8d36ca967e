#include "lower/tiling.h"

#include "lower/storage.h"
#include "lower/trace.h"

#include <math.h>

enum {
    FRAGMENT_COST = 8, /* to start a fragment and locate it */
    STORE_COST = 2,
    COPY_COST = 4,     /* of a texel in a pass of its own, besides reading it */
    MISMATCH_COST = 6, /* of a texel whose reader wants another lane axis */
    WIDE = 64,        /* from here on a ragged last tile is ignored, so all widths share programs */
    PLAIN_PIXELS = 4, /* more would only make such a shader longer */
    MAX_VIEW_DEPTH = 12,
    /* Leaves room for a partial sum, or the two statistics of a normalization. */
    MAX_TENSORS = TN_MAX_SAMPLERS - 2,
};

/* So that a small layer still gets a tile that suits it. */
#define MOST_SHARING_DISCOUNT 0.2

int tn_most_layers(const tn_lowering *l)
{
    const int texel_bits = l->desc->precision == TN_PRECISION_FP16 ? 64 : 128;
    const int most = tn_min(l->target.draw_buffers, l->target.fragment_bits / texel_bits);
    int layers = 1;
    while (2 * layers <= most)
        layers *= 2;
    return layers;
}

unsigned tn_tile_bit(int pixels, int slices)
{
    unsigned bit = 1;
    for (; pixels > 1; pixels = tn_divide_up(pixels, 2))
        bit <<= 1;
    for (; slices > 1; slices /= 2)
        bit <<= 4;
    return bit;
}

double tn_pass_cost(const tn_lowering *l, const tn_layout *layout, tn_tile_cost cost,
                    const void *context)
{
    double fragments = (double)tn_fragment_count(layout);
    if (fragments > (double)l->target.texture_size * l->target.texture_size ||
        tn_layout_layers(layout) > tn_most_layers(l))
        return INFINITY;
    if (layout->pixel_axis != TN_NO_AXIS && layout->shape.dims[layout->pixel_axis] >= WIDE)
        fragments *= (double)layout->shape.dims[layout->pixel_axis] / layout->tile_pixels /
                     tn_tiles_along(layout, layout->pixel_axis);
    return fmax(fragments, l->target.fill_fragments) *
           (cost(context, layout->tile_pixels, layout->tile_slices) + FRAGMENT_COST +
            STORE_COST * tn_layout_layers(layout));
}

static int next_tile_pixels(const tn_lowering *l, int pixels)
{
    return pixels * (l->odd_tiles ? TN_ODD_TILE_PIXELS : 2);
}

void tn_choose_tile(const tn_lowering *l, tn_layout *layout, tn_tile_cost cost, const void *context,
                    unsigned compiled)
{
    const int most_pixels = layout->pixel_axis == TN_NO_AXIS ? 1 : TN_MAX_DRAW_BUFFERS;
    const int most_slices = layout->lane_axis == TN_NO_AXIS ? 1 : TN_MAX_DRAW_BUFFERS;
    double least = INFINITY;
    tn_set_tile(layout, 1, 1);
    tn_layout trial = *layout;
    for (int slices = 1; slices <= most_slices; slices *= 2)
        for (int pixels = 1; pixels <= most_pixels; pixels = next_tile_pixels(l, pixels)) {
            tn_set_tile(&trial, pixels, slices);
            if (trial.paired && !l->target.fine_derivatives)
                continue;
            double total = tn_pass_cost(l, &trial, cost, context);
            if (compiled & tn_tile_bit(pixels, slices))
                total -= fmin(TN_PROGRAM_COST, total * MOST_SHARING_DISCOUNT);
            if (total < least) {
                least = total;
                *layout = trial;
            }
        }
}

static double plain_cost(const void *context, int pixels, int slices)
{
    const tn_lowering *l = context;
    return (pixels > PLAIN_PIXELS && !l->odd_tiles) || slices > 1 ? INFINITY : (double)pixels;
}

tn_layout tn_plain_layout(const tn_lowering *l, const tn_shape *shape, int lane_axis)
{
    int pixel_axis = shape->rank - 1;
    while (pixel_axis >= 0 && (pixel_axis == lane_axis || shape->dims[pixel_axis] == 1))
        pixel_axis--;
    tn_layout layout = tn_tiled_layout(shape, lane_axis, pixel_axis);
    tn_choose_tile(l, &layout, plain_cost, l, 0);
    return layout;
}

/* The axis of a node's input along which the elements of `axis` lie, or TN_NO_AXIS. */
static int axis_in_input(const tn_node *node, int input, int axis)
{
    const tn_shape *from = &node->inputs[input]->shape;
    if (input < node->operand_count && node->op == TN_OP_MATMUL)
        return from->rank - 1;
    if (input == 0 && (node->op == TN_OP_CONV || node->op == TN_OP_POOL))
        return 1;
    if (axis == TN_NO_AXIS || node->op == TN_OP_TRANSPOSE)
        return axis == TN_NO_AXIS ? axis : node->permutation[axis];
    if (node->op != TN_OP_RESHAPE)
        return tn_max(axis + from->rank - node->shape.rank, TN_NO_AXIS);
    const int stride = tn_shape_product(&node->shape, axis + 1, node->shape.rank);
    for (int i = 0; i < from->rank; i++)
        if (from->dims[i] > 1 && tn_shape_product(from, i + 1, from->rank) == stride)
            return i;
    return TN_NO_AXIS;
}

void tn_collect_wishes(tn_lowering *l)
{
    for (int id = 0; id < l->graph->node_count; id++)
        l->values[id]->wanted_lane_axis = TN_NO_AXIS;
    for (int id = l->graph->node_count - 1; id >= 0; id--) {
        const tn_node *node = l->graph->nodes[id];
        const bool has_own = node->op == TN_OP_CONV || node->op == TN_OP_POOL;
        const int own = node->op == TN_OP_MATMUL ? node->shape.rank - 1
                        : has_own                ? 1
                                                 : l->values[id]->wanted_lane_axis;
        for (int i = 0; i < node->input_count; i++) {
            const int axis = axis_in_input(node, i, own);
            if (axis != TN_NO_AXIS && node->inputs[i]->shape.dims[axis] > 1)
                tn_value_of(l, node->inputs[i])->wanted_lane_axis = axis;
        }
    }
}

int tn_choose_lane_axis(tn_lowering *l, const tn_node *node, tn_node *const *inputs, int count)
{
    const int wanted = tn_value_of(l, node)->wanted_lane_axis;
    double least = INFINITY;
    int best = TN_NO_AXIS;
    for (int axis = node->shape.rank - 1; axis >= 0; axis--) {
        const int size = node->shape.dims[axis];
        if (size == 1)
            continue;
        double cost = COPY_COST + (wanted == TN_NO_AXIS || wanted == axis ? 0 : MISMATCH_COST);
        for (int i = 0; i < count; i++)
            cost += tn_read_cost(l, inputs[i], axis + inputs[i]->shape.rank - node->shape.rank);
        cost *= size >= WIDE ? 0.25 : (double)tn_divide_up(size, 4) / size;
        if (cost < least) {
            least = cost;
            best = axis;
        }
    }
    return best;
}

void tn_prepare_operand(tn_lowering *l, const tn_node *node, int lane_axis, double reads)
{
    const int cost = tn_read_cost(l, node, lane_axis);
    if ((cost - 1) * reads > cost + COPY_COST)
        tn_lower_copy(l, node, lane_axis);
}

static void store_view(tn_lowering *l, tn_node *view)
{
    tn_lower_copy(l, view, tn_choose_lane_axis(l, view, &view, 1));
}

void tn_limit_views(tn_lowering *l, const tn_node *node)
{
    tn_value *value = tn_value_of(l, node);
    for (;;) {
        tn_node *broadest = NULL;
        value->breadth = value->depth = 0;
        for (int i = 0; i < node->input_count; i++) {
            const tn_value *input = tn_value_of(l, node->inputs[i]);
            if (input->depth >= MAX_VIEW_DEPTH)
                store_view(l, node->inputs[i]);
            value->breadth += input->breadth;
            value->depth = tn_max(value->depth, input->depth + 1);
            if (input->breadth > (broadest ? tn_value_of(l, broadest)->breadth : 1))
                broadest = node->inputs[i];
        }
        if (!broadest || value->breadth <= (tn_is_view(node) ? TN_MAX_CONCAT_PARTS : MAX_TENSORS))
            return;
        store_view(l, broadest);
    }
}
