#include "schedule/sum.h"

#include "schedule/lean.h"
#include "schedule/sliding.h"
#include "schedule/stage.h"

enum {
    FORCED_SPLIT_PRODUCTS = 256
};

/* 0 for a sum over an open axis. */
static int fixed_run_count(const tn_sliding *w)
{
    return tn_dim_is_open(w->depth) ? 0 : (int)tn_dim_low(tn_run_count(w));
}

static int runs_per_draw(const tn_scheduler *s, const tn_sliding *w)
{
    const double products = tn_dim_low(tn_products(w));
    int most = s->target->loop_budget;
    if (s->desc->blend == TN_BLEND_ON && products > FORCED_SPLIT_PRODUCTS)
        most = tn_min(most, (int)((double)FORCED_SPLIT_PRODUCTS * fixed_run_count(w) / products));
    return tn_max(most, 1);
}

bool tn_sum_is_split(const tn_scheduler *s, const tn_sliding *w)
{
    return fixed_run_count(w) > runs_per_draw(s, w);
}

int tn_runs_per_block(const tn_sliding *w, int slices)
{
    return TN_BLOCK_TEXELS / tn_weight_texels_per_run(w, slices);
}

/* Counts a weight as a fetch wherever it comes from. */
int tn_run_work(const tn_stage *stage)
{
    const tn_sliding *w = &stage->window.sliding;
    const tn_tiling *tiling = &stage->result->tiling;
    const int weights = w->taps * tn_input_lanes(w) * tiling->tile_slices;
    const int row = tn_row_length(w, tiling->tile_pixels);
    const int gating = w->gate.node ? tn_find_read(stage, "gate")->work + 4 * row : 0;
    return tn_find_read(stage, "source")->work * row + gating +
           weights * ((w->has_weights ? TN_FETCH_WORK : 0) + 4 * tiling->tile_pixels);
}

/* Why the draws of a split sum may not blend, or NULL if they may. */
static const char *blend_obstacle(const tn_scheduler *s, const tn_stage *stage, bool has_activation)
{
    if (has_activation)
        return "a fused activation needs the finished sum";
    if (!stage->window.sliding.additive)
        return "a maximum is no sum";
    if (s->desc->blend == TN_BLEND_OFF)
        return "blending is turned off";
    if (stage->result->format == TN_RGBA16F)
        return "a 16-bit target would round the running sum";
    return s->target->float_blend ? NULL : "the target cannot blend 32-bit floats";
}

static void add_whole_draw(tn_scheduler *s, tn_stage *stage)
{
    const tn_dim runs = tn_run_count(&stage->window.sliding);
    if (!tn_require_at_least(s->target->loop_budget, runs))
        tn_fail(s->job, TN_ERROR_UNSUPPORTED, "a sum over an open axis is too long for one draw");
    /* Also in a pair, whose fragments may each have to do the whole sum. */
    tn_add_draw(s, stage, tn_dim_multiply(runs, tn_run_work(stage)))->end_run =
        fixed_run_count(&stage->window.sliding);
}

static void add_parts(tn_scheduler *s, tn_stage *stage, int per_draw)
{
    const int count = fixed_run_count(&stage->window.sliding);
    for (int first = 0; first < count; first += per_draw) {
        const int end = tn_min(first + per_draw, count);
        tn_stage_draw *draw =
            tn_add_draw(s, stage, tn_dim_of((double)tn_run_work(stage) * (end - first)));
        draw->first_run = first;
        draw->end_run = end;
        draw->blend = stage->window.route == TN_SUM_BLENDED && first > 0;
    }
}

static void add_parts_through_scratch(tn_scheduler *s, tn_stage *stage, const tn_node *epilogue,
                                      int per_draw)
{
    const tn_format wide = tn_wide_target_format(s);
    if (wide == TN_RGBA32UI) /* one program cannot draw to both integers and floats */
        stage->result->format = wide;
    tn_buffer *scratch[2];
    for (int i = 0; i < 2; i++)
        scratch[i] = tn_add_buffer(s, &stage->result->tiling, wide);
    tn_add_tile_read(s, stage, "partial", tn_buffer_operand(scratch[0]));
    if (epilogue)
        tn_add_epilogue(s, stage, epilogue);
    add_parts(s, stage, per_draw);
    for (int i = 0; i < stage->draw_count; i++) {
        /* The first draw ignores it, but must bind something other than its target. */
        stage->draws[i].partial = i ? scratch[(i - 1) % 2] : stage->result;
        if (i < stage->draw_count - 1)
            stage->draws[i].target = scratch[i % 2];
    }
}

tn_sum_report tn_add_sum_draws(tn_scheduler *s, tn_stage *stage, const tn_node *epilogue,
                               bool has_activation)
{
    const tn_sliding *w = &stage->window.sliding;
    int per_draw = runs_per_draw(s, w);
    if (stage->window.weights == TN_WEIGHTS_BLOCK)
        per_draw =
            tn_max(tn_min(per_draw, tn_runs_per_block(w, stage->result->tiling.tile_slices)), 1);
    if (fixed_run_count(w) <= per_draw) {
        stage->window.route = stage->window.weights == TN_WEIGHTS_LITERAL ? TN_SUM_UNROLLED
                              : w->turn_slices                            ? TN_SUM_STEPPED
                                                                          : TN_SUM_WHOLE;
        stage->window.half_arithmetic = tn_may_multiply_halves(s, stage);
        if (epilogue)
            tn_add_epilogue(s, stage, epilogue);
        add_whole_draw(s, stage);
        return (tn_sum_report){false,
                               tn_dim_same(tn_products(w), 0) ? "" : "the sum fits in one draw"};
    }
    const char *obstacle = blend_obstacle(s, stage, has_activation);
    stage->window.route = obstacle ? TN_SUM_SCRATCH : TN_SUM_BLENDED;
    if (obstacle) {
        add_parts_through_scratch(s, stage, epilogue, per_draw);
        return (tn_sum_report){false, obstacle};
    }
    add_parts(s, stage, per_draw);
    return (tn_sum_report){true, "the sum is split, and no activation is fused"};
}
