#include "schedule/winograd.h"

#include "plan/element.h"
#include "schedule/copy.h"
#include "schedule/cost.h"
#include "schedule/sliding.h"
#include "schedule/stage.h"
#include "schedule/window.h"

#include <math.h>

enum {
    HEIGHT = 3, /* of the window */
    BAND = 4,   /* rows of the result that are computed together */
    PLANES = BAND + HEIGHT - 1,
    /* For each texel written, as measured: the fetches, a store and a share of the fragment. */
    SPLIT_COST = 9,
    MERGE_COST = 10,
};

/* From the points 0, 1, -1, 2, -2 and infinity, like the two matrices in the shaders. */
const double tn_winograd_weight_mix[PLANES][HEIGHT] = {
    {1 / 4.0, 0, 0},
    {-1 / 6.0, -1 / 6.0, -1 / 6.0},
    {-1 / 6.0, 1 / 6.0, -1 / 6.0},
    {1 / 24.0, 1 / 12.0, 1 / 6.0},
    {1 / 24.0, -1 / 12.0, 1 / 6.0},
    {0, 0, 1},
};

/* The direct sum, one tap at a time: a CPU goes through a loop's body once even if the loop is not
 * entered, so the body has to be small. */
static tn_sliding tap_by_tap(const tn_sliding *w)
{
    tn_sliding direct = *w;
    tn_forget_packing(&direct);
    tn_share_into_runs(&direct, 1);
    return direct;
}

/* It rounds more than the direct sum, which half floats and exact integers cannot afford. */
bool tn_winograd_allowed(const tn_scheduler *s, const tn_sliding *w)
{
    const tn_window_axis *y = &w->axes[1];
    if (!w->dense || w->grouped || w->spatial_rank != 2 || y->size != HEIGHT || y->stride != 1 ||
        y->dilation != 1 || tn_dim_low(w->depth) < 4 || !w->weights.values ||
        !tn_type_is_float(w->weights.node->type) || s->desc->precision != TN_PRECISION_FP32 ||
        s->desc->blend == TN_BLEND_ON)
        return false;
    const tn_sliding direct = tap_by_tap(w);
    if (tn_sum_is_split(s, &direct))
        return false;
    /* The planes are up to six times as large, and must still fit with a tile of one texel. */
    const double most =
        fmin((double)s->target->texture_size * s->target->texture_size, TN_MAX_ELEMENTS);
    const double rows = tn_likely(w->shape.dims[2]), growth = PLANES * ceil(rows / BAND);
    const double inputs = tn_likely_elements(&w->x.shape);
    return inputs > 0 && tn_likely_elements(&w->weights.shape) * 2 <= most &&
           inputs * growth / tn_likely(w->x.shape.dims[2]) <= fmin(2 * most, TN_MAX_ELEMENTS) &&
           tn_likely_elements(&w->shape) * growth / rows <= most;
}

tn_sliding tn_winograd_product(tn_job *job, const tn_sliding *w)
{
    const tn_dim *in = w->x.shape.dims, *out = w->shape.dims;
    const tn_dim bands = tn_dim_divide_up(out[2], BAND);
    const tn_window_axis point = {.size = 1, .stride = 1, .dilation = 1};
    tn_sliding product = *w;
    product.shape = TN_DIMS(job, out[0], out[1], PLANES, bands, out[3]);
    product.x = (tn_operand){.shape = TN_DIMS(job, in[0], w->depth, PLANES, bands, in[3])};
    product.weights =
        (tn_operand){.shape = TN_DIMS(job, out[1], w->depth, PLANES, 1, w->axes[0].size)};
    product.bias = (tn_operand){.shape = TN_DIMS(job, 1)};
    tn_forget_packing(&product);
    product.weights_per_plane = true;
    product.spatial_rank = 3;
    product.axes[1] = product.axes[2] = point;
    tn_share_into_runs(&product, w->taps);
    return product;
}

