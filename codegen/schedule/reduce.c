/* Reductions, and the normalizations built on them.
 *
 * A stage reduces one axis, or shortens a long one by reducing it in chunks: the mean of a 1080p
 * picture takes stages that leave 17x1920, 1x1920, 1x30 and 1x1. That keeps fragments many, loops
 * short and float sums accurate. Two short axes, such as those of a 7x7 picture, share a stage. */
#include "schedule/cost.h"
#include "schedule/kernels.h"
#include "schedule/pass.h"
#include "schedule/stage.h"
#include "schedule/trace.h"

#include <math.h>

enum {
    LONGEST_WHOLE = 256, /* reads of one fragment; a longer axis is cut into chunks */
    CHUNK = 64,
    LONGEST_OPEN = 1 << 26, /* reads along an open axis that its stages must be able to cover */
};

typedef struct reduction {
    const tn_node *node;
    tn_operand x;
    tn_reduction kind;
    unsigned axes; /* that are left to do */
    int lane_axis;
    int stages_left; /* for an open axis that has been begun */
    tn_reduced_term term;
    tn_buffer *centre; /* subtracted from x first, or NULL */
    tn_dim scale;      /* of the last stage's result */
    bool finishes;     /* the last stage has the node's epilogue and format */
} reduction;

static int cheapest_lane_axis(const tn_scheduler *s, const tn_operand *x, unsigned reduced_axes)
{
    int best = TN_NO_AXIS, least = 4 * tn_read_cost(s, x, TN_NO_AXIS) * 2;
    for (int axis = x->shape.rank - 1; axis >= 0; axis--) {
        const int cost = 2 * tn_read_cost(s, x, axis) + (reduced_axes >> axis & 1);
        if (tn_likely(x->shape.dims[axis]) > 1 && cost <= least) {
            best = axis;
            least = cost;
        }
    }
    return best;
}

static reduction reduction_of(const tn_scheduler *s, const tn_node *node, tn_reduction kind,
                              unsigned axes)
{
    reduction r = {
        .node = node, .x = tn_node_operand(node->inputs[0]), .kind = kind, .scale = tn_dim_of(1)};
    r.lane_axis = cheapest_lane_axis(s, &r.x, axes);
    for (int axis = 0; axis < r.x.shape.rank; axis++)
        if (axes >> axis & 1 && tn_is_long_axis(&r.x.shape, axis)) {
            r.axes |= 1u << axis;
            if (kind == TN_REDUCE_MEAN)
                r.scale = tn_dim_ratio(r.scale, r.x.shape.dims[axis]);
        }
    return r;
}

/* The lane axis comes last, since three lanes in four lie idle after it. */
static int next_axis(const reduction *r)
{
    for (int axis = 0; axis < r->x.shape.rank; axis++)
        if (r->axes >> axis & 1 && axis != r->lane_axis)
            return axis;
    return r->axes ? r->lane_axis : TN_NO_AXIS;
}

static tn_dim reads_along(const reduction *r, int axis)
{
    return axis == TN_NO_AXIS
               ? tn_dim_of(1)
               : tn_dim_divide_up(r->x.shape.dims[axis], axis == r->lane_axis ? 4 : 1);
}

/* If the next two axes are short enough for one stage, takes the first off `r` and gives it. A GPU
 * waits for each fetch of a loop, so it gets a long one only with enough fragments to keep busy. */
static int take_row_axis(const tn_scheduler *s, reduction *r)
{
    if (!(r->axes & (r->axes - 1)))
        return TN_NO_AXIS;
    const int row_axis = next_axis(r);
    reduction rest = *r;
    rest.axes &= ~(1u << row_axis);
    const double reads =
        tn_dim_high(reads_along(r, row_axis)) * tn_dim_high(reads_along(r, next_axis(&rest)));
    const double fragments = tn_likely_elements(&r->x.shape) / 4 / reads;
    const bool stays_busy = s->target->software || fragments >= s->target->fill_fragments;
    if (reads > tn_min(stays_busy ? LONGEST_WHOLE : CHUNK, s->target->loop_budget))
        return TN_NO_AXIS;
    *r = rest;
    return row_axis;
}

/* How many of an axis's `reads` one fragment takes in the next stage. The number of stages cannot
 * follow an open size, so there it is enough for any size, and the chunks grow instead. */
