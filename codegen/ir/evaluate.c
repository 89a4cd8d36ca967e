/* Evaluates views and epilogues. */
#include "ir/evaluate.h"

#include "ir/cursor.h"

#include <math.h>
#include <string.h>

double *tn_decode_elements(tn_job *job, tn_type type, const void *data, size_t count)
{
    double *values = TN_NEW(job, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = tn_element_get(type, data, i);
    return values;
}

static tn_cursor strided_view_cursor(const tn_node *node)
{
    const tn_shape *from = &node->inputs[0]->shape;
    if (node->op == TN_OP_EXPAND)
        return tn_cursor_broadcast(&node->shape, from);
    int offset = 0, strides[TN_MAX_RANK] = {0};
    for (int axis = 0; axis < from->rank; axis++) {
        const int source = node->op == TN_OP_TRANSPOSE ? node->permutation[axis] : axis;
        strides[axis] = tn_shape_product(from, source + 1, from->rank);
        if (node->op == TN_OP_SLICE) {
            offset += node->slice.starts[axis] * strides[axis];
            strides[axis] *= node->slice.steps[axis];
        }
    }
    return tn_cursor_strided(&node->shape, offset, strides);
}

static void copy_strided(const tn_node *node, const double *x, double *out)
{
    tn_cursor cursor = strided_view_cursor(node);
    int at[TN_MAX_RANK] = {0};
    do
        *out++ = x[cursor.offset];
    while (tn_cursors_advance(&node->shape, at, &cursor, 1));
}

/* The coordinate that `i` reads from, or -1 for the padding's constant. */
static int padded_source(tn_pad_mode mode, int i, int size)
{
    if (i >= 0 && i < size)
        return i;
    if (mode == TN_PAD_CONSTANT)
        return -1;
    if (mode == TN_PAD_EDGE || size == 1)
        return i < 0 ? 0 : size - 1;
    const int period = mode == TN_PAD_WRAP      ? size
                       : mode == TN_PAD_REFLECT ? 2 * size - 2
                                                : 2 * size;
    const int phase = (i % period + period) % period;
    return phase < size ? phase : period - phase - (mode == TN_PAD_SYMMETRIC);
}

static void copy_padded(const tn_node *node, const double *x, double *out)
{
    const tn_shape *from = &node->inputs[0]->shape;
    int at[TN_MAX_RANK] = {0};
    do {
        int offset = 0;
        for (int axis = 0; axis < from->rank && offset >= 0; axis++) {
            const int i =
                padded_source(node->pad.mode, at[axis] - node->pad.before[axis], from->dims[axis]);
            offset = i < 0 ? -1 : offset * from->dims[axis] + i;
        }
        *out++ = offset < 0 ? node->pad.value : x[offset];
    } while (tn_shape_next(&node->shape, at) >= 0);
}

static void copy_joined(const tn_node *node, const double *const *parts, double *out)
{
    const int rows = tn_shape_product(&node->shape, 0, node->axis);
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < node->input_count; i++) {
            const size_t length = tn_count(node->inputs[i]) / rows;
            if (length)
                memcpy(out, parts[i] + row * length, length * sizeof *out);
            out += length;
        }
}

static void apply_steps(const tn_node *node, const double *input_values, double *step_values,
                        double kernel_value, double nudge)
{
    for (int s = 0; s < node->step_count; s++) {
        const tn_step *step = &node->steps[s];
        const tn_pointwise_row *row = &tn_pointwise_table[step->op];
        double operands[3] = {0};
        for (int i = 0; i < row->arity; i++) {
            const tn_argument *argument = &step->arguments[i];
            operands[i] = argument->from == TN_FROM_KERNEL ? kernel_value
                          : argument->from == TN_FROM_STEP ? step_values[argument->index]
                                                           : input_values[argument->index];
        }
        if (nudge != 0 && row->stepped)
            operands[0] += nudge * fmax(fabs(operands[0]), 1);
        step_values[s] = row->apply(operands[0], operands[1], operands[2]);
    }
}

static void apply_epilogue(tn_job *job, const tn_node *node, const double *const *inputs,
                           double nudge, double *values)
{
    const int first = node->operand_count, count = node->input_count - first;
    tn_cursor *cursors = TN_NEW(job, tn_cursor, count);
    double *input_values = TN_NEW(job, double, node->input_count);
    double *step_values = TN_NEW(job, double, node->step_count);
    for (int i = 0; i < count; i++)
        cursors[i] = tn_cursor_broadcast(&node->shape, &node->inputs[first + i]->shape);
    int at[TN_MAX_RANK] = {0};
    do {
        for (int i = 0; i < count; i++)
            input_values[first + i] = inputs[first + i][cursors[i].offset];
        apply_steps(node, input_values, step_values, *values, nudge);
        *values++ = step_values[node->step_count - 1];
    } while (tn_cursors_advance(&node->shape, at, cursors, count));
}

const double *tn_evaluate(tn_job *job, const tn_node *node, const double *const *inputs,
                          double nudge)
{
    if (node->op == TN_OP_CONSTANT)
        return node->values;
    if (!tn_count(node))
        return TN_NEW(job, double, 0);
    if (node->op == TN_OP_RESHAPE)
        return inputs[0];
    if (tn_is_kernel(node)) {
        double *values = tn_evaluate_kernel(job, node, inputs);
        if (node->step_count)
            apply_epilogue(job, node, inputs, nudge, values);
        return values;
    }
    double *values = TN_NEW(job, double, tn_count(node));
    if (node->op == TN_OP_PAD)
        copy_padded(node, inputs[0], values);
    else if (node->op == TN_OP_CONCAT)
        copy_joined(node, inputs, values);
    else
        copy_strided(node, inputs[0], values);
    return values;
}
