/* The passes of a convolution, a matrix product or a pool, in the variant that was chosen. */
#include "schedule/cost.h"
#include "schedule/gate.h"
#include "schedule/kernels.h"
#include "schedule/packed.h"
#include "schedule/parts.h"
#include "schedule/pass.h"
#include "schedule/sliding.h"
#include "schedule/stage.h"
#include "schedule/tuned.h"
#include "schedule/variant.h"
#include "schedule/window.h"
#include "schedule/winograd.h"

static tn_sum_report add_direct_stage(tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                                      const tn_variant *variant)
{
    if (tn_sums_by_parts(s, node, w, variant))
        return tn_add_part_stages(s, node, w, variant);
    tn_prepare_window_operands(s, w, variant);
    /* Packing keeps a quantized result exact. One too small to pack stays exact too. */
    const tn_format format = w->packing.scale > 0 ? TN_RGBA32F : tn_format_for(s, node);
    tn_stage *stage = tn_add_window_stage(s, node, w, variant, format);
    if (variant->unfused)
        return tn_add_sum_draws(s, stage, NULL, false);
    return tn_add_sum_draws(s, stage, node, node->step_count > 0);
}

static tn_scheduled_pass *add_epilogue_pass(tn_scheduler *s, const tn_node *node, tn_buffer *sums)
{
    const tn_tiling tiling = tn_plain_tiling(s, &node->shape, sums->tiling.lane_axis);
    tn_stage *stage = tn_add_stage(s, TN_KERNEL_COPY, node, &tiling, tn_format_for(s, node));
    tn_add_tile_read(s, stage, "compute", tn_buffer_operand(sums));
    tn_add_epilogue(s, stage, node);
    tn_add_draw(s, stage, tn_dim_of(0));
    return tn_end_epilogue_pass(s, node);
}

static void schedule_layer(tn_scheduler *s, const tn_node *node)
{
    tn_sliding w = tn_describe_sliding(node);
    tn_take_gate(s, &w);
    tn_choose_packing(s, node, &w);
    const tn_layer layer = {tn_layer_key(s->job, node), tn_choose_variant(s, node, &w)};
    const tn_sum_report report = layer.variant.winograd
                                     ? tn_add_winograd_stages(s, node, &w, &layer.variant)
                                     : add_direct_stage(s, node, &w, &layer.variant);
    const char *kernel = w.has_weights && !w.dense ? "depthwise" : tn_op_name(node->op);
    tn_scheduled_pass *pass = layer.variant.unfused ? tn_end_bare_pass(s, kernel, node)
                                                    : tn_end_kernel_pass(s, kernel, node);
    if (w.gate.node)
        tn_list_fused_input(s, node->inputs[0]);
    pass->info.blend = report.blended;
    pass->info.blend_reason = report.reason;
    pass->macs = tn_dim_divide(tn_dim_multiply(tn_count(node), tn_products(&w)),
                               node->op == TN_OP_CONV ? node->conv.widening : 1);
    pass->layer = layer;
    if (layer.variant.unfused)
        add_epilogue_pass(s, node, pass->result)->layer = layer;
}

void tn_schedule_conv(tn_scheduler *s, const tn_node *node)
{
    schedule_layer(s, node);
}

void tn_schedule_matmul(tn_scheduler *s, const tn_node *node)
{
    schedule_layer(s, node);
}

void tn_schedule_pool(tn_scheduler *s, const tn_node *node)
{
    schedule_layer(s, node);
}
