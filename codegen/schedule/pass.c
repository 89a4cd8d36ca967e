#include "schedule/pass.h"

#include "support/text.h"

static tn_scheduled_pass *end_pass(tn_scheduler *s, const char *kernel, const char *name,
                                   const tn_node *node)
{
    tn_schedule *schedule = s->schedule;
    const tn_scheduled_pass *previous =
        schedule->pass_count ? &schedule->passes[schedule->pass_count - 1] : NULL;
    const int first_stage = previous ? previous->first_stage + previous->stage_count : 0;
    const int most_nodes = 2 + node->merged_count + node->step_count; /* with itself and an input */
    tn_scheduled_pass *pass = TN_APPEND(s->job, schedule->passes, schedule->pass_count);
    *pass = (tn_scheduled_pass){.info = {.name = name,
                                         .kernel = kernel,
                                         .added = true,
                                         .nodes = TN_NEW(s->job, int, most_nodes),
                                         .blend_reason = ""},
                                .first_stage = first_stage,
                                .stage_count = schedule->stage_count - first_stage,
                                .result = schedule->stages[schedule->stage_count - 1]->result,
                                .node = node,
                                .output = -1};
    return pass;
}

/* Lists a model node in the latest pass. */
static void account(tn_scheduler *s, int model_node, tn_node_status status)
{
    if (model_node < 0)
        return;
    const int index = s->schedule->pass_count - 1;
    tn_pass_info *pass = &s->schedule->passes[index].info;
    tn_node_info *node = &s->graph->model_nodes[model_node];
    if (status >= node->status) {
        node->status = status;
        node->pass = index;
    }
    pass->added = false;
    for (int i = 0; i < pass->node_count; i++)
        if (pass->nodes[i] == model_node)
            return;
    ((int *)pass->nodes)[pass->node_count++] = model_node;
}

/* `origin` is the node's own, or that of the first step that the pass runs. */
static const char *name_of(const tn_scheduler *s, const tn_node *node, tn_origin origin)
{
    while (origin.node < 0 && node->input_count) {
        node = node->inputs[0];
        origin = node->origin;
    }
    if (node->op == TN_OP_INPUT)
        return s->graph->inputs[node->input_index].info.name;
    return origin.node < 0 ? tn_op_name(node->op) : s->graph->model_nodes[origin.node].name;
}

static tn_scheduled_pass *end_executing_pass(tn_scheduler *s, const char *kernel,
                                             const tn_node *node, tn_origin origin)
{
    tn_scheduled_pass *pass = end_pass(s, kernel, name_of(s, node, origin), node);
    account(s, origin.node, TN_NODE_EXECUTED);
    for (int i = node->merged_count - 1; i >= 0; i--)
        account(s, node->merged[i], TN_NODE_FUSED);
    return pass;
}

/* A model's operator may take several steps, and the pass's own is no activation. */
static bool starts_activation(const tn_node *node, tn_origin own, int step)
{
    const tn_origin origin = node->steps[step].origin;
    for (int i = 0; i < step; i++)
        if (tn_same_origin(node->steps[i].origin, origin))
            return false;
    return !tn_same_origin(own, origin);
}

static tn_scheduled_pass *end_finishing_pass(tn_scheduler *s, const char *kernel,
                                             const tn_node *node, tn_origin origin)
{
    tn_scheduled_pass *pass = end_executing_pass(s, kernel, node, origin);
    const char **activations = TN_NEW(s->job, const char *, node->step_count);
    for (int i = 0; i < node->step_count; i++) {
        account(s, node->steps[i].origin.node, TN_NODE_FUSED);
        if (starts_activation(node, origin, i))
            activations[pass->info.activation_count++] = node->steps[i].origin.label;
    }
    pass->info.activations = activations;
    tn_store(s, node, pass->result);
    return pass;
}

tn_scheduled_pass *tn_end_kernel_pass(tn_scheduler *s, const char *kernel, const tn_node *node)
{
    return end_finishing_pass(s, kernel, node, node->origin);
}

tn_scheduled_pass *tn_end_bare_pass(tn_scheduler *s, const char *kernel, const tn_node *node)
{
    tn_scheduled_pass *pass = end_executing_pass(s, kernel, node, node->origin);
    pass->partial = true;
    return pass;
}

tn_scheduled_pass *tn_end_epilogue_pass(tn_scheduler *s, const tn_node *node)
{
    return end_finishing_pass(s, "pointwise", node, node->steps[0].origin);
}

void tn_list_fused_input(tn_scheduler *s, const tn_node *input)
{
    account(s, input->origin.node, TN_NODE_FUSED);
}

void tn_end_copy_pass(tn_scheduler *s, const tn_node *node)
{
    const tn_node *root = node;
    while ((root->op == TN_OP_RESHAPE || root->op == TN_OP_TRANSPOSE) &&
           !tn_value_of(s, root)->buffers)
        root = root->inputs[0];
    const char *name = name_of(s, node, node->origin);
    const tn_scheduled_pass *pass;
    if (root->op == TN_OP_INPUT) {
        pass = end_pass(s, "io", name_of(s, root, root->origin), node);
    } else if (tn_value_of(s, node)->buffers) {
        pass = end_pass(s, "remap", tn_string(s->job, "%s (repacked)", name), node);
    } else {
        pass = end_pass(s, "remap", name, node);
        /* A view that an importer put around a kernel is not what executes that node. */
        const int model_node = node->origin.node;
        if (model_node >= 0 && s->graph->model_nodes[model_node].status == TN_NODE_VIEW)
            account(s, model_node, TN_NODE_EXECUTED);
    }
    tn_store(s, node, pass->result);
}

void tn_end_output_pass(tn_scheduler *s, int output)
{
    const tn_graph_port *port = &s->graph->outputs[output];
    end_pass(s, "io", port->info.name, port->node)->output = output;
}
