#include "schedule/copy.h"

#include "schedule/cost.h"
#include "schedule/pass.h"
#include "schedule/stage.h"
#include "schedule/trace.h"

enum {
    MAX_VIEW_DEPTH = 12,
    /* Leaves room for a gate and a partial sum, or for the two statistics of a normalization. */
    MAX_TENSORS = TN_MAX_SAMPLERS - 2,
};

static void add_copy(tn_scheduler *s, const tn_node *node, int lane_axis)
{
    const tn_tiling tiling = tn_plain_tiling(s, &node->shape, lane_axis);
    tn_stage *stage = tn_add_stage(s, TN_KERNEL_COPY, node, &tiling, tn_format_for(s, node));
    tn_add_tile_read(s, stage, "compute", tn_node_operand(node));
    tn_add_draw(s, stage, tn_dim_of(0));
    tn_end_copy_pass(s, node);
}

void tn_copy_if_cheaper(tn_scheduler *s, const tn_operand *operand, int lane_axis, double reads)
{
    if (operand->node && tn_is_worth_copying(s, operand, lane_axis, reads))
        add_copy(s, operand->node, lane_axis);
}

void tn_copy_unless_linear(tn_scheduler *s, const tn_operand *operand, int lane_axis)
{
    if (operand->node && !tn_read_is_linear(s, operand, lane_axis))
        add_copy(s, operand->node, lane_axis);
}

static void store_view(tn_scheduler *s, tn_node *view)
{
    add_copy(s, view, tn_choose_lane_axis(s, view, &view, 1));
}

void tn_limit_views(tn_scheduler *s, const tn_node *node)
{
    tn_value *value = tn_value_of(s, node);
    for (;;) {
        tn_node *broadest = NULL;
        value->breadth = value->depth = 0;
        for (int i = 0; i < node->input_count; i++) {
            const tn_value *input = tn_value_of(s, node->inputs[i]);
            if (input->depth >= MAX_VIEW_DEPTH)
                store_view(s, node->inputs[i]);
            value->breadth += input->breadth;
            value->depth = tn_max(value->depth, input->depth + 1);
            if (input->breadth > (broadest ? tn_value_of(s, broadest)->breadth : 1))
                broadest = node->inputs[i];
        }
        if (!broadest || value->breadth <= (tn_is_view(node) ? TN_MAX_CONCAT_PARTS : MAX_TENSORS))
            return;
        store_view(s, broadest);
    }
}
