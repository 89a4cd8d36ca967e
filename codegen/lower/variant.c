/* Chooses how a convolution, matrix product or pool is computed: as a tuning says, where the layer
 * and the target allow that, and otherwise by the cost model. */
#include "lower/accessor.h"
#include "lower/map.h"
#include "lower/pass.h"
#include "lower/storage.h"
#include "lower/tiling.h"
#include "lower/weights.h"
#include "lower/winograd.h"

#include <math.h>

#define MULTIPLY_ADD_COST 0.15 /* of a vec4, in fetches */
#define JOIN_COST 0.7          /* of a pair's two halves, for each pixel */
#define WINOGRAD_SHARE 0.8     /* of the direct cost, under which its memory is well spent */
#define MISALIGNED_FACTOR 1.25 /* for a division at every fetch */

enum {
    CACHE_BYTES = 8 << 20,
};

static bool is_grouped(const tn_sliding *w)
{
    return w->depth != w->x->shape.dims[w->channel_axis];
}

static double fragment_cost(const void *context, int pixels, int slices)
{
    const tn_sliding *w = context;
    if (slices > 1 && (!w->dense || (is_grouped(w) && w->group_outputs % (4 * slices))))
        return INFINITY;
    const int weights = w->taps * slices * tn_input_lanes(w);
    const double run = tn_row_length(w, pixels) + (w->weights ? weights : 0) +
                       MULTIPLY_ADD_COST * weights * pixels;
    const int *runs = w->sum.runs;
    if (tn_takes_a_pair(pixels, slices))
        return run * runs[0] * runs[1] * runs[2] * tn_divide_up(runs[3], 2) + 1 +
               JOIN_COST * pixels;
    return run * tn_run_count(&w->sum) + (w->weights ? slices : 0);
}

static double unpaired_cost(const void *context, int pixels, int slices)
{
    return tn_takes_a_pair(pixels, slices) ? INFINITY : fragment_cost(context, pixels, slices);
}

static double unfetched_cost(const void *context, int pixels, int slices)
{
    const tn_sliding *w = context;
    return unpaired_cost(w, pixels, slices) -
           (double)w->taps * slices * tn_input_lanes(w) * tn_run_count(&w->sum);
}

static double literal_cost(const void *context, int pixels, int slices)
{
    const tn_sliding *w = context;
    return 4 * slices < w->group_outputs ? INFINITY : unfetched_cost(w, pixels, slices);
}

/* The tiles that earlier layers of this kind have, whose programs this one may share. */
static unsigned *tiles_in_use(tn_lowering *l, const tn_sliding *w)
{
    return &l->tiles_in_use[w->dense][w->taps > 1];
}

/* Keeps the variant's tile if it is possible, and otherwise sets the cheapest. Gives its cost. */
static double settle_tile(tn_lowering *l, const tn_sliding *w, tn_variant *variant)
{
    static const tn_tile_cost COSTS[] = {[TN_WEIGHTS_TEXTURE] = fragment_cost,
                                         [TN_WEIGHTS_BLOCK] = unfetched_cost,
                                         [TN_WEIGHTS_LITERAL] = literal_cost};
    const bool is_split = variant->weights == TN_WEIGHTS_TEXTURE && tn_sum_is_split(l, &w->sum);
    const tn_tile_cost cost = is_split ? unpaired_cost : COSTS[variant->weights];
    tn_layout layout = tn_sliding_layout(w, variant);
    if (!variant->pixels || isinf(tn_pass_cost(l, &layout, cost, w)))
        tn_choose_tile(l, &layout, cost, w, *tiles_in_use(l, w));
    variant->pixels = layout.tile_pixels;
    variant->slices = layout.tile_slices;
    return tn_pass_cost(l, &layout, cost, w);
}

/* Winograd and row order are measured on CPUs only, so a GPU gets them from a tuning. */
static tn_variant default_variant(tn_lowering *l, const tn_sliding *w)
{
    const bool software = l->target.software;
    tn_variant direct = {.sampled = software,
                         .interleaved = software && tn_count(w->x) > CACHE_BYTES / 4};
    if (!software || !tn_winograd_allowed(l, w))
        return direct;
    tn_variant winograd = direct;
    winograd.winograd = true;
    const tn_sliding product = tn_winograd_product(l, w);
    const double cost = settle_tile(l, &product, &winograd) + tn_winograd_overhead(w, &product);
    const double direct_cost = settle_tile(l, w, &direct);
    return cost < fmin(direct_cost * WINOGRAD_SHARE, direct_cost - 2 * TN_PROGRAM_COST) ? winograd
                                                                                        : direct;
}

static const char *layer_key(tn_job *job, const tn_sliding *w)
{
    tn_text key = {.job = job};
    tn_text_add(&key, "%s:%s:%s", tn_op_name(w->node->op), tn_shape_string(job, &w->x->shape),
                tn_shape_string(job, &w->node->shape));
    if (w->node->op == TN_OP_CONV)
        tn_text_add(&key, ":g%d", w->node->conv.groups);
    for (int i = w->spatial_rank - 1; i >= 0 && !w->is_matmul; i--)
        tn_text_add(&key, ":k%ds%dd%d", w->axes[i].size, w->axes[i].stride, w->axes[i].dilation);
    return tn_text_string(&key);
}

/* Or NULL. */
static const tn_variant *tuned_variant(const tn_lowering *l, const char *key)
{
    const tn_layer *tuned = tn_tuning_find(l->desc->tuning, key);
    if (!tuned)
        tuned = tn_tuning_find(l->desc->tuning, TN_EVERY_LAYER);
    return tuned ? &tuned->variant : NULL;
}

