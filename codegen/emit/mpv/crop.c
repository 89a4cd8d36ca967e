#include "emit/mpv/crop.h"

#include "ir/evaluate.h"

#include <math.h>

static const tn_node *next_view(const tn_graph *graph, const tn_node *node)
{
    for (int id = node->id + 1; id < graph->node_count; id++) {
        const tn_node *next = graph->nodes[id];
        if ((next->op == TN_OP_RESHAPE || next->op == TN_OP_TRANSPOSE || next->op == TN_OP_SLICE) &&
            next->inputs[0] == node)
            return next;
    }
    return NULL;
}

/* How many times the size of `input` a picture is; 0 if no whole number. */
static int whole_scale(const tn_shape *shape, const tn_shape *input)
{
    const int scale = shape->dims[2] / input->dims[2];
    const bool whole = shape->rank == 4 && shape->dims[2] == scale * input->dims[2] &&
                       shape->dims[3] == (int64_t)scale * input->dims[3];
    return whole ? scale : 0;
}

const tn_corner *tn_find_corners(const tn_graph *graph, const tn_node *convolution)
{
    const tn_shape *input = &convolution->inputs[0]->shape;
    const int *dims = convolution->shape.dims;
    if (dims[2] < 1 || dims[3] < 1)
        return NULL;
    double *numbers = TN_NEW(graph->job, double, tn_count(convolution));
    for (int i = 0; i < tn_count(convolution); i++)
        numbers[i] = i;
    const double *elements = numbers;
    const tn_node *view = convolution;
    int scale;
    while (!(scale = whole_scale(&view->shape, input))) {
        view = next_view(graph, view);
        if (!view)
            return NULL;
        elements = tn_evaluate(graph->job, view, &elements, 0);
    }
    tn_corner *corners = TN_NEW(graph->job, tn_corner, dims[1]);
    const int *size = &view->shape.dims[2];
    for (int i = 0; view != convolution && i < tn_count(view); i++) {
        const int from = (int)elements[i];
        corners[from / dims[3] / dims[2]] =
            (tn_corner){{from / dims[3] % dims[2] - i / size[1] % size[0] / scale,
                         from % dims[3] - i % size[1] / scale}};
    }
    return corners;
}

const double *tn_uncrop(tn_job *job, const tn_node *convolution, const tn_corner *corners,
                        const double *parts)
{
    const int *dims = convolution->shape.dims, *size = &convolution->inputs[0]->shape.dims[2];
    double *elements = TN_NEW(job, double, tn_count(convolution));
    for (int i = 0; i < tn_count(convolution); i++) {
        const int channel = i / dims[3] / dims[2];
        const int y = i / dims[3] % dims[2] - corners[channel].at[0];
        const int x = i % dims[3] - corners[channel].at[1];
        const bool inside = y >= 0 && y < size[0] && x >= 0 && x < size[1];
        elements[i] = inside ? parts[(channel * size[0] + y) * size[1] + x] : NAN;
    }
    return elements;
}
