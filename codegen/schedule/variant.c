#include "schedule/variant.h"

#include "schedule/blocks.h"
#include "schedule/cost.h"
#include "schedule/lean.h"
#include "schedule/packed.h"
#include "schedule/quads.h"
#include "schedule/sliding.h"
#include "schedule/window.h"
#include "schedule/winograd.h"

#include <math.h>

#define UNPACK_COST 0.2        /* of a vec4 of packed weights */
#define JOIN_COST 0.7          /* of a pair's two halves, for each pixel */
#define WINOGRAD_SHARE 0.8     /* of the direct cost, under which its memory is well spent */
#define LITERAL_SHARE 0.8      /* of the cost with a texture, under which literals are taken */
#define MISALIGNED_FACTOR 1.25 /* for a division at every fetch */

enum {
    CACHE_BYTES = 8 << 20,
    WINOGRAD_PROGRAMS = 6, /* its three take as long to compile as so many ordinary ones */
    /* Multiply-adds with literal weights, in one shader and in a whole plan. They bound the time
     * that a driver takes to compile them. */
    MOST_LITERAL_PRODUCTS = 4096,
    LITERAL_BUDGET = 16384,
    LEAST_LITERAL_POSITIONS = 32768,
    /* Such a shader has no loop, so compilers begin on the next slice's fetches early. */
    LITERAL_REGISTERS = 8,
};

/* A layer, as the costs of its tiles see it. */
typedef struct costing {
    const tn_scheduler *s;
    const tn_sliding *w;
    double multiply_add_cost;
    int registers;        /* the most that a tile of several texels may take */
    int literal_products; /* the most that a shader may spell out */
} costing;

/* Of getting the weights of one run and slice from a texture. */
static double weight_cost(const tn_sliding *w)
{
    if (!w->has_weights)
        return 0;
    return tn_weight_fetches(w) + (w->packed ? UNPACK_COST * w->taps * tn_input_lanes(w) : 0);
}

static double fragment_cost(const void *context, int pixels, int slices)
{
    const costing *c = context;
    const tn_sliding *w = c->w;
    /* The slices of a tile share their inputs, so they must lie in one group. */
    if (slices > 1 && w->dense && w->grouped &&
        !tn_dim_same(tn_dim_modulo(w->group_outputs, 4 * slices), 0))
        return INFINITY;
    /* Those of a depthwise tile share nothing, but for the texel that they are packed into. */
    if (slices > 1 && !w->dense && slices != w->packing.slices)
        return INFINITY;
    if (pixels * slices > 1 && tn_window_registers(c->s, w, pixels, slices) > c->registers)
        return INFINITY;
    const int weights = w->taps * slices * tn_input_lanes(w);
    const double run = (double)tn_row_length(w, pixels) / tn_max(w->texel_slices, 1) +
                       slices * weight_cost(w) + c->multiply_add_cost * weights * pixels;
    const int *runs = w->window_runs;
    if (tn_takes_a_pair(pixels, slices) && slices != w->packing.slices)
        return run * runs[0] * runs[1] * runs[2] * ceil(tn_likely(w->slice_runs) / 2) + 1 +
               JOIN_COST * pixels;
    return run * tn_likely(tn_run_count(w)) + (w->has_weights ? slices : 0);
}

static double unpaired_cost(const void *context, int pixels, int slices)
{
    return tn_takes_a_pair(pixels, slices) ? INFINITY : fragment_cost(context, pixels, slices);
}

static double unfetched_cost(const void *context, int pixels, int slices)
{
    const tn_sliding *w = ((const costing *)context)->w;
    return unpaired_cost(context, pixels, slices) -
           slices * weight_cost(w) * tn_likely(tn_run_count(w));
}

/* The multiply-adds in a shader with literal weights. */
static double literal_products(const tn_sliding *w, int pixels)
{
    return tn_likely_elements(&w->weights.shape) * pixels;
}

static double literal_cost(const void *context, int pixels, int slices)
{
    const costing *c = context;
    if (4 * slices < tn_dim_high(c->w->group_outputs) ||
        literal_products(c->w, pixels) > c->literal_products ||
        tn_window_registers(c->s, c->w, pixels, slices) > c->registers - LITERAL_REGISTERS)
        return INFINITY;
    return unfetched_cost(c, pixels, slices);
}

