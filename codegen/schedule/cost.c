#include "schedule/cost.h"

#include "schedule/trace.h"

#include <math.h>

enum {
    FRAGMENT_COST = 8, /* to start a fragment and locate it */
    STORE_COST = 2,
    MISMATCH_COST = 6, /* of a texel whose reader wants another lane axis */
    PLAIN_PIXELS = 4,  /* more would only make such a shader longer */
};

/* So that a small layer still gets a tile that suits it. */
#define MOST_SHARING_DISCOUNT 0.2

double tn_likely(tn_dim count)
{
    const double estimate = tn_dim_estimate(count);
    return tn_dim_is_open(count) ? fmin(fmax(estimate, 1), INT32_MAX) : estimate;
}

double tn_likely_elements(const tn_dims *shape)
{
    double count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= tn_likely(shape->dims[axis]);
    return count;
}

/* llvmpipe's threads take about 50 us to meet. For a GPU it is a guess: 10 us, at 20 fetches a ns.
 */
double tn_draw_cost(const tn_scheduler *s)
{
    return s->target->software ? 40000 : 200000;
}

int tn_most_layers(const tn_scheduler *s)
{
    const int texel_bits = s->desc->precision == TN_PRECISION_FP32 ? 128 : 64;
    const int most = tn_min(s->target->draw_buffers, s->target->fragment_bits / texel_bits);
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

static double likely_tiles(const tn_tiling *tiling, int axis)
{
    return ceil(tn_likely(tiling->shape.dims[axis]) / tn_tile_span(tiling, axis));
}

double tn_stage_cost(const tn_scheduler *s, const tn_tiling *tiling, tn_tile_cost cost,
                     const void *context)
{
    const double room = (double)s->target->texture_size * s->target->texture_size;
    const int layers = tn_tiling_layers(tiling), along = tiling->pixel_axis;
    double fragments = tiling->paired ? 2 : 1;
    for (int axis = 0; axis < tiling->shape.rank; axis++)
        fragments *= likely_tiles(tiling, axis);
    if ((fragments > room && !tn_dims_are_open(&tiling->shape)) || layers > tn_most_layers(s))
        return INFINITY;
    const double width = along == TN_NO_AXIS ? 1 : tn_likely(tiling->shape.dims[along]);
    if (width >= TN_WIDE)
        fragments *= width / tiling->tile_pixels / likely_tiles(tiling, along);
    return fmax(fragments, s->target->fill_fragments) *
           (cost(context, tiling->tile_pixels, tiling->tile_slices) + FRAGMENT_COST +
            STORE_COST * layers);
}

static int next_tile_pixels(const tn_scheduler *s, int pixels)
{
    return pixels * (s->odd_tiles ? TN_ODD_TILE_PIXELS : 2);
}

void tn_choose_tile(const tn_scheduler *s, tn_tiling *tiling, tn_tile_cost cost,
                    const void *context, unsigned compiled)
{
    const int most_pixels = tiling->pixel_axis == TN_NO_AXIS ? 1 : TN_MAX_DRAW_BUFFERS;
    const int most_slices = tiling->lane_axis == TN_NO_AXIS ? 1 : TN_MAX_DRAW_BUFFERS;
    double least = INFINITY;
    tn_set_tile(tiling, 1, 1);
    tn_tiling trial = *tiling;
    for (int slices = 1; slices <= most_slices; slices *= 2)
        for (int pixels = 1; pixels <= most_pixels; pixels = next_tile_pixels(s, pixels)) {
            tn_set_tile(&trial, pixels, slices);
            if (trial.paired && !s->target->fine_derivatives)
                continue;
            double total = tn_stage_cost(s, &trial, cost, context);
            if (compiled & tn_tile_bit(pixels, slices))
                total -= fmin(TN_PROGRAM_COST, total * MOST_SHARING_DISCOUNT);
            if (total < least) {
                least = total;
                *tiling = trial;
            }
        }
}

static double plain_cost(const void *context, int pixels, int slices)
{
    const tn_scheduler *s = context;
    return (pixels > PLAIN_PIXELS && !s->odd_tiles) || slices > 1 ? INFINITY : (double)pixels;
}

tn_tiling tn_plain_tiling(const tn_scheduler *s, const tn_dims *shape, int lane_axis)
{
    int pixel_axis = shape->rank - 1;
    while (pixel_axis >= 0 && (pixel_axis == lane_axis || tn_dim_same(shape->dims[pixel_axis], 1)))
        pixel_axis--;
    tn_tiling tiling = tn_tiling_along(shape, lane_axis, pixel_axis);
    tn_choose_tile(s, &tiling, plain_cost, s, 0);
    return tiling;
}

/* The axis of a node's input along which the elements of `axis` lie, or TN_NO_AXIS. */
static int axis_in_input(const tn_node *node, int input, int axis)
{
    const tn_dims *from = &node->inputs[input]->shape;
    if (input < node->operand_count && node->op == TN_OP_MATMUL)
        return from->rank - 1;
    if (input < node->operand_count && node->op == TN_OP_WARP)
        return input == 0 ? 1 : 3;
    if (input == 0 && (node->op == TN_OP_CONV || node->op == TN_OP_POOL))
        return 1;
    if (axis == TN_NO_AXIS || node->op == TN_OP_TRANSPOSE)
        return axis == TN_NO_AXIS ? axis : node->permutation[axis];
    if (node->op != TN_OP_RESHAPE)
        return tn_max(axis + from->rank - node->shape.rank, TN_NO_AXIS);
    const tn_dim stride = tn_dims_product(&node->shape, axis + 1, node->shape.rank);
    for (int i = 0; i < from->rank; i++)
        if (tn_is_long_axis(from, i) &&
            tn_dim_same(tn_dims_product(from, i + 1, from->rank), stride))
            return i;
    return TN_NO_AXIS;
}

void tn_collect_wishes(tn_scheduler *s)
{
    for (int id = 0; id < s->graph->node_count; id++)
        s->values[id].wanted_lane_axis = TN_NO_AXIS;
    for (int id = s->graph->node_count - 1; id >= 0; id--) {
        const tn_node *node = s->graph->nodes[id];
        const bool has_own =
            node->op == TN_OP_CONV || node->op == TN_OP_POOL || node->op == TN_OP_WARP;
        const int own = node->op == TN_OP_MATMUL ? node->shape.rank - 1
                        : has_own                ? 1
                                                 : s->values[id].wanted_lane_axis;
        for (int i = 0; i < node->input_count; i++) {
            const int axis = axis_in_input(node, i, own);
            if (axis != TN_NO_AXIS && tn_is_long_axis(&node->inputs[i]->shape, axis))
                tn_value_of(s, node->inputs[i])->wanted_lane_axis = axis;
        }
    }
}

int tn_choose_lane_axis(const tn_scheduler *s, const tn_node *node, tn_node *const *inputs,
                        int count)
{
    const int wanted = tn_value_of(s, node)->wanted_lane_axis;
    double least = INFINITY;
    int best = TN_NO_AXIS;
    for (int axis = node->shape.rank - 1; axis >= 0; axis--) {
        if (tn_dim_same(node->shape.dims[axis], 1))
            continue;
        double cost = TN_COPY_COST + (wanted == TN_NO_AXIS || wanted == axis ? 0 : MISMATCH_COST);
        for (int i = 0; i < count; i++) {
            const tn_operand input = tn_node_operand(inputs[i]);
            cost += tn_read_cost(s, &input, axis + input.shape.rank - node->shape.rank);
        }
        const double size = tn_likely(node->shape.dims[axis]);
        cost *= size >= TN_WIDE ? 0.25 : ceil(size / 4) / size;
        if (cost < least) {
            least = cost;
            best = axis;
        }
    }
    return best;
}

bool tn_is_worth_copying(const tn_scheduler *s, const tn_operand *operand, int lane_axis,
                         double reads)
{
    const int cost = tn_read_cost(s, operand, lane_axis);
    return (cost - 1) * reads > cost + TN_COPY_COST;
}