double tn_winograd_overhead(const tn_sliding *w, const tn_sliding *product)
{
    return (tn_likely_elements(&product->x.shape) * SPLIT_COST +
            tn_likely_elements(&w->shape) * MERGE_COST) /
           4;
}

double tn_mixed_weight(const tn_buffer *planes, int element)
{
    const int width = (int)tn_dim_low(planes->tiling.shape.dims[4]), row = element / width;
    const double *column = planes->values + (size_t)row / PLANES * HEIGHT * width + element % width;
    double sum = 0;
    for (int y = 0; y < HEIGHT; y++, column += width)
        sum += tn_winograd_weight_mix[row % PLANES][y] * *column;
    return sum;
}

static tn_stage *add_mixing_stage(tn_scheduler *s, tn_kernel kernel, const tn_node *node,
                                  const tn_dims *shape, const tn_variant *variant)
{
    tn_tiling tiling = tn_tiling_along(shape, 1, shape->rank - 1);
    tiling.tile_pixels = variant->pixels;
    tn_stage *stage = tn_add_stage(s, kernel, node, &tiling, TN_RGBA32F);
    stage->sampled = variant->sampled;
    return stage;
}

static tn_buffer *add_split(tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                            const tn_dims *planes, const tn_variant *variant)
{
    tn_stage *stage = add_mixing_stage(s, TN_KERNEL_WINOGRAD_SPLIT, node, planes, variant);
    tn_read *read = tn_begin_read(s, stage, "source", "int row, " TN_TILE_PARAMETERS, w->x);
    tn_algebra *algebra = &read->algebra;
    tn_index own[TN_MAX_RANK];
    tn_own_coordinates(stage, read, own);
    const tn_index row = tn_index_affine(algebra, tn_index_variable(algebra, "row", PLANES), 1,
                                         tn_dim_subtract(0, w->axes[1].pad_before));
    read->at[0] = own[0];
    read->at[1] = own[1];
    read->at[2] = tn_index_scale_add(algebra, own[3], BAND, row);
    read->guarded_axes = 1u << 2;
    read->calls = BAND;
    tn_end_read(s, stage, read, NULL);
    tn_add_draw(s, stage, tn_dim_of(0));
    return stage->result;
}

static void add_merge(tn_scheduler *s, const tn_node *node, const tn_sliding *w, tn_buffer *planes,
                      const tn_variant *variant)
{
    tn_stage *stage = add_mixing_stage(s, TN_KERNEL_WINOGRAD_MERGE, node, &w->shape, variant);
    tn_read *read = tn_begin_read(s, stage, "planes", "int plane, " TN_TILE_PARAMETERS,
                                  tn_buffer_operand(planes));
    tn_index own[TN_MAX_RANK];
    tn_own_coordinates(stage, read, own);
    read->at[0] = own[0];
    read->at[1] = own[1];
    read->at[2] = tn_index_variable(&read->algebra, "plane", PLANES);
    read->at[3] = tn_index_divide(&read->algebra, own[2], BAND);
    read->calls = PLANES;
    tn_end_read(s, stage, read, NULL);

    const tn_sliding direct = tap_by_tap(w);
    tn_add_window_reads(s, stage, &direct, TN_WEIGHTS_TEXTURE);
    tn_add_epilogue(s, stage, node);
    tn_add_draw(s, stage, tn_dim_multiply(tn_run_count(&direct), tn_run_work(stage)));
}

tn_sum_report tn_add_winograd_stages(tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                                     const tn_variant *variant)
{
    tn_copy_if_cheaper(s, &w->x, 1, PLANES);
    tn_sliding product = tn_winograd_product(s->job, w);
    product.x.buffer = add_split(s, node, w, &product.x.shape, variant);
    product.weights.values = w->weights.values;
    tn_stage *middle = tn_add_window_stage(s, node, &product, variant, TN_RGBA32F);
    const tn_sum_report report = tn_add_sum_draws(s, middle, NULL, node->step_count > 0);
    add_merge(s, node, w, middle->result, variant);
    return report;
}
