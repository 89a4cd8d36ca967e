/* Computes nodes at compile time, and fixes the graph inputs that they need. */
#include "ir/fold.h"

#include "ir/build.h"
#include "ir/evaluate.h"

static tn_node *first_unknown_input(const tn_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i]->op != TN_OP_CONSTANT)
            return node->inputs[i];
    return NULL;
}

bool tn_can_fold(const tn_node *node)
{
    if (node->op == TN_OP_CONSTANT)
        return false;
    return !tn_count(node) || (node->op != TN_OP_INPUT && !first_unknown_input(node));
}

static void become_constant(tn_node *node, const double *values)
{
    node->op = TN_OP_CONSTANT;
    node->varies = false;
    node->input_count = node->operand_count = node->step_count = 0;
    node->values = values;
}

void tn_fold(tn_graph *graph, tn_node *node)
{
    const double **inputs = TN_NEW(graph->job, const double *, node->input_count);
    for (int i = 0; i < node->input_count && tn_count(node); i++)
        inputs[i] = node->inputs[i]->values;
    const double *values = tn_evaluate(graph->job, node, inputs, 0);
    /* A model's sizes can turn on float32's rounding, as in floor(10 * 0.7f). */
    if (tn_is_kernel(node) && (node->type == TN_FLOAT32 || node->type == TN_FLOAT16))
        for (int i = 0, count = tn_count(node); i < count; i++)
            ((double *)values)[i] = (float)values[i];
    become_constant(node, values);
}

void tn_fix_if_input(tn_graph *graph, tn_node *node)
{
    if (node->op != TN_OP_INPUT || !tn_count(node))
        return;
    tn_graph_port *port = &graph->inputs[node->input_index];
    if (!port->data)
        tn_fail(graph->job, TN_ERROR_USAGE,
                "the input '%s' is needed at compile time, so its value must be given",
                port->info.name);
    port->info.fixed = true;
    become_constant(node, tn_decode_elements(graph->job, node->type, port->data, tn_count(node)));
}

const double *tn_known_values(tn_graph *graph, tn_node *node)
{
    /* A stack of our own, since a model chooses the depth. */
    struct pending {
        tn_node *node;
        struct pending *below;
    } bottom = {node, NULL}, *top = &bottom;
    while (top) {
        tn_fix_if_input(graph, top->node);
        if (tn_can_fold(top->node))
            tn_fold(graph, top->node);
        const struct pending next = {first_unknown_input(top->node), top};
        top = next.node ? tn_copy(graph->job, &next, 1, sizeof next) : top->below;
    }
    return node->values;
}