/* The tiles that earlier layers of this kind have, whose programs this one may share. */
static unsigned *tiles_in_use(tn_scheduler *s, const tn_sliding *w)
{
    return &s->tiles_in_use[w->dense][w->taps > 1];
}

/* Keeps the variant's tile if it is possible, and otherwise sets the cheapest. Gives its cost. */
static double settle_tile(tn_scheduler *s, const tn_sliding *w, tn_variant *variant)
{
    static const tn_tile_cost COSTS[] = {[TN_WEIGHTS_TEXTURE] = fragment_cost,
                                         [TN_WEIGHTS_BLOCK] = unfetched_cost,
                                         [TN_WEIGHTS_LITERAL] = literal_cost};
    const bool is_split = variant->weights == TN_WEIGHTS_TEXTURE && tn_sum_is_split(s, w);
    const tn_tile_cost cost = is_split ? unpaired_cost : COSTS[variant->weights];
    costing c = {s, w, TN_CPU_MULTIPLY_ADD_COST, INT32_MAX, INT32_MAX};
    if (!s->target->software)
        c.multiply_add_cost = 4.0 / s->target->fetch_balance;
    tn_tiling tiling = tn_sliding_tiling(w, variant);
    if (!variant->pixels || isinf(tn_stage_cost(s, &tiling, cost, &c))) {
        /* A tuning's own tile was measured, so it is held to neither. */
        if (!s->target->software) {
            c.registers = s->target->registers;
            c.literal_products = MOST_LITERAL_PRODUCTS;
        }
        tn_choose_tile(s, &tiling, cost, &c, *tiles_in_use(s, w));
    }
    variant->pixels = tiling.tile_pixels;
    variant->slices = tiling.tile_slices;
    return tn_stage_cost(s, &tiling, cost, &c);
}

tn_tiling tn_cheapest_tiling(tn_scheduler *s, const tn_sliding *w)
{
    tn_variant variant = {0};
    settle_tile(s, w, &variant);
    return tn_sliding_tiling(w, &variant);
}

static tn_variant software_variant(tn_scheduler *s, const tn_sliding *w)
{
    tn_variant direct = {.sampled = true,
                         .interleaved = 4 * tn_likely_elements(&w->x.shape) > CACHE_BYTES};
    if (!tn_winograd_allowed(s, w))
        return direct;
    tn_variant winograd = direct;
    winograd.winograd = true;
    const tn_sliding product = tn_winograd_product(s->job, w);
    const double cost = settle_tile(s, &product, &winograd) + tn_winograd_overhead(w, &product);
    const double direct_cost = settle_tile(s, w, &direct);
    const double programs = s->has_winograd ? 1 : WINOGRAD_PROGRAMS;
    if (cost >= fmin(direct_cost * WINOGRAD_SHARE, direct_cost - programs * TN_PROGRAM_COST))
        return direct;
    s->has_winograd = true;
    return winograd;
}

/* Literals take a program of their own, which is slow to compile, so they have to save much.
 * Without the branches around rows of padding, compilers fetch every input at once, and spill. */
static bool literals_pay(tn_scheduler *s, const tn_sliding *w, tn_variant *literal,
                         double texture_cost)
{
    const double positions =
        tn_likely_elements(&w->shape) / fmax(tn_likely(w->shape.dims[w->channel_axis]), 1);
    if (!tn_weights_allowed(s, w, TN_WEIGHTS_LITERAL) || positions < LEAST_LITERAL_POSITIONS ||
        tn_dim_same(w->axes[1].pad_before, 0) || tn_is_short_of_registers(s))
        return false;
    const double cost = settle_tile(s, w, literal);
    return cost < fmin(texture_cost * LITERAL_SHARE, texture_cost - 2 * TN_PROGRAM_COST) &&
           s->literal_products + literal_products(w, literal->pixels) <= LITERAL_BUDGET;
}