static tn_dim next_chunk(const tn_scheduler *s, reduction *r, tn_dim reads)
{
    const int budget = s->target->loop_budget;
    if (tn_dim_high(reads) <= tn_min(LONGEST_WHOLE, budget)) {
        r->stages_left = 0;
        return reads;
    }
    if (!tn_dim_is_open(reads))
        return tn_dim_of(tn_min(CHUNK, budget));
    if (!r->stages_left) {
        r->stages_left = 2;
        while (pow(budget, r->stages_left) < fmin(tn_dim_high(reads), LONGEST_OPEN))
            r->stages_left++;
    }
    const int stages = r->stages_left--;
    if (stages == 1) {
        tn_require_at_least(budget, reads);
        return reads;
    }
    const tn_dim even_share = tn_dim_power_of_two(tn_dim_divide_up(tn_dim_bits(reads), stages));
    return tn_dim_min(tn_dim_max(even_share, CHUNK), budget);
}

static tn_read *add_source(tn_scheduler *s, tn_stage *stage, const reduction *r, tn_dim reads)
{
    const int axis = stage->reduce.axis, row_axis = stage->reduce.row_axis;
    tn_read *source = tn_begin_read(s, stage, "source", "int row, int k", r->x);
    if (row_axis != TN_NO_AXIS)
        source->at[row_axis] = tn_index_variable(&source->algebra, "row", stage->reduce.rows);
    if (axis != TN_NO_AXIS) {
        source->at[axis] = tn_index_variable(&source->algebra, "k", reads);
        if (stage->reduce.across_lanes)
            source->at[axis] = tn_index_scale_add(&source->algebra, source->at[axis], 4,
                                                  tn_index_lane(&source->algebra));
    }
    tn_end_read(s, stage, source, NULL);
    return source;
}

/* Adds the next stage, and leaves in `r` what remains to be done. */
static void add_stage(tn_scheduler *s, reduction *r)
{
    const int row_axis = take_row_axis(s, r), axis = next_axis(r);
    const bool across_lanes = axis != TN_NO_AXIS && axis == r->lane_axis;
    const tn_dim size = axis == TN_NO_AXIS ? tn_dim_of(1) : r->x.shape.dims[axis];
    const tn_dim rows = reads_along(r, row_axis), reads = reads_along(r, axis);
    const tn_dim chunk = next_chunk(s, r, reads);
    tn_tiling tiling =
        tn_tiling_along(&r->x.shape, across_lanes ? TN_NO_AXIS : r->lane_axis, TN_NO_AXIS);
    if (row_axis != TN_NO_AXIS)
        tiling.shape.dims[row_axis] = tn_dim_of(1);
    if (axis != TN_NO_AXIS) {
        const bool is_whole = tn_dim_same(chunk, reads);
        tiling.shape.dims[axis] = is_whole ? tn_dim_of(1) : tn_dim_divide_up(reads, chunk);
        r->axes &= is_whole ? ~(1u << axis) : ~0u;
    }
    const bool finishes = r->finishes && !r->axes;
    tn_stage *stage = tn_add_stage(s, TN_KERNEL_REDUCE, r->node, &tiling,
                                   finishes ? tn_format_for(s, r->node) : TN_RGBA32F);
    stage->reduce = (tn_reducing){.kind = r->kind,
                                  .term = r->term,
                                  .axis = axis,
                                  .row_axis = row_axis,
                                  .across_lanes = across_lanes,
                                  .size = size,
                                  .chunk = chunk,
                                  .rows = rows,
                                  .scale = r->axes ? tn_dim_of(1) : r->scale};
    const int turn_work = add_source(s, stage, r, reads)->work + TN_OPERATOR_WORK;
    if (r->centre)
        tn_add_tile_read(s, stage, "centre", tn_buffer_operand(r->centre));
    if (finishes)
        tn_add_epilogue(s, stage, r->node);
    tn_add_draw(s, stage, tn_dim_multiply(tn_dim_multiply(rows, chunk), turn_work));

    r->x = tn_buffer_operand(stage->result);
    r->lane_axis = tiling.lane_axis;
    r->term = TN_TERM_ITSELF;
    r->centre = NULL;
}

static tn_buffer *add_stages(tn_scheduler *s, reduction r)
{
    do
        add_stage(s, &r);
    while (r.axes);
    return r.x.buffer;
}

void tn_schedule_reduce(tn_scheduler *s, const tn_node *node)
{
    reduction r = reduction_of(s, node, node->reduce.kind, node->reduce.axes);
    r.finishes = true;
    add_stages(s, r);
    tn_end_kernel_pass(s, "reduce", node);
}

/* It finds the extreme, and then the least or greatest index that has it. */
void tn_schedule_locate(tn_scheduler *s, const tn_node *node)
{
    const unsigned axes = 1u << node->locate.axis;
    reduction r = reduction_of(s, node, node->locate.last ? TN_REDUCE_MAX : TN_REDUCE_MIN, axes);
    r.term = TN_TERM_INDEX;
    r.centre = add_stages(s, reduction_of(s, node, node->locate.kind, axes));
    r.finishes = true;
    add_stages(s, r);
    tn_end_kernel_pass(s, "reduce", node);
}

