#include "schedule/output.h"

#include "schedule/pass.h"
#include "schedule/stage.h"

/* Whether its texels follow each other in row-major order, with no unused lane before the last. */
static bool is_row_major(const tn_buffer *buffer)
{
    const tn_tiling *tiling = &buffer->tiling;
    const tn_dims *shape = &tiling->shape;
    if (tiling->lane_axis == TN_NO_AXIS || tiling->tile_pixels * tiling->tile_slices > 1)
        return false;
    const tn_dim length = shape->dims[tiling->lane_axis];
    if (tn_dim_same(length, tn_dims_count(shape)))
        return true;
    tn_dim texels = tn_dim_of(1);
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (tn_is_long_axis(shape, axis) &&
            (axis > tiling->lane_axis || !tn_dim_same(buffer->placement.strides[axis], texels)))
            return false;
        texels = tn_dim_multiply(texels, buffer->placement.tiles[axis]);
    }
    return tn_dim_same(tn_dim_modulo(length, 4), 0);
}

static bool has_same_texels(const tn_buffer *buffer, const tn_buffer *flat)
{
    return buffer->format == flat->format && is_row_major(buffer) &&
           tn_dim_same(buffer->placement.row_bits, flat->placement.row_bits) &&
           tn_dim_same(buffer->placement.width, flat->placement.width) &&
           tn_dim_same(buffer->placement.height, flat->placement.height);
}

/* The pass whose result is the node, or is reshaped to it, and has no other use. NULL if none. */
static tn_scheduled_pass *sole_writer(const tn_scheduler *s, const tn_node *node)
{
    while (node->op == TN_OP_RESHAPE && node->uses == 1)
        node = node->inputs[0];
    if (!tn_is_kernel(node) || node->uses != 1)
        return NULL;
    tn_scheduled_pass *pass = &s->schedule->passes[s->schedule->pass_count - 1];
    while (pass->node != node)
        pass--;
    return pass;
}

static void add_output_pass(tn_scheduler *s, int output, tn_buffer *flat)
{
    const tn_node *node = s->graph->outputs[output].node;
    tn_stage *stage = tn_add_stage_for(s, TN_KERNEL_OUTPUT, node, flat);
    tn_add_tile_read(s, stage, "source", tn_node_operand(node))->calls = 4;
    tn_add_draw(s, stage, tn_dim_of(0));
    tn_end_output_pass(s, output);
}

tn_buffer *tn_schedule_output(tn_scheduler *s, int output)
{
    const tn_node *node = s->graph->outputs[output].node;
    const tn_tiling tiling = tn_flat_tiling(&node->shape);
    tn_buffer *flat = tn_add_target(s, &tiling, tn_port_format(s, node));
    flat->role = TN_BUFFER_OUTPUT;
    if (tn_is_empty(node))
        return flat;
    tn_scheduled_pass *writer = sole_writer(s, node);
    if (writer && has_same_texels(writer->result, flat)) {
        writer->output = output;
        writer->result->role = TN_BUFFER_OUTPUT;
        flat->written_as = writer->result;
    } else {
        add_output_pass(s, output, flat);
    }
    return flat;
}
