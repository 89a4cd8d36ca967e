/* The kernels in which each texel of the result is computed on its own. */
#include "plan/element.h"
#include "schedule/copy.h"
#include "schedule/cost.h"
#include "schedule/gate.h"
#include "schedule/kernels.h"
#include "schedule/pass.h"
#include "schedule/stage.h"

void tn_schedule_pointwise(tn_scheduler *s, const tn_node *node)
{
    if (tn_leave_gate_to_layer(s, node))
        return;
    const tn_tiling tiling = tn_plain_tiling(
        s, &node->shape, tn_choose_lane_axis(s, node, node->inputs, node->input_count));
    tn_stage *stage = tn_add_stage(s, TN_KERNEL_POINTWISE, node, &tiling, tn_format_for(s, node));
    tn_add_epilogue(s, stage, node);
    tn_add_draw(s, stage, tn_dim_of(0));
    /* No node of the model asks for the decoding of a quantized input: it is part of reading it. */
    const bool only_reads = node->origin.node < 0 && node->step_count == 1;
    tn_end_kernel_pass(s, only_reads ? "io" : "pointwise", node);
}

/* A stage that loops over `taps` elements along one axis of the node's first input, which it reads
 * through source(index, p, s). */
static tn_stage *add_gathering_stage(tn_scheduler *s, tn_kernel kernel, const tn_node *node,
                                     int axis, tn_dim taps)
{
    const tn_node *x = node->inputs[0];
    const tn_dim size = x->shape.dims[axis];
    const int budget = s->target->loop_budget;
    tn_tiling tiling =
        tn_plain_tiling(s, &node->shape, tn_choose_lane_axis(s, node, node->inputs, 1));
    /* Each pixel of a tile has a loop of its own. */
    while (tiling.tile_pixels > 1 && tiling.tile_pixels * tn_dim_high(taps) > budget)
        tiling.tile_pixels = s->odd_tiles ? 1 : tiling.tile_pixels / 2;
    if (!tn_require_at_least(budget, taps) || !tn_require_at_least(TN_MAX_EXACT_INTEGER, size))
        tn_fail(s->job, TN_ERROR_UNSUPPORTED, "cannot take %s taps at a time from %s elements",
                tn_dim_string(s->job, taps), tn_dim_string(s->job, size));

    tn_stage *stage = tn_add_stage(s, kernel, node, &tiling, tn_format_for(s, node));
    tn_read *source =
        tn_begin_read(s, stage, "source", "int index, " TN_TILE_PARAMETERS, tn_node_operand(x));
    source->at[axis] = tn_index_variable(&source->algebra, "index", size);
    tn_end_read(s, stage, source, NULL);
    return stage;
}

static void end_gathering_pass(tn_scheduler *s, tn_stage *stage, tn_dim taps, bool weighted)
{
    const tn_node *node = stage->node;
    const int tap_work =
        tn_read_work(stage) + (stage->lanes_differ ? 3 * stage->reads[0]->work : 0);
    tn_add_epilogue(s, stage, node);
    tn_add_draw(s, stage, tn_dim_multiply(taps, tap_work * stage->result->tiling.tile_pixels));
    tn_end_kernel_pass(s, "sample", node)->macs =
        weighted ? tn_dim_multiply(tn_count(node), taps) : tn_dim_of(0);
}

static void add_tap_read(tn_scheduler *s, tn_stage *stage, const char *name, const tn_node *node)
{
    tn_read *read =
        tn_begin_read(s, stage, name, "int tap, " TN_TILE_PARAMETERS, tn_node_operand(node));
    read->at[0] = tn_index_variable(&read->algebra, "tap", node->shape.dims[0]);
    tn_end_read(s, stage, read, NULL);
}

void tn_schedule_sample(tn_scheduler *s, const tn_node *node)
{
    const tn_node *indices = node->inputs[1];
    const tn_dim taps = tn_sample_taps(node);
    tn_stage *stage = add_gathering_stage(s, TN_KERNEL_SAMPLE, node, node->axis, taps);
    const int lane_axis = stage->result->tiling.lane_axis;
    stage->lanes_differ =
        lane_axis != TN_NO_AXIS && tn_is_long_axis(&indices->shape, lane_axis + 1);
    add_tap_read(s, stage, "indices", indices);
    if (node->operand_count > 2)
        add_tap_read(s, stage, "weights", node->inputs[2]);
    end_gathering_pass(s, stage, taps, node->operand_count > 2);
}

