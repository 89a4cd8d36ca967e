/* Follows the positions that agree from the input to the output. */
#include "tiles/agreement.h"

#include <math.h>

static const tn_agreement NOWHERE = {0};

/* Interpolation weights are computed from coordinates, and round differently far from the origin.
 */
static const double TABLE_TOLERANCE = 1e-6;

static int part_size(const tn_node_pair *pair)
{
    return pair->part->shape.dims[pair->axis];
}

static int whole_size(const tn_node_pair *pair)
{
    return pair->whole->shape.dims[pair->axis];
}

/* Within both tensors. The arguments are whole numbers, or infinite. */
static tn_agreement clipped(const tn_node_pair *pair, double offset, double first, double end)
{
    first = fmax(first, fmax(0, -offset));
    end = fmin(end, fmin(part_size(pair), whole_size(pair) - offset));
    if (offset != floor(offset) || first >= end)
        return NOWHERE;
    return (tn_agreement){(int)offset, (int)first, (int)end};
}

/* Position j reads from j * stride - before, over `span` positions. */
typedef struct reading {
    int stride, part_before, whole_before;
    double span;
    bool borders_agree; /* what lies beyond an edge that the part shares with the whole */
} reading;

static tn_agreement through(const tn_node_pair *pair, const tn_node_pair *x, tn_agreement in,
                            reading r)
{
    double first = in.first, end = in.end;
    if (r.borders_agree && in.first == 0 && in.offset == 0)
        first = -INFINITY;
    if (r.borders_agree && in.end == part_size(x) && in.offset + in.end == whole_size(x))
        end = INFINITY;
    return clipped(pair, ((double)in.offset - r.part_before + r.whole_before) / r.stride,
                   ceil((first + r.part_before) / r.stride),
                   floor((end + r.part_before - r.span) / r.stride) + 1);
}

static reading window_reading(const tn_window *part, const tn_window *whole, int axis)
{
    if (axis < 2)
        return (reading){.stride = 1, .span = 1};
    const tn_window_axis *a = &part->axes[axis - 2];
    return (reading){a->stride, a->pad_before, whole->axes[axis - 2].pad_before,
                     (a->size - 1.0) * a->dilation + 1, true};
}

/* A mirror reads as far inside as it pads outside. */
static reading pad_reading(const tn_node_pair *pair, const tn_node_pair *x, tn_agreement in)
{
    const tn_node *a = pair->part;
    const bool reads_what_agrees =
        a->pad.mode != TN_PAD_WRAP && part_size(pair) - part_size(x) < in.end - in.first;
    return (reading){1, a->pad.before[pair->axis], pair->whole->pad.before[pair->axis], 1,
                     a->pad.mode == TN_PAD_CONSTANT || reads_what_agrees};
}

static int inner_count(const tn_node *node, int axis)
{
    return tn_shape_product(&node->shape, axis + 1, node->shape.rank);
}

static tn_agreement reshaped(const tn_node_pair *pair, const tn_node_pair *x, tn_agreement in)
{
    const double from = inner_count(x->part, x->axis), to = inner_count(pair->part, pair->axis);
    return clipped(pair, in.offset * from / to, ceil(in.first * from / to),
                   floor(in.end * from / to));
}

/* Where the node would agree if its constants did. */
static tn_agreement from_input(const tn_node_pair *pair, const tn_node_pair *x, tn_agreement in)
{
    const tn_node *a = pair->part, *b = pair->whole;
    const int axis = pair->axis;
    if (in.first == in.end)
        return NOWHERE;
    if (a->op == TN_OP_RESHAPE)
        return reshaped(pair, x, in);
    if (a->op == TN_OP_PAD)
        return through(pair, x, in, pad_reading(pair, x, in));
    if (a->op == TN_OP_CONV)
        return through(pair, x, in, window_reading(&a->conv.window, &b->conv.window, axis));
    if (a->op == TN_OP_POOL)
        return through(pair, x, in, window_reading(&a->pool.window, &b->pool.window, axis));
    if (a->op == TN_OP_SLICE)
        return through(
            pair, x, in,
            (reading){a->slice.steps[axis], -a->slice.starts[axis], -b->slice.starts[axis], 1, 0});
    if (a->op != TN_OP_SAMPLE || a->axis != axis)
        return in;
    const double growth = whole_size(pair) - part_size(pair);
    return clipped(pair, round(in.offset * growth / (whole_size(x) - part_size(x))), 0, INFINITY);
}

