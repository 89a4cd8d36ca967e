/* From textures to the caller's arrays: at once, or through a pixel buffer and a fence. */
#include "plan/element.h"
#include "plan/footer.h"
#include "render/network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t layer_floats(const tn_layout *layout)
{
    return (size_t)layout->width * layout->height * 4;
}

static tn_status check_room(const tn_port_info *output, const void *data, size_t size,
                            tn_error *error)
{
    const size_t needed = tn_shape_count(&output->shape) * tn_type_size(output->type);
    if (size != needed || (needed && !data))
        return tn_error_set(error, TN_ERROR_USAGE, "output '%s' takes %zu bytes, not %zu",
                            output->name, needed, data ? size : 0);
    return TN_OK;
}

/* Stores `values` as the output's elements from `first` to the last. */
static tn_status store_elements(const tn_port_info *output, const float *values, size_t first,
                                void *data, tn_error *error)
{
    const size_t count = tn_shape_count(&output->shape) - first;
    if (output->type == TN_FLOAT32) {
        memcpy((char *)data + first * sizeof(float), values, count * sizeof(float));
        return TN_OK;
    }
    const bool integer = !tn_type_is_float(output->type);
    for (size_t i = 0; i < count; i++) {
        /* 2^24 itself may be a rounded 2^24 + 1. */
        if (integer && !(fabsf(values[i]) < TN_MAX_EXACT_INTEGER))
            return tn_error_set(error, TN_ERROR_UNSUPPORTED,
                                "output '%s' came to %.0f, but integers are exact only below 2^24",
                                output->name, values[i]);
        tn_element_set(output->type, data, first + i, values[i]);
    }
    return TN_OK;
}

/* Of the bound framebuffer. */
static void read_rows(const tn_network *network, const tn_stored_tensor *tensor, int layer,
                      int first, int end, void *texels)
{
    const tn_gl *gl = &network->device->gl;
    const bool bits = network->plan->textures[tensor->texture].format == TN_RGBA32UI;
    gl->ReadBuffer(GL_COLOR_ATTACHMENT0 + layer);
    if (first < end)
        gl->ReadPixels(0, first, tensor->layout.width, end - first,
                       bits ? GL_RGBA_INTEGER : GL_RGBA, bits ? GL_UNSIGNED_INT : GL_FLOAT, texels);
}

/* `values` are the output's texture from element `first` on, which is 0 if it has a footer. */
static tn_status deliver(tn_network *network, const tn_port *output, const float *values,
                         size_t first, void *data, tn_error *error)
{
    tn_shape *shape = &network->output_shapes[output - network->plan->outputs];
    const tn_status status =
        output->has_footer ? tn_read_footer(network->plan, output, values, shape, error) : TN_OK;
    return status == TN_OK && data ? store_elements(&output->info, values, first, data, error)
                                   : status;
}

static tn_status read_output(tn_network *network, const tn_port *output, void *data,
                             tn_error *error)
{
    if (output->tensor.texture < 0)
        return TN_OK;
    const tn_layout *layout = &output->tensor.layout;
    const size_t row = (size_t)layout->width * 4;
    /* Whole rows of floats need no copy. */
    const int direct_rows = output->info.type == TN_FLOAT32 && !output->has_footer
                                ? (int)(tn_shape_count(&layout->shape) / row)
                                : 0;
    const tn_status status = tn_network_bind_target(network, output->tensor.texture, 1, error);
    if (status != TN_OK)
        return status;
    read_rows(network, &output->tensor, 0, 0, direct_rows, data);
    read_rows(network, &output->tensor, 0, direct_rows, layout->height, network->staging);
    return deliver(network, output, network->staging, direct_rows * row, data, error);
}

tn_status tn_network_read(tn_network *network, int output, void *data, size_t size, tn_error *error)
{
    tn_status status = tn_network_enter(network, error);
    if (status == TN_OK)
        status = tn_network_check_output(network, output, error);
    if (status == TN_OK)
        status = check_room(tn_plan_output(network->plan, output), data, size, error);
    if (status == TN_OK)
        status = read_output(network, &network->plan->outputs[output], data, error);
    return tn_network_leave(network, status, error);
}

static tn_status start_request(tn_network *network, const tn_port *output, tn_requests *requests,
                               tn_error *error)
{
    const tn_gl *gl = &network->device->gl;
    const tn_layout *layout = &output->tensor.layout;
    if (requests->count == TN_MAX_REQUESTS)
        return tn_error_set(error, TN_ERROR_USAGE, "%d requests for output '%s' are uncollected",
                            TN_MAX_REQUESTS, output->info.name);
    const int slot = (requests->oldest + requests->count) % TN_MAX_REQUESTS;
    if (output->tensor.texture >= 0) {
        const tn_status status = tn_network_bind_target(network, output->tensor.texture, 1, error);
        if (status != TN_OK)
            return status;
        const bool is_new = !requests->buffers[slot];
        if (is_new)
            gl->GenBuffers(1, &requests->buffers[slot]);
        gl->BindBuffer(GL_PIXEL_PACK_BUFFER, requests->buffers[slot]);
        if (is_new)
            gl->BufferData(GL_PIXEL_PACK_BUFFER, (GLsizeiptr)(layer_floats(layout) * sizeof(float)),
                           NULL, GL_STREAM_READ);
        read_rows(network, &output->tensor, 0, 0, layout->height, NULL);
    }
    requests->fences[slot] = gl->FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    requests->count++;
    gl->Flush();
    return TN_OK;
}