/* With the tiles of the tuning, which cost more where they go against the graph's widths. */
static double graph_cost(tn_lowering *l)
{
    double total = 0;
    for (int id = 0; id < l->graph->node_count; id++) {
        const tn_node *node = l->graph->nodes[id];
        if (node->op != TN_OP_CONV && node->op != TN_OP_MATMUL && node->op != TN_OP_POOL)
            continue;
        const tn_sliding w = tn_describe_sliding(node);
        const tn_variant *tuned = l->desc->tuning ? tuned_variant(l, layer_key(l->job, &w)) : NULL;
        tn_variant variant = {.pixels = tuned ? tuned->pixels : 0,
                              .slices = tuned ? tuned->slices : 0};
        const double cost = settle_tile(l, &w, &variant);
        const bool misaligned =
            variant.pixels > 1 && (variant.pixels == TN_ODD_TILE_PIXELS) != l->odd_tiles;
        total += misaligned ? cost * MISALIGNED_FACTOR : cost;
    }
    return total;
}

void tn_choose_tile_widths(tn_lowering *l)
{
    if (tn_most_layers(l) < TN_ODD_TILE_PIXELS)
        return;
    const double even_cost = graph_cost(l);
    l->odd_tiles = true;
    l->odd_tiles = graph_cost(l) < even_cost;
}

static bool may_interleave(const tn_sliding *w, const tn_variant *variant)
{
    const tn_layout layout = tn_sliding_layout(w, variant);
    return w->dense && w->spatial_rank > 1 && tn_tiles_along(&layout, layout.lane_axis) > 1 &&
           tn_tiles_along(&layout, layout.pixel_axis) > 1;
}

/* Whether the sum would blend, were its activation given a pass of its own. */
static bool activation_bars_blending(const tn_lowering *l, const tn_sliding *w,
                                     const tn_variant *variant)
{
    const bool split = tn_sum_is_split(l, &w->sum) ||
                       (variant->weights == TN_WEIGHTS_BLOCK &&
                        tn_run_count(&w->sum) > tn_runs_per_block(w, variant->slices));
    return split && w->sum.has_activation && w->sum.additive && !variant->winograd &&
           l->target.float_blend && l->desc->blend != TN_BLEND_OFF &&
           l->desc->precision == TN_PRECISION_FP32;
}

/* Turns off what is not allowed, and settles the tile. Gives what that is the tile of. */
static tn_sliding settle_variant(tn_lowering *l, const tn_sliding *w, tn_variant *variant)
{
    if (!tn_weights_allowed(l, w, variant->weights))
        variant->weights = TN_WEIGHTS_TEXTURE;
    variant->winograd &= variant->weights == TN_WEIGHTS_TEXTURE && tn_winograd_allowed(l, w);
    const tn_sliding tiled = variant->winograd ? tn_winograd_product(l, w) : *w;
    if (isinf(settle_tile(l, &tiled, variant)))
        variant->weights = TN_WEIGHTS_TEXTURE;
    variant->interleaved &= may_interleave(&tiled, variant);
    variant->unfused &= activation_bars_blending(l, w, variant);
    *tiles_in_use(l, w) |= tn_tile_bit(variant->pixels, variant->slices);
    return tiled;
}

static void add_pass(tn_lowering *l, const tn_sliding *w, const tn_sliding *tiled,
                     const tn_layer *layer)
{
    const tn_node *node = w->node;
    tn_sum_report report;
    tn_buffer *result = layer->variant.winograd
                            ? tn_draw_winograd(l, w, tiled, &layer->variant, &report)
                            : tn_draw_sliding(l, w, &layer->variant, &report);
    const char *kernel = w->weights && !w->dense ? "depthwise" : tn_op_name(node->op);
    tn_pass_info *pass = tn_end_kernel_pass(l, kernel, node, result);
    pass->blend = report.blended;
    pass->blend_reason = report.reason;
    pass->macs = (uint64_t)tn_count(node) * w->sum.products /
                 (node->op == TN_OP_CONV ? node->conv.widening : 1);
    l->pass_values[l->pass_count - 1].layer = *layer;
}

static void add_unfused_passes(tn_lowering *l, const tn_sliding *w, const tn_layer *layer)
{
    tn_node *bare = tn_add_stand_in(l, w->node->op, w->node->shape);
    const int id = bare->id;
    *bare = *w->node;
    bare->id = id;
    bare->step_count = 0;
    bare->twin = NULL;
    const tn_sliding sum = tn_describe_sliding(bare);
    add_pass(l, &sum, &sum, layer);

    tn_node *activation = tn_copy(l->job, w->node, 1, sizeof *activation);
    activation->origin = activation->steps[0].origin;
    tn_shader *shader = tn_begin_map(l, activation, w->channel_axis);
    tn_define_tile_accessor(shader, "compute", bare);
    tn_draw_map(shader, activation);
    tn_end_kernel_pass(l, "pointwise", activation, shader->result);
    l->pass_values[l->pass_count - 1].layer = *layer;
}

void tn_lower_window(tn_lowering *l, const tn_node *node)
{
    const tn_sliding w = tn_describe_sliding(node);
    tn_layer layer = {.key = layer_key(l->job, &w)};
    const tn_variant *tuned = tuned_variant(l, layer.key);
    layer.variant = tuned ? *tuned : default_variant(l, &w);
    const tn_sliding tiled = settle_variant(l, &w, &layer.variant);
    if (layer.variant.unfused)
        add_unfused_passes(l, &w, &layer);
    else
        add_pass(l, &w, &tiled, &layer);
}
