/* Issues a network's draws, and keeps track of which of its textures hold something to read. */
#include "render/network.h"

static bool saw_every_failure(const tn_network *network)
{
    return network->memory_failures == network->device->memory_failures;
}

/* The upload or draw that failed may have been an input's, which then still holds an older value.
 */
static void forget_inputs(tn_network *network)
{
    for (int i = 0; i < network->plan->info.input_count; i++) {
        const tn_port *input = &network->plan->inputs[i];
        network->written[i] &= input->info.fixed || input->tensor.texture < 0;
    }
}

static void forget_results(tn_network *network)
{
    if (!saw_every_failure(network))
        forget_inputs(network);
    network->memory_failures = network->device->memory_failures;
    network->next_pass = 0;
    network->has_outputs = false;
    tn_network_drop_requests(network);
    tn_run_timer_forget(&network->timer);
}

tn_status tn_network_enter(tn_network *network, tn_error *error)
{
    if (!saw_every_failure(network))
        forget_results(network);
    const tn_status status = tn_device_enter(network->device, error);
    if (status == TN_OK && !network->info.ready)
        return tn_error_set(error, TN_ERROR_USAGE, "the network is not prepared yet");
    return status;
}

tn_status tn_network_leave(tn_network *network, tn_status status, tn_error *error)
{
    status = tn_device_leave(network->device, status, error);
    if (status == TN_ERROR_DEVICE)
        forget_results(network);
    return status;
}

tn_status tn_network_check_input(const tn_network *network, int input, tn_error *error)
{
    if (!tn_plan_input(network->plan, input))
        return tn_error_set(error, TN_ERROR_USAGE, "the network has no input %d", input);
    return TN_OK;
}

tn_status tn_network_check_output(const tn_network *network, int output, tn_error *error)
{
    if (!tn_plan_output(network->plan, output))
        return tn_error_set(error, TN_ERROR_USAGE, "the network has no output %d", output);
    if (!network->has_outputs || !saw_every_failure(network))
        return tn_error_set(error, TN_ERROR_USAGE,
                            "the network has no outputs until a run is whole");
    return TN_OK;
}

tn_status tn_network_check_pass(const tn_network *network, int pass, tn_error *error)
{
    if (!tn_plan_pass(network->plan, pass) || pass != network->next_pass - 1)
        return tn_error_set(error, TN_ERROR_USAGE, "pass %d is not the last one issued", pass);
    return TN_OK;
}

tn_status tn_network_note_write(tn_network *network, int input, tn_status status)
{
    if (status == TN_OK || status == TN_ERROR_DEVICE) {
        network->written[input] = status == TN_OK;
        network->next_pass = 0;
    }
    return status;
}

/* Spares a tiled GPU the loading of what the draw is about to replace. */
static void invalidate_target(const tn_device *device, int layers)
{
    GLenum attachments[TN_MAX_DRAW_BUFFERS];
    for (int i = 0; i < TN_MAX_DRAW_BUFFERS; i++)
        attachments[i] = GL_COLOR_ATTACHMENT0 + i;
    if (!device->info.desktop && device->gl.InvalidateFramebuffer)
        device->gl.InvalidateFramebuffer(GL_FRAMEBUFFER, layers, attachments);
}

static tn_status issue_draw(tn_network *network, const tn_draw *draw, tn_error *error)
{
    tn_device *device = network->device;
    const tn_gl *gl = &device->gl;
    const tn_program *program = &network->plan->programs[draw->program];
    const tn_status status = tn_network_bind_target(network, draw->target, draw->layers, error);
    if (status == TN_OK && !draw->blend)
        invalidate_target(device, draw->layers);
    tn_program_use(device, program, &network->programs[draw->program], draw->values);
    for (int unit = 0; unit < program->sampler_count; unit++)
        tn_bind_texture(device, unit, TN_TEXTURE_ARRAY,
                        network->textures[draw->textures[unit]].name);
    if (draw->block) {
        tn_state_take_block(device);
        gl->BindBufferRange(GL_UNIFORM_BUFFER, 0, network->blocks,
                            (GLintptr)((draw->block - 1) * sizeof(tn_block)), sizeof(tn_block));
    }
    (draw->blend ? gl->Enable : gl->Disable)(GL_BLEND);
    gl->Viewport(0, 0, draw->width, draw->height);
    gl->DrawArrays(GL_TRIANGLES, 0, 3);
    return status;
}

static tn_status issue_passes(tn_network *network, int first, int end, tn_error *error)
{
    const tn_plan *plan = network->plan;
    tn_status status = TN_OK;
    if (first == 0)
        tn_run_timer_start(network, network->runs++);
    tn_run_timer_resume(network);
    for (int i = first; i < end && status == TN_OK; i++) {
        const tn_pass *pass = &plan->passes[i];
        tn_run_timer_begin_pass(network, i, i == first);
        for (int k = 0; k < pass->info.draw_count && status == TN_OK; k++)
            status = issue_draw(network, &plan->draws[pass->first_draw + k], error);
        tn_run_timer_end_pass(network, i);
    }
    network->next_pass = end;
    if (end == plan->info.pass_count) {
        network->has_outputs = true;
        tn_run_timer_stop(network);
    } else if (end > network->first_output_pass) {
        network->has_outputs = false;
    }
    return status;
}

static tn_status check_run(const tn_network *network, int first, int count, tn_error *error)
{
    const tn_plan *plan = network->plan;
    const int total = plan->info.pass_count;
    if (first < 0 || count < 0 || count > total - first || (count == 0 && total > 0))
        return tn_error_set(error, TN_ERROR_USAGE,
                            "cannot run %d passes from pass %d: the network has %d", count, first,
                            total);
    if (first != 0 && first != network->next_pass)
        return tn_error_set(error, TN_ERROR_USAGE, "cannot go on at pass %d: pass %d is next",
                            first, network->next_pass < total ? network->next_pass : 0);
    for (int i = 0; i < plan->info.input_count; i++)
        if (!network->written[i])
            return tn_error_set(error, TN_ERROR_USAGE, "input '%s' has not been written",
                                plan->inputs[i].info.name);
    return TN_OK;
}

tn_status tn_network_run_passes(tn_network *network, int first, int count, tn_error *error)
{
    tn_status status = tn_network_enter(network, error);
    if (status == TN_OK)
        status = check_run(network, first, count, error);
    if (status == TN_OK)
        status = issue_passes(network, first, first + count, error);
    return tn_network_leave(network, status, error);
}

tn_status tn_network_run(tn_network *network, tn_error *error)
{
    return tn_network_run_passes(network, 0, network->plan->info.pass_count, error);
}
