/* Moving elements about. All but the gathers are always views. Axes count from the start. */
#ifndef TN_IMPORT_LAYERS_ARRANGE_H
#define TN_IMPORT_LAYERS_ARRANGE_H

#include "ir/build.h"

/* A bit for each axis from `first` up to, but without, `end`. */
unsigned tn_axis_range(int first, int end);

/* Bit i of `axes` selects axis i: of x, where it must have size 1; or of the result. */
tn_node *tn_squeeze(tn_graph *graph, tn_node *x, unsigned axes);
tn_node *tn_unsqueeze(tn_graph *graph, tn_node *x, unsigned axes);

/* Makes one axis of those from `first` up to, but without, `end`. */
tn_node *tn_merge_axes(tn_graph *graph, tn_node *x, int first, int end);

/* Makes axis `from` axis `to`, and keeps the order of the others. */
tn_node *tn_move_axis(tn_graph *graph, tn_node *x, int from, int to);

/* Reshapes a vector so that it broadcasts along `axis` of a tensor of `rank`. */
tn_node *tn_along_axis(tn_graph *graph, tn_node *vector, int rank, int axis);

tn_node *tn_reverse(tn_graph *graph, tn_node *x, int axis);

/* Pads one axis with zeros. */
tn_node *tn_pad_axis(tn_graph *graph, tn_node *x, int axis, int before, int after);

/* a b -> a b a b, and a b -> a a b b. */
tn_node *tn_tile(tn_graph *graph, tn_node *x, int axis, int times);
tn_node *tn_repeat(tn_graph *graph, tn_node *x, int axis, int times);

/* How a channel axis holds the places of a block and the channels of each. */
typedef enum tn_depth_order {
    TN_DEPTH_BLOCK_MAJOR,   /* TensorFlow's, and ONNX's DCR */
    TN_DEPTH_CHANNEL_MAJOR, /* PyTorch's pixel shuffle, and ONNX's CRD */
} tn_depth_order;

/* x is [batch, channels, 1 to 3 spatial axes], and `block` has a size for each of those. */
tn_node *tn_depth_to_space(tn_graph *graph, tn_node *x, const int *block, tn_depth_order order);
tn_node *tn_space_to_depth(tn_graph *graph, tn_node *x, const int *block, tn_depth_order order);

/* As numpy.take: the axes of `indices` stand in the place of `axis`, and a negative index counts
 * from the end. Constant indices must be in range, and give a view if they are evenly spaced or
 * repeat each element. Others are clamped. */
tn_node *tn_gather(tn_graph *graph, tn_node *x, int axis, tn_node *indices);

/* Turns each row along the last axis of `coordinates` into a row-major index into `dims`. */
tn_node *tn_flat_indices(tn_graph *graph, tn_node *coordinates, const int *dims);

/* Each row along the last axis of `indices` holds coordinates for the axes of x that follow the
 * first `batch_rank`, which the two share. */
tn_node *tn_gather_nd(tn_graph *graph, tn_node *x, tn_node *indices, int batch_rank);

#endif
