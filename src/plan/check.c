/* Indices are checked first, and sizes after them. An open plan has no sizes yet and cannot run, so
 * its table is checked instead, and its sizes each time that it is resized. */
#include "plan/check.h"

#include "plan/footer.h"

#include "plan/resize.h"

#include <string.h>

enum {
    MAX_ROW_BITS = 16,
    MAX_SIDE = 1 << MAX_ROW_BITS,
    MAX_LAYERS = 2048,
};

static bool within(int value, int low, int high)
{
    return value >= low && value <= high;
}

bool tn_texture_is_valid(const tn_texture *texture)
{
    return (unsigned)texture->format <= TN_RGBA32UI && within(texture->width, 1, MAX_SIDE) &&
           within(texture->height, 1, MAX_SIDE) && within(texture->layers, 1, MAX_LAYERS) &&
           tn_texture_bytes(texture) <= SIZE_MAX / 2;
}

bool tn_shape_is_valid(const tn_shape *shape)
{
    if (!within(shape->rank, 0, TN_MAX_RANK))
        return false;
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        count *= shape->dims[axis] ? shape->dims[axis] : 1;
        if (count < 0 || count > INT32_MAX)
            return false;
    }
    return true;
}

/* The last place of a tile that holds an element, or -1 if the layout makes no sense. Only the
 * bits of `mask` in each stride count. */
static int64_t last_tile(const tn_layout *layout, int mask)
{
    const tn_shape *shape = &layout->shape;
    if (layout->flat)
        return layout->paired || layout->packed ? -1 : (int64_t)(tn_shape_count(shape) - 1) / 4;
    if (!within(layout->lane_axis, TN_NO_AXIS, shape->rank - 1) ||
        !within(layout->pixel_axis, TN_NO_AXIS, shape->rank - 1) ||
        !within(layout->tile_pixels, 1, TN_MAX_DRAW_BUFFERS) ||
        (layout->packed ? !(TN_PACKS_BYTES(layout) || TN_PACKS_HALVES(layout)) || layout->paired
         : layout->paired
             ? layout->tile_slices != 2 || (unsigned)layout->paired > TN_PAIRED
             : !within(layout->tile_slices, 1, TN_MAX_DRAW_BUFFERS / layout->tile_pixels)))
        return -1;
    int64_t tile = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (layout->strides[axis] < 0)
            return -1;
        const int steps = (shape->dims[axis] - 1) / tn_layout_tile_span(layout, axis);
        tile += (int64_t)steps * (layout->strides[axis] & mask);
    }
    /* Along a row, the second slice of a pair is no further on than the first. */
    const bool moves = layout->paired == TN_PAIRED_ACROSS || (layout->paired && mask == ~0);
    return moves ? tn_paired_place(layout, tile, 1) : tile;
}

static bool tensor_fits(const tn_plan *plan, const tn_stored_tensor *tensor, const tn_shape *shape)
{
    const tn_layout *layout = &tensor->layout;
    if (!tn_shape_is_valid(shape) || !tn_shape_is_valid(&layout->shape))
        return false;
    const size_t count = tn_shape_count(shape);
    if (tensor->texture == -1)
        return count == 0;
    if (!within(tensor->texture, 0, plan->texture_count - 1) || count == 0 ||
        count != tn_shape_count(&layout->shape) || !within(layout->row_bits, 0, MAX_ROW_BITS))
        return false;
    const tn_texture *texture = &plan->textures[tensor->texture];
    const int row = 1 << layout->row_bits;
    /* Rows may be shorter than 2^row_bits if the strides along one never carry into the next. */
    const int64_t last = last_tile(layout, ~0), last_column = last_tile(layout, row - 1);
    return last >= 0 && (!layout->packed || texture->format == TN_RGBA32UI) &&
           (layout->flat || tn_layout_layers(layout) <= texture->layers) &&
           within(layout->width, last_column < row ? (int)last_column + 1 : row, row) &&
           layout->width <= texture->width && last >> layout->row_bits < layout->height &&
           layout->height <= texture->height;
}

static bool port_is_valid(const tn_plan *plan, const tn_port *port, bool is_input)
{
    const tn_stored_tensor *tensor = &port->tensor;
    if (!tn_type_size(port->info.type) || !tn_shape_is_valid(&port->info.shape))
        return false;
    if (is_input && port->has_footer)
        return false;
    if (is_input && tensor->texture == -1)
        return true;
    const tn_shape stored = tn_stored_shape(port);
    if (!tensor_fits(plan, tensor, &stored))
        return false;
    if (tensor->texture == -1)
        return true;
    const tn_texture *texture = &plan->textures[tensor->texture];
    const tn_layout *layout = &tensor->layout;
    return layout->flat && (!is_input || texture->format != TN_RGBA32UI) && texture->layers == 1 &&
           texture->width == layout->width && texture->height == layout->height &&
           layout->height == (last_tile(layout, ~0) >> layout->row_bits) + 1;
}

static bool program_is_valid(const tn_program *program)
{
    static const char FIRST_LINE[] = "#version 300 es\n";
    for (int i = 0; i < program->uniform_count; i++)
        if (!within(program->uniforms[i].components, 1, 4))
            return false;
    return program->sampler_count <= TN_MAX_SAMPLERS &&
           strncmp(program->source, FIRST_LINE, sizeof FIRST_LINE - 1) == 0;
}

