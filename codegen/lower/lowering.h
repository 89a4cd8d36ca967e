/* The state that all of lowering shares. Kernels become passes in the graph's order. A view or a
 * constant gets storage only when a pass needs it, in the layout that suits that pass. */
#ifndef TN_LOWER_LOWERING_H
#define TN_LOWER_LOWERING_H

#include "lower/lower.h"

/* A tensor in a layout. Draws name buffers by id until textures are assigned, at the end. */
typedef struct tn_buffer {
    int id;
    tn_layout layout;
    tn_format format;
    const void *data;          /* of a constant */
    int first_draw, last_draw; /* that use it; -1 if none does */
    int counted_passes;        /* up to the last one whose bytes_read has it */
    int texture;
    struct tn_buffer *next; /* the same tensor in another layout */
} tn_buffer;

/* What lowering knows about a node. */
typedef struct tn_value {
    tn_buffer *buffers;
    bool halved;          /* it is stored as half floats */
    int wanted_lane_axis; /* by its readers */
    int breadth, depth; /* of the views that a read goes through: tensors at the end, and levels */
} tn_value;

typedef struct tn_program_node {
    int program;
    struct tn_program_node *branches[2];
} tn_program_node;

typedef struct tn_lowering {
    tn_job *job;
    tn_graph *graph;
    const tn_compile_desc *desc;
    tn_target target; /* with its defaults filled in */
    tn_plan *plan;

    tn_value **values; /* by node id */
    tn_buffer **buffers;
    tn_program *programs;
    tn_program_node *program_tree; /* finds a program by its source */
    tn_draw *draws;
    tn_block *blocks;
    tn_pass *passes;
    tn_pass_value *pass_values;
    int value_count, buffer_count, program_count, draw_count, block_count, pass_count;
    unsigned tiles_in_use[2][2]; /* by kind of window kernel */
    bool odd_tiles;              /* tiles are 1 or TN_ODD_TILE_PIXELS wide, not powers of two */
} tn_lowering;

static inline tn_value *tn_value_of(const tn_lowering *l, const tn_node *node)
{
    return l->values[node->id];
}

/* Copies into the plan's arena, which outlives the job. */
static inline void *tn_keep(tn_lowering *l, const void *items, size_t count, size_t size)
{
    return tn_copy_in(l->job, &l->plan->arena, items, count, size);
}

const char *tn_keep_string(tn_lowering *l, const char *string);

/* Sets odd_tiles. It holds for the whole graph, since a pass whose tiles do not line up with its
 * input's has to divide at every fetch. */
void tn_choose_tile_widths(tn_lowering *l);

/* The kernels. Each adds a pass, and any passes that bring its operands into shape. */
void tn_lower_window(tn_lowering *l, const tn_node *node); /* conv, matmul and pool */
void tn_lower_pointwise(tn_lowering *l, const tn_node *node);
void tn_lower_sample(tn_lowering *l, const tn_node *node);
void tn_lower_reduce(tn_lowering *l, const tn_node *node);
void tn_lower_normalize(tn_lowering *l, const tn_node *node);

/* Adds a pass that stores a view, or another copy of a stored tensor. */
void tn_lower_copy(tn_lowering *l, const tn_node *node, int lane_axis);
tn_buffer *tn_lower_output(tn_lowering *l, int output);

#endif
