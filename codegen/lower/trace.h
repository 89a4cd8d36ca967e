/* Follows an element back through views, to the stored tensors that it may come from. */
#ifndef TN_LOWER_TRACE_H
#define TN_LOWER_TRACE_H

#include "lower/index.h"
#include "lower/lowering.h"

typedef struct tn_source {
    enum {
        TN_SOURCE_NUMBER,
        TN_SOURCE_TENSOR,
        TN_SOURCE_CHOICE,
    } kind;

    double number;

    const tn_node *node;
    tn_buffer *buffer; /* its handiest copy; NULL for a constant, which is laid out to suit */
    int lane_axis;     /* along which the four lanes are one texel of it, or TN_NO_AXIS */
    tn_index at[TN_MAX_RANK];

    tn_index test;
    const struct tn_source *if_negative, *otherwise;

    /* The four lanes have to be traced and fetched one by one. */
    bool scattered;
} tn_source;

/* What comes back for coordinates outside the node's shape is arbitrary. */
const tn_source *tn_trace(tn_lowering *l, tn_algebra *algebra, const tn_node *node,
                          const tn_index *at);

/* The fetches that it takes to read four elements along an axis of a node, or one for TN_NO_AXIS.
 */
int tn_read_cost(tn_lowering *l, const tn_node *node, int lane_axis);

#endif
