/* Operators that are settled at compile time. */
#include "import/layers/numeric.h"
#include "import/onnx/table.h"

#include <math.h>

/* NULL if the node has no such attribute. */
static tn_node *listed_constant(tn_onnx_call *call, const char *name, tn_onnx_attribute_type kind,
                                tn_type type)
{
    const tn_onnx_attribute *found = tn_onnx_find(call, name, kind);
    if (!found)
        return NULL;
    const tn_numbers *numbers = &found->numbers;
    if (kind == TN_ONNX_FLOAT || kind == TN_ONNX_INT)
        return tn_filled(call->graph, type, (tn_shape){0}, numbers->count ? *numbers->values : 0);
    return tn_constant(call->graph, type, TN_SHAPE(call->job, numbers->count),
                       tn_copy(call->job, numbers->values, numbers->count, sizeof(double)));
}

static tn_node *constant(tn_onnx_call *call)
{
    static const struct {
        const char *name;
        tn_onnx_attribute_type kind;
        tn_type type;
    } FORMS[] = {
        {"value_float", TN_ONNX_FLOAT, TN_FLOAT32},
        {"value_floats", TN_ONNX_FLOATS, TN_FLOAT32},
        {"value_int", TN_ONNX_INT, TN_INT64},
        {"value_ints", TN_ONNX_INTS, TN_INT64},
    };
    if (!call->node->attribute_count)
        tn_fail(call->job, TN_ERROR_INVALID, "'value' is missing");
    const tn_onnx_attribute *value = tn_onnx_find(call, "value", TN_ONNX_TENSOR);
    tn_node *result = value ? tn_onnx_constant(call->graph, value->tensor) : NULL;
    for (int i = 0; i < TN_COUNT_OF(FORMS) && !result; i++)
        result = listed_constant(call, FORMS[i].name, FORMS[i].kind, FORMS[i].type);
    return result; /* without one, the attribute is left over and gets refused */
}

static tn_node *constant_of_shape(tn_onnx_call *call)
{
    const tn_shape shape = tn_onnx_shape(call, tn_onnx_known_input(call, 0, "input"));
    const tn_onnx_attribute *value = tn_onnx_find(call, "value", TN_ONNX_TENSOR);
    if (!value)
        return tn_filled(call->graph, TN_FLOAT32, shape, 0);
    tn_node *element = tn_onnx_constant(call->graph, value->tensor);
    return tn_expand(call->graph, tn_reshape(call->graph, element, (tn_shape){0}), shape);
}

static tn_node *range(tn_onnx_call *call)
{
    const double start = tn_onnx_known_scalar(call, 0, "start");
    const double limit = tn_onnx_known_scalar(call, 1, "limit");
    const double delta = tn_onnx_known_scalar(call, 2, "delta");
    const tn_type type = tn_onnx_input(call, 0)->type;
    tn_onnx_ignore(call, "stash_type"); /* it is computed in doubles */
    if (delta == 0)
        tn_fail(call->job, TN_ERROR_INVALID, "'delta' is 0");
    const double steps = (limit - start) / delta;
    /* In float32, 0.3f / 0.1f is 3 and no more. */
    const int count = tn_max(tn_onnx_saturate(ceil(type == TN_FLOAT32 ? (float)steps : steps)), 0);
    const tn_shape shape = TN_SHAPE(call->job, count);
    double *values = TN_NEW(call->job, double, count);
    for (int i = 0; i < count; i++)
        values[i] = start + i * delta;
    return tn_constant(call->graph, type, shape, values);
}

static int clamped_axis(int axis, int rank)
{
    return tn_min(tn_max(axis < 0 ? axis + rank : axis, 0), rank);
}

static tn_node *shape_of(tn_onnx_call *call)
{
    const tn_shape *shape = &tn_onnx_input(call, 0)->shape;
    const int start = clamped_axis(tn_onnx_int(call, "start", 0), shape->rank);
    const int end = clamped_axis(tn_onnx_int(call, "end", shape->rank), shape->rank);
    double *dims = TN_NEW(call->job, double, TN_MAX_RANK);
    for (int axis = start; axis < end; axis++)
        dims[axis - start] = shape->dims[axis];
    return tn_constant(call->graph, TN_INT64, TN_SHAPE(call->job, tn_max(end - start, 0)), dims);
}

static tn_node *size_of(tn_onnx_call *call)
{
    return tn_filled(call->graph, TN_INT64, (tn_shape){0}, tn_count(tn_onnx_input(call, 0)));
}

/* Exporters write one where the code depends on a shape. Only the branch taken is built, as part
 * of this node. */
static tn_node *branch(tn_onnx_call *call)
{
    if (tn_onnx_input(call, 0)->varies)
        tn_fail(call->job, TN_ERROR_UNSUPPORTED,
                "a condition that depends on the data is not supported");
    const bool condition = tn_onnx_known_scalar(call, 0, "cond") != 0;
    const char *name = condition ? "then_branch" : "else_branch";
    const tn_onnx_attribute *found = tn_onnx_find(call, name, TN_ONNX_GRAPH);
    tn_onnx_ignore(call, condition ? "else_branch" : "then_branch");
    if (!found || !call->output_count || found->graph->output_count != call->output_count)
        tn_fail(call->job, TN_ERROR_INVALID, "'%s' must be a graph with the node's outputs", name);
    const tn_onnx_graph *taken = found->graph;
    for (int i = 0; i < taken->node_count; i++)
        tn_onnx_build_node(call->graph, call->values, &taken->nodes[taken->order[i]]);
    for (int i = 1; i < taken->output_count; i++)
        tn_onnx_set_output(
            call, i, tn_onnx_value_of(call->graph, call->values, taken->outputs[i].tensor.value));
    return tn_onnx_value_of(call->graph, call->values, taken->outputs[0].tensor.value);
}

static const tn_onnx_operator OPERATORS[] = {
    {"Constant", 1, constant, 0, "not `sparse_value`"},
    {"ConstantOfShape", 9, constant_of_shape, 0, NULL},
    {"If", 1, branch, 0, "the condition may depend only on shapes and constants"},
    {"Range", 11, range, 0, NULL},
    {"Shape", 1, shape_of, 0, NULL},
    {"Size", 1, size_of, 0, NULL},
};

const tn_onnx_family tn_onnx_constants = TN_ONNX_FAMILY("Settled at compile time", OPERATORS);
