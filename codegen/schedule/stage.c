#include "schedule/stage.h"

#include "schedule/trace.h"
#include "support/text.h"

#include <math.h>

tn_buffer *tn_add_target(tn_scheduler *s, const tn_tiling *tiling, tn_format format)
{
    if (tiling->packed)
        format = TN_RGBA32UI;
    return tn_add_buffer(s, tiling, format == TN_RGBA32F ? tn_wide_target_format(s) : format);
}

tn_stage *tn_add_stage_for(tn_scheduler *s, tn_kernel kernel, const tn_node *node,
                           tn_buffer *result)
{
    tn_stage *stage = TN_NEW(s->job, tn_stage, 1);
    stage->kernel = kernel;
    stage->node = node;
    stage->result = result;
    stage->sampled = s->target->software;
    *TN_APPEND(s->job, s->schedule->stages, s->schedule->stage_count) = stage;
    return stage;
}

tn_stage *tn_add_stage(tn_scheduler *s, tn_kernel kernel, const tn_node *node,
                       const tn_tiling *tiling, tn_format format)
{
    return tn_add_stage_for(s, kernel, node, tn_add_target(s, tiling, format));
}

void tn_own_coordinates(const tn_stage *stage, tn_read *read, tn_index *at)
{
    tn_tile_coordinates(&read->algebra, &stage->result->tiling, &stage->result->placement, at);
}

tn_read *tn_begin_read(tn_scheduler *s, tn_stage *stage, const char *name, const char *parameters,
                       tn_operand operand)
{
    tn_read *read = TN_NEW(s->job, tn_read, 1);
    *read = (tn_read){.name = name,
                      .parameters = parameters,
                      .operand = operand,
                      .algebra = {.job = s->job},
                      .lanes = 4,
                      .calls = 1};
    tn_index own[TN_MAX_RANK];
    tn_own_coordinates(stage, read, own);
    const int missing = stage->result->tiling.shape.rank - operand.shape.rank;
    for (int axis = tn_max(-missing, 0); axis < operand.shape.rank; axis++)
        read->at[axis] = own[axis + missing];
    return read;
}

static tn_buffer *lay_out_constant(tn_scheduler *s, const tn_read *read, const tn_source *source)
{
    const tn_operand constant = source->node ? tn_node_operand(source->node) : read->operand;
    int lane_axis = source->lane_axis;
    for (int axis = constant.shape.rank - 1; axis >= 0 && lane_axis == TN_NO_AXIS; axis--)
        if (tn_is_long_axis(&constant.shape, axis))
            lane_axis = axis;
    const tn_tiling tiling = tn_tiling_along(&constant.shape, lane_axis, TN_NO_AXIS);
    return tn_store_constant(s, &constant, &tiling, TN_RGBA32F);
}

static void bind(tn_scheduler *s, tn_stage *stage, tn_buffer *buffer)
{
    for (int i = 0; i < stage->buffer_count; i++)
        if (stage->buffers[i] == buffer)
            return;
    if (stage->buffer_count == TN_MAX_SAMPLERS)
        tn_fail(s->job, TN_ERROR_UNSUPPORTED, "a pass reads more than %d tensors", TN_MAX_SAMPLERS);
    *TN_APPEND(s->job, stage->buffers, stage->buffer_count) = buffer;
}

static void bind_sources(tn_scheduler *s, tn_stage *stage, tn_read *read, tn_source *source,
                         tn_buffer *laid_out)
{
    if (source->kind == TN_SOURCE_CHOICE) {
        const bool negative_first = source->if_negative->kind != TN_SOURCE_CHOICE;
        tn_source *const sides[] = {source->otherwise, source->if_negative};
        bind_sources(s, stage, read, sides[negative_first], laid_out);
        bind_sources(s, stage, read, sides[!negative_first], laid_out);
    } else if (source->kind == TN_SOURCE_TENSOR) {
        if (!source->buffer)
            source->buffer = laid_out ? laid_out : lay_out_constant(s, read, source);
        bind(s, stage, source->buffer);
        read->work += (read->source->scattered ? read->lanes : 1) * TN_FETCH_WORK;
    }
}

/* The flat buffer that every side of a source reads, or NULL. */
static const tn_buffer *only_flat_buffer(const tn_source *source)
{
    if (source->kind != TN_SOURCE_CHOICE)
        return source->kind == TN_SOURCE_TENSOR && source->buffer->tiling.flat ? source->buffer
                                                                               : NULL;
    const tn_buffer *buffer = only_flat_buffer(source->if_negative);
    return buffer == only_flat_buffer(source->otherwise) ? buffer : NULL;
}

void tn_end_read(tn_scheduler *s, tn_stage *stage, tn_read *read, tn_buffer *laid_out)
{
    read->source = tn_trace(s, &read->algebra, &read->operand, read->at);
    bind_sources(s, stage, read, read->source, laid_out);
    read->one_fetch = !s->target->software && read->source->kind == TN_SOURCE_CHOICE &&
                      read->source->scattered && only_flat_buffer(read->source);
    *TN_APPEND(s->job, stage->reads, stage->read_count) = read;
}

tn_read *tn_add_tile_read(tn_scheduler *s, tn_stage *stage, const char *name, tn_operand operand)
{
    tn_read *read = tn_begin_read(s, stage, name, TN_TILE_PARAMETERS, operand);
    const tn_tiling *tiling = &stage->result->tiling;
    if (tiling->lane_axis != TN_NO_AXIS)
        read->lanes = (int)fmin(tn_dim_high(tiling->shape.dims[tiling->lane_axis]), 4);
    tn_end_read(s, stage, read, NULL);
    return read;
}

void tn_add_coordinate_read(tn_scheduler *s, tn_stage *stage, const char *name, int axis)
{
    const tn_operand own = {.shape = stage->result->tiling.shape};
    tn_read *read = tn_begin_read(s, stage, name, TN_TILE_PARAMETERS, own);
    read->source = tn_coordinate_source(s->job, read->at[axis]);
    *TN_APPEND(s->job, stage->reads, stage->read_count) = read;
}

void tn_add_epilogue(tn_scheduler *s, tn_stage *stage, const tn_node *node)
{
    stage->epilogue = node;
    stage->epilogue_reads = TN_NEW(s->job, tn_read *, node->input_count);
    for (int i = node->operand_count; i < node->input_count; i++)
        if (!tn_is_scalar_constant(node->inputs[i]))
            stage->epilogue_reads[i] =
                tn_add_tile_read(s, stage, tn_string(s->job, "operand%d", i - node->operand_count),
                                 tn_node_operand(node->inputs[i]));
}

int tn_read_work(const tn_stage *stage)
{
    int work = 0;
    for (int i = 0; i < stage->read_count; i++)
        work += stage->reads[i]->calls * stage->reads[i]->work;
    return work;
}

tn_stage_draw *tn_add_draw(tn_scheduler *s, tn_stage *stage, tn_dim loop_work)
{
    const int steps = stage->epilogue ? stage->epilogue->step_count : 0;
    const double texel_work = tn_read_work(stage) + steps * TN_OPERATOR_WORK + TN_FETCH_WORK;
    const int results = tn_fragment_results(&stage->result->tiling);
    const tn_dim work = tn_dim_add(loop_work, results * texel_work);
    tn_stage_draw *draw = TN_APPEND(s->job, stage->draws, stage->draw_count);
    *draw = (tn_stage_draw){.target = stage->result, .work = tn_dim_min(work, INT32_MAX)};
    return draw;
}