/* Winograd is measured on CPUs only, so a GPU gets it from a tuning. */
static tn_variant gpu_variant(tn_scheduler *s, const tn_sliding *w)
{
    tn_variant variant = {0}, literal = {.weights = TN_WEIGHTS_LITERAL};
    if (literals_pay(s, w, &literal, settle_tile(s, w, &variant))) {
        s->literal_products += literal_products(w, literal.pixels);
        return literal;
    }
    tn_tiling planes = tn_sliding_tiling(w, &variant), rows = planes;
    rows.interleaved = true;
    /* Wide pictures all get one order, so that they share programs. */
    variant.interleaved = tn_likely(w->shape.dims[rows.pixel_axis]) >= TN_WIDE ||
                          tn_choose_row_axes(s, w, &rows) < tn_choose_row_axes(s, w, &planes);
    return variant;
}

/* With the tiles of the tuning, which cost more where they go against the graph's widths. */
static double graph_cost(tn_scheduler *s)
{
    double total = 0;
    for (int id = 0; id < s->graph->node_count; id++) {
        if (!tn_slides(s->graph->nodes[id]))
            continue;
        const tn_sliding w = tn_describe_sliding(s->graph->nodes[id]);
        const tn_variant *tuned = s->values[id].tuned;
        tn_variant variant = {.pixels = tuned ? tuned->pixels : 0,
                              .slices = tuned ? tuned->slices : 0};
        const double cost = settle_tile(s, &w, &variant);
        const bool misaligned =
            variant.pixels > 1 && (variant.pixels == TN_ODD_TILE_PIXELS) != s->odd_tiles;
        total += misaligned ? cost * MISALIGNED_FACTOR : cost;
    }
    return total;
}

void tn_choose_tile_widths(tn_scheduler *s)
{
    if (tn_most_layers(s) < TN_ODD_TILE_PIXELS)
        return;
    const double even_cost = graph_cost(s);
    s->odd_tiles = true;
    s->odd_tiles = graph_cost(s) < even_cost;
}

static bool may_interleave(const tn_sliding *w, const tn_variant *variant)
{
    const tn_tiling tiling = tn_sliding_tiling(w, variant);
    return w->dense && w->spatial_rank > 1 &&
           tn_dim_high(tn_tiles_along(&tiling, tiling.lane_axis)) > 1 &&
           tn_dim_high(tn_tiles_along(&tiling, tiling.pixel_axis)) > 1;
}

/* Whether the sum would blend, were its activation given a pass of its own. */
static bool activation_bars_blending(const tn_scheduler *s, const tn_node *node,
                                     const tn_sliding *w, const tn_variant *variant)
{
    const bool split = tn_sum_is_split(s, w) ||
                       (variant->weights == TN_WEIGHTS_BLOCK &&
                        tn_dim_low(tn_run_count(w)) > tn_runs_per_block(w, variant->slices));
    return split && node->step_count && w->additive && !variant->winograd &&
           s->target->float_blend && s->desc->blend != TN_BLEND_OFF &&
           s->desc->precision == TN_PRECISION_FP32;
}

tn_variant tn_choose_variant(tn_scheduler *s, const tn_node *node, const tn_sliding *w)
{
    const tn_variant *tuned = tn_value_of(s, node)->tuned;
    tn_variant variant = tuned                 ? *tuned
                         : s->target->software ? software_variant(s, w)
                                               : gpu_variant(s, w);
    if (!tn_weights_allowed(s, w, variant.weights))
        variant.weights = TN_WEIGHTS_TEXTURE;
    variant.winograd &= variant.weights == TN_WEIGHTS_TEXTURE && tn_winograd_allowed(s, w);
    /* The tile and the order are those of the stage that sums. */
    const tn_sliding summed = variant.winograd ? tn_winograd_product(s->job, w) : *w;
    if (isinf(settle_tile(s, &summed, &variant)))
        variant.weights = TN_WEIGHTS_TEXTURE;
    variant.quads = tn_quads_allowed(&summed, &variant) &&
                    (tuned ? tuned->quads : tn_quads_pay(s, node, &variant));
    variant.interleaved &= may_interleave(&summed, &variant);
    variant.unfused &= activation_bars_blending(s, node, w, &variant);
    *tiles_in_use(s, w) |= tn_tile_bit(variant.pixels, variant.slices);
    return variant;
}