static double clamped_index(double index, int size)
{
    return fmin(fmax(index < 0 ? index + size : index, 0), size - 1);
}

/* A constant operand with an element for each position. */
typedef struct table {
    const tn_node *part, *whole;
    int axis;
    const tn_node_pair *indexed; /* if it holds indices into that tensor, which agrees in... */
    tn_agreement inside;         /* ...this range */
} table;

static bool entries_agree(const table *t, double a, double b)
{
    if (!t->indexed)
        return a == b || fabs(a - b) <= TABLE_TOLERANCE * fmin(fabs(a), fabs(b));
    a = clamped_index(a, part_size(t->indexed));
    return a >= t->inside.first && a < t->inside.end &&
           a + t->inside.offset == clamped_index(b, whole_size(t->indexed));
}

static bool table_agrees(const table *t, int position, int offset)
{
    const int outer = tn_shape_product(&t->part->shape, 0, t->axis);
    const int inner = inner_count(t->part, t->axis);
    for (int row = 0; row < outer; row++) {
        const double *a = t->part->values + (row * t->part->shape.dims[t->axis] + position) * inner;
        const double *b =
            t->whole->values + (row * t->whole->shape.dims[t->axis] + position + offset) * inner;
        for (int i = 0; i < inner; i++)
            if (!entries_agree(t, a[i], b[i]))
                return false;
    }
    return true;
}

static tn_agreement longest_run(const table *t, tn_agreement within)
{
    tn_agreement best = NOWHERE;
    for (int first = within.first, at = first; at < within.end; at++) {
        if (!table_agrees(t, at, within.offset))
            first = at + 1;
        else if (at + 1 - first > best.end - best.first)
            best = (tn_agreement){within.offset, first, at + 1};
    }
    return best;
}

static tn_agreement with_constants(const tn_graph_pair *graphs, const tn_node_pair *pair,
                                   tn_agreement found)
{
    const tn_node *node = pair->part;
    for (int i = 0; i < node->input_count; i++) {
        table t = {.part = node->inputs[i], .whole = pair->whole->inputs[i]};
        if (t.part->varies || tn_shape_equal(&t.part->shape, &t.whole->shape))
            continue;
        t.axis = pair->axis + t.part->shape.rank - node->shape.rank;
        if (node->op == TN_OP_SAMPLE && node->axis == pair->axis && i == 1) {
            t.indexed = &graphs->nodes[node->inputs[0]->id];
            t.inside = graphs->agreements[node->inputs[0]->id];
        }
        found = longest_run(&t, found);
    }
    return found;
}

static tn_agreement of_node(const tn_graph_pair *graphs, const tn_node_pair *pair)
{
    tn_agreement found = {0, 0, part_size(pair)};
    for (int i = 0, varying = 0; i < pair->part->input_count; i++) {
        const int id = pair->part->inputs[i]->id;
        if (!pair->part->inputs[i]->varies)
            continue;
        const tn_agreement next = from_input(pair, &graphs->nodes[id], graphs->agreements[id]);
        if (varying++ && next.offset != found.offset)
            return NOWHERE;
        found = clipped(pair, next.offset, tn_max(found.first, next.first),
                        tn_min(found.end, next.end));
    }
    return with_constants(graphs, pair, found);
}

tn_agreement tn_find_agreement(const tn_graph_pair *pair, int origin)
{
    for (int id = 0; id < pair->node_count; id++) {
        const tn_node_pair *node = &pair->nodes[id];
        if (node == pair->input)
            pair->agreements[id] = (tn_agreement){origin, 0, part_size(node)};
        else if (node->part)
            pair->agreements[id] = of_node(pair, node);
    }
    return pair->agreements[pair->output->part->id];
}
