/* Plays the draws in order, keeping track of which buffer each texture holds. */
#include "schedule/validate.h"

static const char *stage_fault(const tn_schedule *schedule, const tn_stage *stage)
{
    const tn_tiling *tiling = &stage->result->tiling;
    if (!stage->draw_count || stage->draws[stage->draw_count - 1].target != stage->result)
        return "does not end by drawing its result";
    if (tn_tiling_layers(tiling) > schedule->target.draw_buffers)
        return "has more layers than the target has draw buffers";
    if (tiling->paired && (stage->kernel != TN_KERNEL_WINDOW || stage->draw_count > 1))
        return "has a paired tile, but is not one draw of a sum";
    if (stage->epilogue && !tn_dims_same(&stage->epilogue->shape, &tiling->shape) &&
        !tn_dims_are_open(&tiling->shape))
        return "has another shape than its epilogue";
    return NULL;
}

static const char *blend_fault(const tn_schedule *schedule, const tn_stage *stage,
                               const tn_stage_draw *draw, const tn_buffer *held)
{
    if (held != draw->target)
        return "blends into a texture that does not hold its sum";
    if (stage->epilogue && stage->epilogue->step_count)
        return "blends although it has an epilogue";
    if (draw->target->format != TN_RGBA32F || !schedule->target.float_blend)
        return "blends into a format that cannot keep the sum";
    return NULL;
}

/* `contents` has the buffer in each texture, and is brought up to date. */
static const char *draw_fault(const tn_schedule *schedule, const tn_stage *stage,
                              const tn_stage_draw *draw, const tn_buffer **contents)
{
    for (int i = 0; i < stage->buffer_count; i++) {
        const tn_buffer *buffer = tn_bound_buffer(stage, draw, stage->buffers[i]);
        const bool is_ignored = buffer == draw->partial && draw->first_run == 0;
        if (buffer->texture == draw->target->texture)
            return "reads the texture that it writes";
        if (contents[buffer->texture] != buffer && !is_ignored)
            return "reads a buffer that its texture does not hold";
    }
    if (draw->target->role == TN_BUFFER_CONSTANT || draw->target->role == TN_BUFFER_INPUT)
        return "writes to a constant or an input";
    const tn_buffer *held = contents[draw->target->texture];
    contents[draw->target->texture] = draw->target;
    return draw->blend ? blend_fault(schedule, stage, draw, held) : NULL;
}

void tn_validate_schedule(const tn_schedule *schedule)
{
    tn_job *job = schedule->graph->job;
    const tn_buffer **contents = TN_NEW(job, const tn_buffer *, schedule->texture_count);
    for (int i = 0; i < schedule->buffer_count; i++) {
        const tn_buffer *buffer = schedule->buffers[i];
        if (buffer->texture >= 0 &&
            (buffer->role == TN_BUFFER_CONSTANT || buffer->role == TN_BUFFER_INPUT))
            contents[buffer->texture] = buffer;
    }
    for (int i = 0; i < schedule->stage_count; i++) {
        const tn_stage *stage = schedule->stages[i];
        const char *fault = stage_fault(schedule, stage);
        for (int d = 0; !fault && d < stage->draw_count; d++)
            fault = draw_fault(schedule, stage, &stage->draws[d], contents);
        if (fault)
            tn_fail(job, TN_ERROR_UNSUPPORTED, "internal error: stage %d %s", i, fault);
    }
    for (int i = 0; i < schedule->graph->output_count; i++) {
        const tn_buffer *output = schedule->outputs[i];
        const tn_buffer *written = output->written_as ? output->written_as : output;
        if (output->texture >= 0 && contents[output->texture] != written)
            tn_fail(job, TN_ERROR_UNSUPPORTED, "internal error: output %d is overwritten", i);
    }
}
