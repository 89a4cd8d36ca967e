/* Prints a schedule as text: each stage with its result and its reads. */
#include "schedule/dump.h"

#include "ir/print.h"
#include "support/text.h"

static const char *const KERNELS[] = {
    [TN_KERNEL_COPY] = "copy",
    [TN_KERNEL_POINTWISE] = "pointwise",
    [TN_KERNEL_SAMPLE] = "sample",
    [TN_KERNEL_RESAMPLE] = "resample",
    [TN_KERNEL_BILINEAR] = "bilinear",
    [TN_KERNEL_WARP] = "warp",
    [TN_KERNEL_REDUCE] = "reduce",
    [TN_KERNEL_NORMALIZE] = "normalize",
    [TN_KERNEL_WINDOW] = "window",
    [TN_KERNEL_WINOGRAD_SPLIT] = "winograd split",
    [TN_KERNEL_WINOGRAD_MERGE] = "winograd merge",
    [TN_KERNEL_MERGE] = "merge",
    [TN_KERNEL_OVERLAPS] = "overlaps",
    [TN_KERNEL_KEEP] = "keep",
    [TN_KERNEL_STRIKE] = "strike",
    [TN_KERNEL_OUTPUT] = "output",
};

const char *tn_kernel_name(int kernel)
{
    return kernel < TN_COUNT_OF(KERNELS) ? KERNELS[kernel] : NULL;
}

static void print_source(tn_text *text, const tn_source *source)
{
    static const char *const ROLES[] = {[TN_BUFFER_TEMPORARY] = "",
                                        [TN_BUFFER_CONSTANT] = " (constant)",
                                        [TN_BUFFER_INPUT] = " (input)",
                                        [TN_BUFFER_OUTPUT] = " (output)"};
    switch (source->kind) {
    case TN_SOURCE_NUMBER:
        tn_text_add(text, "%s", tn_dim_string(text->job, source->number));
        break;
    case TN_SOURCE_COORDINATE:
        tn_text_add(text, "a coordinate");
        break;
    case TN_SOURCE_TENSOR:
        tn_text_add(text, "@%d%s", source->buffer->id, ROLES[source->buffer->role]);
        break;
    case TN_SOURCE_CHOICE:
        print_source(text, source->if_negative);
        tn_text_add(text, " or ");
        print_source(text, source->otherwise);
        break;
    }
}

static void print_result(tn_text *text, const tn_buffer *buffer)
{
    static const char *const FORMATS[] = {
        [TN_RGBA32F] = "RGBA32F", [TN_RGBA16F] = "RGBA16F", [TN_RGBA32UI] = "RGBA32UI"};
    const tn_tiling *tiling = &buffer->tiling;
    tn_text_add(text, " : %s %s", FORMATS[buffer->format],
                tn_dims_string(text->job, &tiling->shape));
    if (tiling->lane_axis != TN_NO_AXIS)
        tn_text_add(text, " lanes=%d", tiling->lane_axis);
    if (tiling->flat)
        tn_text_add(text, " flat");
    else
        tn_text_add(text, " tile=%dx%d", tiling->tile_pixels, tiling->tile_slices);
    if (tiling->row_axes)
        tn_text_add(text, " row-axes=%d", tiling->row_axes);
    tn_text_add(text, "%s%s texture=%d",
                tiling->quad_axes ? " quads"
                : tiling->paired  ? " paired"
                : tiling->packed  ? " packed"
                                  : "",
                tiling->interleaved ? " interleaved" : "", buffer->texture);
}

static void print_stage(tn_text *text, const tn_stage *stage)
{
    static const char *const ROUTES[] = {[TN_SUM_WHOLE] = "whole",
                                         [TN_SUM_STEPPED] = "stepped",
                                         [TN_SUM_UNROLLED] = "unrolled",
                                         [TN_SUM_BLENDED] = "blended",
                                         [TN_SUM_SCRATCH] = "through scratch"};
    tn_text_add(text, "    @%d = %s", stage->result->id, KERNELS[stage->kernel]);
    if (stage->kernel == TN_KERNEL_WINDOW)
        tn_text_add(text, ", %s%s%s", ROUTES[stage->window.route],
                    stage->window.fences ? " with fences" : "",
                    stage->window.half_arithmetic ? " in half floats" : "");
    if (stage->draw_count > 1)
        tn_text_add(text, " in %d draws", stage->draw_count);
    print_result(text, stage->result);
    for (int i = 0; stage->epilogue && i < stage->epilogue->step_count; i++)
        tn_text_add(text, "%s %s", i ? "," : ", then",
                    tn_pointwise_table[stage->epilogue->steps[i].op].name);
    tn_text_add(text, "\n");
    for (int i = 0; i < stage->read_count; i++) {
        const tn_read *read = stage->reads[i];
        tn_text_add(text, "        %s <- ", read->name);
        print_source(text, read->source);
        tn_text_add(text, "%s%s\n", read->source->scattered ? ", lane by lane" : "",
                    read->guarded_axes ? ", guarded" : "");
    }
}

const char *tn_schedule_string(const tn_schedule *schedule)
{
    tn_text text = {.job = schedule->graph->job};
    for (int i = 0; i < schedule->pass_count; i++) {
        const tn_scheduled_pass *pass = &schedule->passes[i];
        tn_text_add(&text, "pass %d: %s", i, pass->info.kernel);
        tn_end_line_with_name(&text, pass->info.name);
        for (int k = 0; k < pass->stage_count; k++)
            print_stage(&text, schedule->stages[pass->first_stage + k]);
    }
    return tn_text_string(&text);
}
