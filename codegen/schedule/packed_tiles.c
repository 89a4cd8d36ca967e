#include "schedule/packed_tiles.h"

#include "schedule/sliding.h"
#include "schedule/trace.h"

#include <math.h>

/* NAN unless the argument is a number. */
static double number_of(const tn_node *node, tn_argument argument)
{
    const tn_node *input = argument.from == TN_FROM_INPUT ? node->inputs[argument.index] : NULL;
    return input && tn_is_scalar_constant(input) ? input->values[0] : NAN;
}

/* A quantized result ends its epilogue by saturating and then rounding. */
static tn_packing byte_packing(const tn_node *node)
{
    const tn_step *snap = node->step_count ? &node->steps[node->step_count - 1] : NULL;
    if (!snap || (snap->op != TN_SNAP && snap->op != TN_SNAP_AWAY) ||
        snap->arguments[0].from != TN_FROM_STEP)
        return (tn_packing){0};
    const tn_step *clip = &node->steps[snap->arguments[0].index];
    if (clip->op != TN_CLIP)
        return (tn_packing){0};
    const double scale = number_of(node, snap->arguments[1]);
    /* A bound half way between two steps may be rounded to either. */
    const double lowest = ceil(number_of(node, clip->arguments[1]) / scale - 0.51);
    const double highest = floor(number_of(node, clip->arguments[2]) / scale + 0.51);
    const bool fits = scale > 0 && isnormal((float)scale) && isnormal((float)(1 / scale)) &&
                      fabs(lowest) <= UINT8_MAX && highest >= lowest &&
                      highest - lowest <= UINT8_MAX;
    return fits ? (tn_packing){.slices = TN_BYTE_SLICES,
                               .lowest = (float)lowest,
                               .scale = (float)scale}
                : (tn_packing){0};
}

/* Of a node that lies packed, and nowhere else; or NULL. */
static const tn_tiling *packed_tiling_of(const tn_scheduler *s, const tn_node *node)
{
    const tn_buffer *buffer = tn_value_of(s, node)->buffers;
    return buffer && !buffer->next && buffer->tiling.packed ? &buffer->tiling : NULL;
}

static tn_packing result_packing(const tn_scheduler *s, const tn_node *node)
{
    const tn_packing bytes = byte_packing(node);
    if (bytes.slices || !tn_value_of(s, node)->halved)
        return bytes;
    return (tn_packing){.slices = TN_HALF_SLICES};
}

/* A wider window would make the shader of so large a tile too long. */
static bool suits_packed_tiles(const tn_sliding *w)
{
    return w->has_weights && (w->dense ? w->taps <= 3 : tn_dim_same(w->group_outputs, 1));
}

void tn_choose_tile_packing(const tn_scheduler *s, const tn_node *node, tn_sliding *w)
{
    if (suits_packed_tiles(w))
        w->packing = result_packing(s, node);
    const tn_tiling *x = packed_tiling_of(s, w->x.node);
    /* Otherwise the layer may get a copy to read. */
    if (!x || x->lane_axis != w->channel_axis || tn_read_cost(s, &w->x, w->channel_axis) > 1)
        return;
    if (w->packed && TN_PACKS_BYTES(x))
        w->source_scale = x->packing.scale;
    /* The loop over a texel's slices lies inside that over texels, and both take of the budget. */
    if (w->dense && !w->grouped && tn_dim_low(w->depth) > 4 &&
        2 * tn_dim_high(tn_run_count(w)) <= s->target->loop_budget)
        w->texel_slices = x->tile_slices;
}