tn_status tn_network_request(tn_network *network, int output, tn_error *error)
{
    tn_status status = tn_network_enter(network, error);
    if (status == TN_OK)
        status = tn_network_check_output(network, output, error);
    if (status == TN_OK)
        status = start_request(network, &network->plan->outputs[output], &network->requests[output],
                               error);
    return tn_network_leave(network, status, error);
}

/* Gives the request's buffer. */
static GLuint retire_oldest(const tn_gl *gl, tn_requests *requests)
{
    const int slot = requests->oldest;
    gl->DeleteSync(requests->fences[slot]);
    requests->count--;
    /* A host that collects before it asks again then needs only one buffer. */
    requests->oldest = requests->count ? (slot + 1) % TN_MAX_REQUESTS : 0;
    return requests->buffers[slot];
}

void tn_network_drop_requests(tn_network *network)
{
    const tn_gl *gl = &network->device->gl;
    for (int i = 0; i < network->plan->info.output_count; i++) {
        tn_requests *requests = &network->requests[i];
        while (requests->count)
            retire_oldest(gl, requests);
        gl->DeleteBuffers(TN_MAX_REQUESTS, requests->buffers);
        *requests = (tn_requests){0};
    }
}

static tn_status collect_oldest(tn_network *network, const tn_port *output, tn_requests *requests,
                                void *data, bool *arrived, tn_error *error)
{
    const tn_gl *gl = &network->device->gl;
    const GLenum wait = gl->ClientWaitSync(requests->fences[requests->oldest], 0, 0);
    if (wait == GL_TIMEOUT_EXPIRED)
        return TN_OK;
    const GLuint buffer = retire_oldest(gl, requests);
    *arrived = true;
    if (output->tensor.texture < 0)
        return TN_OK;
    const size_t bytes = layer_floats(&output->tensor.layout) * sizeof(float);
    gl->BindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    const float *values =
        gl->MapBufferRange(GL_PIXEL_PACK_BUFFER, 0, (GLsizeiptr)bytes, GL_MAP_READ_BIT);
    const tn_status status = values ? deliver(network, output, values, 0, data, error) : TN_OK;
    if (!values || !gl->UnmapBuffer(GL_PIXEL_PACK_BUFFER) || wait == GL_WAIT_FAILED)
        return tn_error_set(error, TN_ERROR_DEVICE, "the driver lost the copy of output '%s'",
                            output->info.name);
    return status;
}

tn_status tn_network_collect(tn_network *network, int output, void *data, size_t size,
                             bool *arrived, tn_error *error)
{
    const tn_port_info *info = tn_plan_output(network->plan, output);
    *arrived = false;
    tn_status status = tn_network_enter(network, error);
    if (status == TN_OK && (!info || !network->requests[output].count))
        status = tn_error_set(error, TN_ERROR_USAGE, "output %d was not requested", output);
    else if (status == TN_OK)
        status = check_room(info, data, size, error);
    if (status == TN_OK)
        status = collect_oldest(network, &network->plan->outputs[output],
                                &network->requests[output], data, arrived, error);
    status = tn_network_leave(network, status, error);
    *arrived &= status == TN_OK;
    return status;
}

const tn_shape *tn_network_output_shape(const tn_network *network, int output)
{
    const tn_port_info *port = tn_plan_output(network->plan, output);
    if (!port)
        return NULL;
    return network->plan->outputs[output].has_footer ? &network->output_shapes[output]
                                                     : &port->shape;
}

typedef struct gathering {
    const tn_layout *layout;
    const float *texels;
    float *elements;
} gathering;

static void gather_element(void *context, size_t element, size_t place)
{
    const gathering *job = context;
    job->elements[element] = job->texels[place];
}

static void gather_packed(void *context, size_t element, size_t place)
{
    const gathering *job = context;
    const size_t slice_floats = layer_floats(job->layout) * job->layout->tile_pixels;
    uint32_t word;
    memcpy(&word, &job->texels[place % slice_floats], sizeof word);
    word >>= 32 / job->layout->tile_slices * (place / slice_floats);
    job->elements[element] =
        TN_PACKS_HALVES(job->layout)
            ? tn_half_to_float((uint16_t)word)
            : ((float)(uint8_t)word + job->layout->lowest) * job->layout->scale;
}

static tn_status read_tensor(tn_network *network, const tn_stored_tensor *tensor, float *elements,
                             size_t count, tn_error *error)
{
    const tn_layout *layout = &tensor->layout;
    if (count != tn_shape_count(&layout->shape))
        return tn_error_set(error, TN_ERROR_USAGE, "the pass gives %zu elements, not %zu",
                            tn_shape_count(&layout->shape), count);
    if (tensor->texture < 0)
        return TN_OK;
    const int layers = layout->flat ? 1 : tn_layout_layers(layout);
    const tn_status status = tn_network_bind_target(network, tensor->texture, layers, error);
    if (status != TN_OK)
        return status;
    float *texels = calloc(layer_floats(layout) * layers, sizeof *texels);
    if (!texels)
        return tn_out_of_memory(error);
    for (int layer = 0; layer < layers; layer++)
        read_rows(network, tensor, layer, 0, layout->height, texels + layer * layer_floats(layout));
    tn_layout_walk(layout, layout->packed ? gather_packed : gather_element,
                   &(gathering){layout, texels, elements});
    free(texels);
    return TN_OK;
}

tn_status tn_network_read_pass(tn_network *network, int pass, float *elements, size_t count,
                               tn_error *error)
{
    tn_status status = tn_network_enter(network, error);
    if (status == TN_OK)
        status = tn_network_check_pass(network, pass, error);
    if (status == TN_OK)
        status = read_tensor(network, &network->plan->passes[pass].result, elements, count, error);
    return tn_network_leave(network, status, error);
}
