#include "schedule/gate.h"

#include "ir/patterns.h"
#include "schedule/cost.h"
#include "schedule/lean.h"
#include "schedule/packed.h"
#include "schedule/sliding.h"
#include "schedule/trace.h"
#include "schedule/variant.h"

#define MULTIPLY_COST 0.15 /* of a vec4, in fetches */

/* Whether it has the picture's channels, and is the same at every pixel. */
static bool is_gate_for(const tn_node *gate, const tn_dims *picture)
{
    const tn_dims shape = tn_dims_raised(&gate->shape, picture->rank);
    return tn_is_long_axis(&shape, 1) && tn_dim_same(shape.dims[1], picture->dims[1]) &&
           tn_dim_same(tn_dims_product(&shape, 2, shape.rank), 1);
}

/* Which of the node's two inputs is the gate, or -1 if it is no such product. */
static int gate_input(const tn_node *node)
{
    if (!tn_is_pointwise(node, TN_MULTIPLY) || node->step_count != 1 || node->input_count != 2)
        return -1;
    for (int i = 0; i < 2; i++)
        if (is_gate_for(node->inputs[i], &node->shape) &&
            tn_dims_same(&node->inputs[1 - i]->shape, &node->shape))
            return i;
    return -1;
}

/* Not with padding, whose zeros an infinite gate would spoil. */
static bool is_dense_1x1(const tn_node *node)
{
    if (node->op != TN_OP_CONV || node->conv.groups != 1)
        return false;
    for (int i = 0; i < node->shape.rank - 2; i++) {
        const tn_window_axis *axis = &node->conv.window.axes[i];
        if (axis->size != 1 || !tn_dim_same(axis->pad_before, 0) ||
            !tn_dim_same(axis->pad_after, 0))
            return false;
    }
    return true;
}

void tn_find_gates(tn_scheduler *s)
{
    if (s->desc->no_fuse || (!s->target->software && tn_is_short_of_registers(s)))
        return;
    const tn_patterns unfused = tn_patterns_of(s->graph, s->desc->no_fuse_pattern);
    for (int id = 0; id < s->graph->node_count; id++) {
        const tn_node *layer = s->graph->nodes[id];
        if (!is_dense_1x1(layer))
            continue;
        const tn_node *product = layer->inputs[0];
        tn_value *value = tn_value_of(s, product);
        if (product->uses == 1 && gate_input(product) >= 0 &&
            value->halved == tn_value_of(s, layer)->halved &&
            !tn_patterns_match(&unfused, product->origin) &&
            !tn_patterns_match(&unfused, layer->origin))
            value->gated_layer = layer;
    }
}

static void read_factors(tn_sliding *w)
{
    const tn_node *product = w->x.node;
    const int gate = gate_input(product);
    w->x = tn_node_operand(product->inputs[1 - gate]);
    w->gate = tn_node_operand(product->inputs[gate]);
}

/* Otherwise the product's pass also serves to bring them into shape. */
static bool reads_whole_texels(const tn_scheduler *s, const tn_sliding *w)
{
    const int gate_channel_axis = w->gate.shape.rank - w->x.shape.rank + 1;
    return tn_value_of(s, w->x.node)->buffers && tn_read_cost(s, &w->x, 1) == 1 &&
           tn_value_of(s, w->gate.node)->breadth == 1 &&
           tn_read_cost(s, &w->gate, gate_channel_axis) == 1;
}

/* Every tile of output channels applies the gate anew, so a layer with many is better off reading
 * the stored product. It is judged by the untuned tile, so that the tuner compares like with like.
 */
static bool gate_pays(tn_scheduler *s, const tn_sliding *plain, const tn_sliding *gated)
{
    const tn_tiling tiling = tn_cheapest_tiling(s, gated), without = tn_cheapest_tiling(s, plain);
    if (tiling.tile_pixels != without.tile_pixels || tiling.tile_slices != without.tile_slices)
        return false;
    double runs = tn_likely(gated->slice_runs);
    for (int axis = 0; axis < tiling.shape.rank; axis++)
        runs *= tn_likely(tn_tiles_along(&tiling, axis));
    const double texels = tn_likely_elements(&plain->x.shape) / 4;
    return runs * (1 + MULTIPLY_COST * tiling.tile_pixels) <
           texels * (2 + TN_COPY_COST) + tn_draw_cost(s);
}

bool tn_leave_gate_to_layer(tn_scheduler *s, const tn_node *node)
{
    tn_value *value = tn_value_of(s, node);
    if (!value->gated_layer)
        return false;
    tn_sliding plain = tn_describe_sliding(value->gated_layer);
    tn_choose_packing(s, value->gated_layer, &plain);
    tn_sliding gated = plain;
    read_factors(&gated);
    if (!reads_whole_texels(s, &gated) || !gate_pays(s, &plain, &gated)) {
        value->gated_layer = NULL;
        return false;
    }
    /* To tn_limit_views it is as good as stored. The gate takes a sampler that that leaves over. */
    value->breadth = 1;
    value->depth = 0;
    return true;
}

void tn_take_gate(const tn_scheduler *s, tn_sliding *w)
{
    if (tn_value_of(s, w->x.node)->gated_layer)
        read_factors(w);
}
