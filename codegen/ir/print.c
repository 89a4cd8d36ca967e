#include "ir/print.h"

#include "support/text.h"

#include <math.h>

static const char *const REDUCTIONS[] = {"sum", "mean", "max", "min", "product"};
static const char *const NORMALIZATIONS[] = {"softmax", "log-softmax", "standard", "rms"};
static const char *const PAD_MODES[] = {"constant", "edge", "reflect", "symmetric", "wrap"};

static void print_list(tn_text *text, const char *key, const int *values, int count)
{
    tn_text_add(text, " %s=", key);
    for (int i = 0; i < count; i++)
        tn_text_add(text, "%s%d", i ? "," : "", values[i]);
}

static void print_number(tn_text *text, double value)
{
    if (isfinite((float)value))
        tn_text_add(text, " %s", tn_float_string(text->job, (float)value));
    else
        tn_text_add(text, " %s", isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

static void print_axes(tn_text *text, const char *kind, unsigned mask)
{
    int axes[TN_MAX_RANK], count = 0;
    for (int axis = 0; axis < TN_MAX_RANK; axis++)
        if (mask >> axis & 1)
            axes[count++] = axis;
    tn_text_add(text, " %s", kind);
    print_list(text, "axes", axes, count);
}

static void print_window(tn_text *text, const tn_node *node, const tn_window *window)
{
    for (int i = 0; i < node->shape.rank - 2; i++) {
        const tn_window_axis *axis = &window->axes[i];
        tn_text_add(text, " (size=%d", axis->size);
        if (axis->stride > 1)
            tn_text_add(text, " stride=%d", axis->stride);
        if (axis->dilation > 1)
            tn_text_add(text, " dilation=%d", axis->dilation);
        if (axis->pad_before || axis->pad_after)
            tn_text_add(text, " pad=%d,%d", axis->pad_before, axis->pad_after);
        tn_text_add(text, ")");
    }
}

static void print_attributes(tn_text *text, const tn_node *node)
{
    const int rank = node->shape.rank;
    switch (node->op) {
    case TN_OP_CONSTANT:
        for (int i = 0; tn_count(node) <= 4 && i < tn_count(node); i++)
            print_number(text, node->values[i]);
        break;
    case TN_OP_TRANSPOSE:
        print_list(text, "order", node->permutation, rank);
        break;
    case TN_OP_SLICE:
        print_list(text, "starts", node->slice.starts, rank);
        print_list(text, "steps", node->slice.steps, rank);
        break;
    case TN_OP_PAD:
        print_list(text, "before", node->pad.before, rank);
        tn_text_add(text, " %s", PAD_MODES[node->pad.mode]);
        if (node->pad.mode == TN_PAD_CONSTANT)
            print_number(text, node->pad.value);
        break;
    case TN_OP_CONCAT:
    case TN_OP_SAMPLE:
        tn_text_add(text, " axis=%d", node->axis);
        break;
    case TN_OP_CONV:
        tn_text_add(text, " groups=%d", node->conv.groups);
        print_window(text, node, &node->conv.window);
        break;
    case TN_OP_POOL:
        tn_text_add(text, " %s", REDUCTIONS[node->pool.kind]);
        print_window(text, node, &node->pool.window);
        break;
    case TN_OP_REDUCE:
        print_axes(text, REDUCTIONS[node->reduce.kind], node->reduce.axes);
        break;
    case TN_OP_NORMALIZE:
        print_axes(text, NORMALIZATIONS[node->normalize.kind], node->normalize.axes);
        break;
    default:
        break;
    }
}

/* Ends the line with a name from the model, in ASCII, so that it cannot steer a terminal. */
static void end_line(tn_text *text, const char *name)
{
    tn_text_add(text, "%s", *name ? "  # " : "");
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        tn_text_add(text, *c < ' ' || *c > '~' ? "\\x%02x" : "%c", *c);
    tn_text_add(text, "\n");
}

static const char *origin_name(const tn_graph *graph, tn_origin origin)
{
    return origin.node < 0 ? "" : graph->model_nodes[origin.node].name;
}

static void print_step(tn_text *text, const tn_graph *graph, const tn_node *node, int index)
{
    const tn_step *step = &node->steps[index];
    tn_text_add(text, "    $%d = %s", index, tn_pointwise_table[step->op].name);
    for (int i = 0; i < tn_pointwise_table[step->op].arity; i++) {
        const tn_argument *argument = &step->arguments[i];
        if (argument->from == TN_FROM_KERNEL)
            tn_text_add(text, " $%s", tn_op_name(node->op));
        else if (argument->from == TN_FROM_STEP)
            tn_text_add(text, " $%d", argument->index);
        else
            tn_text_add(text, " %%%d", node->inputs[argument->index]->id);
    }
    end_line(text, origin_name(graph, step->origin));
}

const char *tn_graph_string(const tn_graph *graph)
{
    tn_text text = {.job = graph->job};
    for (int id = 0; id < graph->node_count; id++) {
        const tn_node *node = graph->nodes[id];
        tn_text_add(&text, "%%%d = %s", id, tn_op_name(node->op));
        for (int i = 0; i < node->operand_count; i++)
            tn_text_add(&text, " %%%d", node->inputs[i]->id);
        print_attributes(&text, node);
        tn_text_add(&text, " : %s %s", tn_type_name(node->type),
                    tn_shape_string(graph->job, &node->shape));
        end_line(&text, node->op == TN_OP_INPUT ? graph->inputs[node->input_index].info.name
                                                : origin_name(graph, node->origin));
        for (int s = 0; s < node->step_count; s++)
            print_step(&text, graph, node, s);
    }
    for (int i = 0; i < graph->output_count; i++) {
        tn_text_add(&text, "output %%%d", graph->outputs[i].node->id);
        end_line(&text, graph->outputs[i].info.name);
    }
    return tn_text_string(&text);
}