static bool draw_is_valid(const tn_plan *plan, const tn_draw *draw)
{
    if (!within(draw->program, 0, plan->info.program_count - 1) ||
        !within(draw->target, 0, plan->texture_count - 1) ||
        !within(draw->block, 0, plan->block_count) || draw->work < 0)
        return false;
    for (int i = 0; i < plan->programs[draw->program].sampler_count; i++)
        if (!within(draw->textures[i], 0, plan->texture_count - 1) ||
            draw->textures[i] == draw->target)
            return false;
    return true;
}

static bool draw_fits(const tn_plan *plan, const tn_draw *draw)
{
    const tn_texture *target = &plan->textures[draw->target];
    return !target->data && within(draw->width, 1, target->width) &&
           within(draw->height, 1, target->height) && within(draw->layers, 1, target->layers) &&
           draw->layers <= TN_MAX_DRAW_BUFFERS;
}

static bool passes_are_valid(const tn_plan *plan)
{
    const tn_plan_info *counts = &plan->info;
    int next_draw = 0;
    for (int i = 0; i < counts->pass_count; i++) {
        const tn_pass *pass = &plan->passes[i];
        const tn_pass_info *info = &pass->info;
        if (pass->first_draw != next_draw ||
            !within(info->draw_count, 0, counts->draw_count - next_draw) ||
            (info->draw_count && !within(info->program, 0, counts->program_count - 1)))
            return false;
        for (int k = 0; k < info->node_count; k++)
            if (!within(info->nodes[k], 0, counts->node_count - 1))
                return false;
        next_draw += info->draw_count;
    }
    return next_draw == counts->draw_count;
}

/* Or else reading it would give whatever the GPU's memory held. */
static bool is_written(const tn_plan *plan, int texture)
{
    if (texture < 0 || plan->textures[texture].data)
        return true;
    const tn_texture *size = &plan->textures[texture];
    for (int i = plan->info.draw_count - 1; i >= 0; i--) {
        const tn_draw *draw = &plan->draws[i];
        if (draw->target == texture && !draw->blend && draw->width == size->width &&
            draw->height == size->height)
            return true;
    }
    return false;
}

static bool state_is_valid(const tn_plan *plan, const tn_state *state)
{
    const int last = plan->texture_count - 1;
    return within(state->info.input, -1, plan->info.input_count - 1) &&
           within(state->info.output, -1, plan->info.output_count - 1) &&
           (state->to == -1 || (within(state->to, 0, last) && within(state->from, 0, last) &&
                                state->from != state->to));
}

static bool state_fits(const tn_plan *plan, const tn_state *state)
{
    if (state->to == -1)
        return true;
    const tn_texture *from = &plan->textures[state->from], *to = &plan->textures[state->to];
    return from->format == to->format && to->format != TN_RGBA32UI && from->width == to->width &&
           from->height == to->height && !from->data && !to->data && is_written(plan, state->from);
}

static const char *index_fault(const tn_plan *plan)
{
    const tn_plan_info *counts = &plan->info;
    for (int i = 0; i < counts->program_count; i++)
        if (!program_is_valid(&plan->programs[i]))
            return "a program has an impossible source, sampler or uniform";
    for (int i = 0; i < counts->draw_count; i++)
        if (!draw_is_valid(plan, &plan->draws[i]))
            return "a draw does not fit its program or textures";
    if (!passes_are_valid(plan))
        return "a pass does not fit its draws or nodes";
    for (int i = 0; i < counts->node_count; i++) {
        const tn_node_info *node = &plan->nodes[i];
        if ((unsigned)node->status > TN_NODE_EXECUTED ||
            !within(node->pass, node->status >= TN_NODE_FUSED ? 0 : -1, counts->pass_count - 1))
            return "a node has an impossible status or pass";
    }
    for (int i = 0; i < counts->state_count; i++)
        if (!state_is_valid(plan, &plan->states[i]))
            return "a state has an impossible port or texture";
    return tn_sizing_is_valid(plan) ? NULL : "the table of sizes does not fit the plan";
}

static const char *size_fault(const tn_plan *plan)
{
    const tn_plan_info *counts = &plan->info;
    for (int i = 0; i < plan->texture_count; i++)
        if (!tn_texture_is_valid(&plan->textures[i]))
            return "a texture has an impossible size or format";
    for (int i = 0; i < counts->draw_count; i++)
        if (!draw_fits(plan, &plan->draws[i]))
            return "a draw does not fit its texture";
    for (int i = 0; i < counts->pass_count; i++)
        if (!tensor_fits(plan, &plan->passes[i].result, &plan->passes[i].info.shape))
            return "a pass does not fit its texture";
    for (int i = 0; i < counts->input_count; i++)
        if (!port_is_valid(plan, &plan->inputs[i], true))
            return "an input does not fit its texture";
    for (int i = 0; i < counts->output_count; i++)
        if (!port_is_valid(plan, &plan->outputs[i], false) ||
            !is_written(plan, plan->outputs[i].tensor.texture))
            return "an output does not fit its texture, or is never written";
    for (int i = 0; i < counts->state_count; i++)
        if (!state_fits(plan, &plan->states[i]))
            return "a state's textures differ, or it is never written";
    return NULL;
}

const char *tn_plan_fault(const tn_plan *plan)
{
    const char *fault = index_fault(plan);
    return fault || tn_plan_is_open(plan) ? fault : size_fault(plan);
}
