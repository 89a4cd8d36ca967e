/* The state of the scheduler, and how it adds buffers to the schedule.
 *
 * Kernels become stages in the graph's order. A view or a constant gets a buffer only when a stage
 * needs one, in the layout that suits that stage. */
#ifndef TN_SCHEDULE_SCHEDULER_H
#define TN_SCHEDULE_SCHEDULER_H

#include "schedule/schedule.h"

typedef enum tn_sharing {
    TN_SHARING_UNDECIDED,
    TN_SHARING_PAIRS,
    TN_SHARING_QUADS,
    TN_SHARING_EITHER, /* whichever is quicker for each layer */
} tn_sharing;

/* What the scheduler knows about a node. */
typedef struct tn_value {
    tn_buffer *buffers;
    bool halved;                /* it is stored as half floats */
    int wanted_lane_axis;       /* by its readers */
    const tn_variant *tuned;    /* or NULL */
    tn_packed *packed;          /* of weights: the latest way that was tried */
    const tn_node *gated_layer; /* of a product: its reader, if that may compute it; see gate.h */
    tn_sharing kind_sharing;    /* what suits the layers like this one, taken together */
    int breadth, depth; /* of the views that a read goes through: tensors at the end, and levels */
} tn_value;

typedef struct tn_scheduler {
    tn_job *job;
    tn_graph *graph;
    const tn_compile_desc *desc;
    const tn_target *target;
    tn_schedule *schedule;
    tn_value *values;            /* by node id */
    unsigned tiles_in_use[2][2]; /* by kind of window kernel */
    bool odd_tiles;              /* tiles are 1 or TN_ODD_TILE_PIXELS wide, not powers of two */
    bool has_winograd;           /* in an earlier layer, whose programs the next may share */
    bool has_turns;              /* of an unrolled loop, or blocks, which should share programs */
    double literal_products;     /* that the shaders so far spell out, unasked by a tuning */
} tn_scheduler;

static inline tn_value *tn_value_of(const tn_scheduler *s, const tn_node *node)
{
    return &s->values[node->id];
}

static inline tn_operand tn_node_operand(const tn_node *node)
{
    return (tn_operand){.shape = node->shape,
                        .node = node,
                        .values = node->op == TN_OP_CONSTANT ? node->values : NULL};
}

static inline tn_operand tn_buffer_operand(tn_buffer *buffer)
{
    return (tn_operand){.shape = buffer->tiling.shape, .buffer = buffer};
}

/* A temporary. */
tn_buffer *tn_add_buffer(tn_scheduler *s, const tn_tiling *tiling, tn_format format);

/* Makes the buffer a place where the node is read from, and gives it back. */
tn_buffer *tn_store(tn_scheduler *s, const tn_node *node, tn_buffer *buffer);

/* Lays a constant out, unless it already is so. It gets 32 bits if it needs them. */
tn_buffer *tn_store_constant(tn_scheduler *s, const tn_operand *constant, const tn_tiling *tiling,
                             tn_format format);

/* The format for a node's values under the precision asked for. */
tn_format tn_format_for(const tn_scheduler *s, const tn_node *node);
tn_format tn_port_format(const tn_scheduler *s, const tn_node *node);
tn_format tn_wide_target_format(const tn_scheduler *s); /* 32 bits that the target can draw to */

/* Requires that a shader can count the elements of an open shape in an int. */
void tn_bound_elements(tn_job *job, const tn_dims *shape);

#endif
