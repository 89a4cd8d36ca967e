#include "lower/pass.h"

#include "lower/storage.h"
#include "support/text.h"

static uint64_t buffer_bytes(const tn_buffer *buffer)
{
    return (uint64_t)tn_fragment_count(&buffer->layout) * tn_layout_layers(&buffer->layout) *
           tn_texel_bytes(buffer->format);
}

static void count_bytes(const tn_lowering *l, tn_pass *pass)
{
    for (int d = pass->first_draw; d < l->draw_count; d++) {
        const tn_draw *draw = &l->draws[d];
        pass->info.bytes_written += buffer_bytes(l->buffers[draw->target]);
        pass->info.bytes_read += draw->block ? sizeof(tn_block) : 0;
        for (int i = 0; i < l->programs[draw->program].sampler_count; i++) {
            tn_buffer *buffer = l->buffers[draw->textures[i]];
            if (buffer->counted_passes < l->pass_count)
                pass->info.bytes_read += buffer_bytes(buffer);
            buffer->counted_passes = l->pass_count;
        }
    }
}

static tn_pass_info *end_pass(tn_lowering *l, const char *kernel, const char *name,
                              tn_pass_value value, const tn_buffer *result)
{
    const tn_pass *previous = l->pass_count ? &l->passes[l->pass_count - 1] : NULL;
    const int first_draw = previous ? previous->first_draw + previous->info.draw_count : 0;
    int value_count = l->pass_count;
    *TN_APPEND(l->job, l->pass_values, value_count) = value;
    tn_pass *pass = TN_APPEND(l->job, l->passes, l->pass_count);
    *pass = (tn_pass){.info = {.name = tn_keep_string(l, name),
                               .kernel = kernel,
                               .added = true,
                               .draw_count = l->draw_count - first_draw,
                               .program = l->draws[l->draw_count - 1].program,
                               .blend_reason = "",
                               .shape = result->layout.shape},
                      .first_draw = first_draw,
                      .result = {result->id, result->layout}};
    count_bytes(l, pass);
    return &pass->info;
}

/* Lists a model node in the latest pass, whose `nodes` has room. */
static void account(tn_lowering *l, int *nodes, int model_node, tn_node_status status)
{
    if (model_node < 0)
        return;
    tn_pass_info *pass = &l->passes[l->pass_count - 1].info;
    tn_node_info *node = &l->graph->model_nodes[model_node];
    if (status >= node->status) {
        node->status = status;
        node->pass = l->pass_count - 1;
    }
    pass->added = false;
    pass->nodes = nodes;
    for (int i = 0; i < pass->node_count; i++)
        if (nodes[i] == model_node)
            return;
    nodes[pass->node_count++] = model_node;
}

static const char *name_of(const tn_lowering *l, const tn_node *node)
{
    while (node->origin.node < 0 && node->input_count)
        node = node->inputs[0];
    if (node->op == TN_OP_INPUT)
        return l->graph->inputs[node->input_index].info.name;
    return node->origin.node < 0 ? tn_op_name(node->op)
                                 : l->graph->model_nodes[node->origin.node].name;
}

static bool starts_activation(const tn_node *node, int step)
{
    const tn_origin origin = node->steps[step].origin;
    for (int i = 0; i < step; i++)
        if (tn_same_origin(node->steps[i].origin, origin))
            return false;
    return !tn_same_origin(node->origin, origin);
}

tn_pass_info *tn_end_kernel_pass(tn_lowering *l, const char *kernel, const tn_node *node,
                                 tn_buffer *result)
{
    tn_store(l, node, result);
    tn_pass_info *pass =
        end_pass(l, kernel, name_of(l, node), (tn_pass_value){.node = node, .output = -1}, result);
    int *nodes = tn_keep(l, NULL, 1 + node->merged_count + node->step_count, sizeof *nodes);
    const char **activations = tn_keep(l, NULL, node->step_count, sizeof *activations);
    pass->activations = activations;
    account(l, nodes, node->origin.node, TN_NODE_EXECUTED);
    for (int i = node->merged_count - 1; i >= 0; i--)
        account(l, nodes, node->merged[i], TN_NODE_FUSED);
    for (int s = 0; s < node->step_count; s++) {
        account(l, nodes, node->steps[s].origin.node, TN_NODE_FUSED);
        if (starts_activation(node, s))
            activations[pass->activation_count++] = tn_keep_string(l, node->steps[s].origin.label);
    }
    return pass;
}

void tn_end_copy_pass(tn_lowering *l, const tn_node *node, tn_buffer *result)
{
    const tn_node *root = node;
    while ((root->op == TN_OP_RESHAPE || root->op == TN_OP_TRANSPOSE) &&
           !tn_value_of(l, root)->buffers)
        root = root->inputs[0];
    const tn_pass_value value = {.node = node, .output = -1};
    if (root->op == TN_OP_INPUT) {
        end_pass(l, "io", name_of(l, root), value, result);
    } else if (tn_value_of(l, node)->buffers) {
        end_pass(l, "remap", tn_string(l->job, "%s (repacked)", name_of(l, node)), value, result);
    } else {
        end_pass(l, "remap", name_of(l, node), value, result);
        /* A view that an importer put around a kernel is not what executes that node. */
        const int model_node = node->origin.node;
        if (model_node >= 0 && l->graph->model_nodes[model_node].status == TN_NODE_VIEW)
            account(l, tn_keep(l, NULL, 1, sizeof(int)), model_node, TN_NODE_EXECUTED);
    }
    tn_store(l, node, result);
}

void tn_end_output_pass(tn_lowering *l, int output, const tn_buffer *result)
{
    const tn_graph_port *port = &l->graph->outputs[output];
    end_pass(l, "io", port->info.name, (tn_pass_value){.node = port->node, .output = output},
             result);
}