/* Each is two statistics and a formula. Centring first keeps exp() in range, and keeps a variance
 * from cancelling. */
static const struct normalization {
    bool centred;
    tn_reduction centre, spread;
    tn_reduced_term term;
} NORMALIZATIONS[] = {
    [TN_NORMALIZE_SOFTMAX] = {true, TN_REDUCE_MAX, TN_REDUCE_SUM, TN_TERM_EXPONENTIAL},
    [TN_NORMALIZE_LOG_SOFTMAX] = {true, TN_REDUCE_MAX, TN_REDUCE_SUM, TN_TERM_EXPONENTIAL},
    [TN_NORMALIZE_STANDARD] = {true, TN_REDUCE_MEAN, TN_REDUCE_MEAN, TN_TERM_SQUARE},
    [TN_NORMALIZE_RMS] = {false, TN_REDUCE_MEAN, TN_REDUCE_MEAN, TN_TERM_SQUARE},
};

/* Where a statistic lies. */
typedef struct statistic {
    tn_buffer *buffer;
    int shared_axis, place; /* along which the buffer holds both; or TN_NO_AXIS */
} statistic;

/* Whether one fragment can go through a row twice, and has a lane to spare for the second result.
 */
static bool fits_one_stage(const tn_scheduler *s, const reduction *r)
{
    return r->lane_axis != TN_NO_AXIS && r->axes == 1u << r->lane_axis &&
           tn_dim_high(reads_along(r, r->lane_axis)) <=
               tn_min(LONGEST_WHOLE, s->target->loop_budget / 2);
}

static tn_buffer *add_statistics_stage(tn_scheduler *s, const reduction *r,
                                       const struct normalization *n)
{
    const int axis = r->lane_axis;
    const tn_dim reads = reads_along(r, axis);
    tn_tiling tiling = tn_tiling_along(&r->x.shape, axis, TN_NO_AXIS);
    tiling.shape.dims[axis] = tn_dim_of(2);
    tn_stage *stage = tn_add_stage(s, TN_KERNEL_REDUCE, r->node, &tiling, TN_RGBA32F);
    stage->reduce = (tn_reducing){.kind = n->centre,
                                  .axis = axis,
                                  .row_axis = TN_NO_AXIS,
                                  .across_lanes = true,
                                  .with_spread = true,
                                  .spread_term = n->term,
                                  .size = r->x.shape.dims[axis],
                                  .chunk = reads,
                                  .scale = r->scale};
    const int turn_work = add_source(s, stage, r, reads)->work + TN_OPERATOR_WORK;
    tn_add_draw(s, stage, tn_dim_multiply(reads, 2 * turn_work));
    return stage->result;
}

static void add_statistic_read(tn_scheduler *s, tn_stage *stage, const char *name, statistic from)
{
    tn_read *read =
        tn_begin_read(s, stage, name, TN_TILE_PARAMETERS, tn_buffer_operand(from.buffer));
    if (from.shared_axis != TN_NO_AXIS)
        read->at[from.shared_axis] = tn_index_constant(from.place);
    tn_end_read(s, stage, read, NULL);
}

void tn_schedule_normalize(tn_scheduler *s, const tn_node *node)
{
    const struct normalization *n = &NORMALIZATIONS[node->normalize.kind];
    const unsigned axes = node->normalize.axes;
    reduction r = reduction_of(s, node, n->spread, axes);
    const bool centred = n->centred;
    statistic centre = {NULL, TN_NO_AXIS, 0}, spread = {NULL, TN_NO_AXIS, 1};
    if (centred && fits_one_stage(s, &r)) {
        centre.buffer = spread.buffer = add_statistics_stage(s, &r, n);
        centre.shared_axis = spread.shared_axis = r.lane_axis;
    } else {
        if (centred)
            centre.buffer = add_stages(s, reduction_of(s, node, n->centre, axes));
        r.term = n->term;
        r.centre = centre.buffer;
        spread.buffer = add_stages(s, r);
    }

    const tn_tiling tiling = tn_plain_tiling(
        s, &node->shape, tn_choose_lane_axis(s, node, node->inputs, node->input_count));
    tn_stage *stage = tn_add_stage(s, TN_KERNEL_NORMALIZE, node, &tiling, tn_format_for(s, node));
    tn_add_tile_read(s, stage, "source", r.x);
    if (centred)
        add_statistic_read(s, stage, "centre", centre);
    add_statistic_read(s, stage, "spread", spread);
    tn_add_epilogue(s, stage, node);
    tn_add_draw(s, stage, tn_dim_of(0));
    tn_end_kernel_pass(s, "normalize", node);
}
