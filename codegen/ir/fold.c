/* Computes nodes at compile time, and fixes the graph inputs that they need. */
#include "ir/fold.h"

#include "ir/build.h"
#include "ir/evaluate.h"

static bool has_constant_inputs(const tn_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i]->op != TN_OP_CONSTANT)
            return false;
    return true;
}

bool tn_can_fold(const tn_node *node)
{
    if (node->op == TN_OP_CONSTANT)
        return false;
    return !tn_count(node) || (node->op != TN_OP_INPUT && has_constant_inputs(node));
}

static void become_constant(tn_node *node, const double *values)
{
    node->op = TN_OP_CONSTANT;
    node->varies = false;
    node->input_count = node->operand_count = node->step_count = 0;
    node->values = values;
}

/* Roughly what the evaluator takes, in multiply-adds. */
static double steps_to_fold(const tn_node *node)
{
    const double per_element = 8, per_row = 32, count = tn_count(node);
    if (!tn_count(node) || node->op == TN_OP_RESHAPE)
        return 0;
    const tn_shape *x = &node->inputs[0]->shape;
    const double rows = node->shape.rank ? count / node->shape.dims[node->shape.rank - 1] : 1;
    double taps = 1;
    switch (node->op) {
    case TN_OP_CONV:
        return (count + per_row * rows) * tn_count(node->inputs[1]) / node->shape.dims[1];
    case TN_OP_POOL:
        for (int axis = 2; axis < x->rank; axis++)
            taps *= node->pool.window.axes[axis - 2].size;
        return (per_element * count + per_row * rows) * taps;
    case TN_OP_MATMUL:
        return (count + rows) * x->dims[x->rank - 1];
    case TN_OP_REDUCE:
        return per_element * tn_count(node->inputs[0]);
    case TN_OP_SAMPLE:
        return 2 * per_element * count * tn_sample_taps(node);
    case TN_OP_CONCAT:
        return (double)tn_shape_product(&node->shape, 0, node->axis) * node->input_count;
    default:
        return (tn_is_kernel(node) ? 2 : 1) * per_element * count;
    }
}

void tn_fold(tn_graph *graph, tn_node *node)
{
    tn_job_spend(graph->job, steps_to_fold(node));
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
    tn_job_allow(graph->job, (uint64_t)tn_count(node) * tn_type_size(node->type));
    become_constant(node, tn_decode_elements(graph->job, node->type, port->data, tn_count(node)));
}

const double *tn_known_values(tn_graph *graph, tn_node *node)
{
    /* A stack of our own, since a model chooses the depth. */
    struct pending {
        tn_node *node;
        int next_input;
        struct pending *below;
    } bottom = {node, 0, NULL}, *top = &bottom;
    while (top) {
        if (tn_count(top->node) && top->next_input < top->node->input_count) {
            const struct pending next = {top->node->inputs[top->next_input++], 0, top};
            top = tn_copy(graph->job, &next, 1, sizeof next);
            continue;
        }
        tn_fix_if_input(graph, top->node);
        if (tn_can_fold(top->node))
            tn_fold(graph, top->node);
        top = top->below;
    }
    return node->values;
}