static void require_whole_positions(tn_scheduler *s, const tn_node *node, const tn_resampling *r)
{
    if (!tn_dim_is_whole(r->stride) || !tn_dim_is_whole(r->offset) ||
        !tn_dim_is_whole(r->denominator) ||
        !tn_require_at_least(INT32_MAX, tn_furthest_position(node, r)) ||
        !tn_require_at_least(INT32_MAX, r->denominator))
        tn_fail(s->job, TN_ERROR_UNSUPPORTED,
                "the positions of the resize are no fractions of 32-bit integers");
}

void tn_schedule_resample(tn_scheduler *s, const tn_node *node)
{
    const tn_resampling *r = &node->resample;
    const tn_dim taps = tn_resample_taps(node);
    require_whole_positions(s, node, r);
    tn_stage *stage = add_gathering_stage(s, TN_KERNEL_RESAMPLE, node, r->axis, taps);
    stage->lanes_differ = stage->result->tiling.lane_axis == r->axis;
    tn_add_coordinate_read(s, stage, "coordinates", r->axis);
    end_gathering_pass(s, stage, taps, r->filter != TN_INTERPOLATE_NEAREST);
}

/* A stage that blends four elements of the node's first input, which it reads through
 * source(row, column, p, s). */
static tn_stage *add_blending_stage(tn_scheduler *s, tn_kernel kernel, const tn_node *node,
                                    int lane_axis, int row_axis, int column_axis)
{
    const tn_operand x = tn_node_operand(node->inputs[0]);
    const bool lanes_differ = lane_axis == row_axis || lane_axis == column_axis;
    for (int i = 0; i < 2; i++) {
        const int axis = i ? row_axis : column_axis;
        if (!tn_require_at_least(TN_MAX_EXACT_INTEGER,
                                 tn_dim_max(x.shape.dims[axis], node->shape.dims[axis])))
            tn_fail(s->job, TN_ERROR_UNSUPPORTED, "axis %d has more than 2^24 elements", axis);
    }
    if (!lanes_differ)
        tn_copy_if_cheaper(s, &x, lane_axis,
                           4 * tn_likely_elements(&node->shape) / tn_likely_elements(&x.shape));
    const tn_tiling tiling = tn_plain_tiling(s, &node->shape, lane_axis);
    tn_stage *stage = tn_add_stage(s, kernel, node, &tiling, tn_format_for(s, node));
    stage->lanes_differ = lanes_differ;
    tn_read *source =
        tn_begin_read(s, stage, "source", "int row, int column, " TN_TILE_PARAMETERS, x);
    source->at[row_axis] = tn_index_variable(&source->algebra, "row", x.shape.dims[row_axis]);
    source->at[column_axis] =
        tn_index_variable(&source->algebra, "column", x.shape.dims[column_axis]);
    source->calls = lanes_differ ? 16 : 4;
    tn_end_read(s, stage, source, NULL);
    return stage;
}

static void end_blending_pass(tn_scheduler *s, tn_stage *stage)
{
    tn_add_epilogue(s, stage, stage->node);
    tn_add_draw(s, stage, tn_dim_of(0));
    tn_end_kernel_pass(s, "sample", stage->node)->macs = tn_dim_multiply(tn_count(stage->node), 4);
}

void tn_schedule_bilinear(tn_scheduler *s, const tn_node *node)
{
    const tn_resampling *columns = &node->bilinear[0], *rows = &node->bilinear[1];
    require_whole_positions(s, node, columns);
    require_whole_positions(s, node, rows);
    /* Along an axis that is not resized, the four lanes share their fetches. */
    int lane_axis = tn_choose_lane_axis(s, node, node->inputs, 1);
    for (int axis = node->shape.rank - 1; axis >= 0; axis--)
        if ((lane_axis == rows->axis || lane_axis == columns->axis) && axis != rows->axis &&
            axis != columns->axis && tn_likely(node->shape.dims[axis]) > 1)
            lane_axis = axis;
    tn_stage *stage =
        add_blending_stage(s, TN_KERNEL_BILINEAR, node, lane_axis, rows->axis, columns->axis);
    tn_add_coordinate_read(s, stage, "columns", columns->axis);
    tn_add_coordinate_read(s, stage, "rows", rows->axis);
    end_blending_pass(s, stage);
}

/* The lanes are channels, which share a point. The read "grid" has that in its first two lanes. */
void tn_schedule_warp(tn_scheduler *s, const tn_node *node)
{
    tn_stage *stage = add_blending_stage(s, TN_KERNEL_WARP, node, 1, 2, 3);
    tn_read *grid =
        tn_begin_read(s, stage, "grid", TN_TILE_PARAMETERS, tn_node_operand(node->inputs[1]));
    grid->at[1] = grid->at[2];
    grid->at[2] = grid->at[3];
    grid->at[3] = tn_index_lane(&grid->algebra);
    tn_end_read(s, stage, grid, NULL);
    end_blending_pass(s, stage);
}
