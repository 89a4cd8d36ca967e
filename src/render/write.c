/* From the caller's arrays to the inputs' flat textures. */
#include "plan/element.h"
#include "render/network.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct shape_text {
    char chars[TN_MAX_RANK * 12 + 1];
} shape_text;

static shape_text describe_shape(const tn_shape *shape)
{
    shape_text text = {"scalar"};
    for (int axis = 0, length = 0; axis < shape->rank && axis < TN_MAX_RANK; axis++)
        length += snprintf(text.chars + length, sizeof text.chars - length, axis ? "x%d" : "%d",
                           shape->dims[axis]);
    return text;
}

static tn_status check_fixed_value(const tn_port *input, const tn_tensor *tensor, tn_error *error)
{
    const tn_type type = input->info.type;
    const size_t size = tn_type_size(type);
    for (size_t i = 0, count = tn_shape_count(&tensor->shape); i < count; i++) {
        /* Bytes tell apart the 64-bit integers that one double stands for. */
        const bool same = tensor->type == type
                              ? memcmp((const char *)tensor->data + i * size,
                                       (const char *)input->fixed_data + i * size, size) == 0
                              : tn_element_get(tensor->type, tensor->data, i) ==
                                    tn_element_get(type, input->fixed_data, i);
        if (!same)
            return tn_error_set(error, TN_ERROR_INVALID,
                                "input '%s' was fixed at compile time, with another value",
                                input->info.name);
    }
    return TN_OK;
}

static tn_status check_integers(const tn_port_info *input, const tn_tensor *tensor, tn_error *error)
{
    if (tensor->type == input->type && tn_type_size(input->type) <= 2)
        return TN_OK;
    const double min = tn_type_min(input->type), max = tn_type_max(input->type);
    for (size_t i = 0, count = tn_shape_count(&tensor->shape); i < count; i++) {
        const double value = tn_element_get(tensor->type, tensor->data, i);
        if (value != floor(value) || value < min || value > max)
            return tn_error_set(error, TN_ERROR_INVALID, "input '%s' is %s and cannot hold %g",
                                input->name, tn_type_name(input->type), value);
        if (fabs(value) > TN_MAX_EXACT_INTEGER)
            return tn_error_set(error, TN_ERROR_UNSUPPORTED,
                                "input '%s' holds %.0f, but integers are exact only up to 2^24",
                                input->name, value);
    }
    return TN_OK;
}

static tn_status check_doubles(const tn_port_info *input, const tn_tensor *tensor, tn_error *error)
{
    for (size_t i = 0, count = tn_shape_count(&tensor->shape); i < count; i++) {
        const double value = tn_element_get(TN_FLOAT64, tensor->data, i);
        if (isfinite(value) && fabs(value) > FLT_MAX)
            return tn_error_set(error, TN_ERROR_UNSUPPORTED,
                                "input '%s' holds %g, which is beyond a 32-bit float", input->name,
                                value);
    }
    return TN_OK;
}

static tn_status check_tensor(const tn_port *input, const tn_tensor *tensor, tn_error *error)
{
    const tn_port_info *info = &input->info;
    if (info->fixed && (!tensor || !tensor->data))
        return TN_OK;
    if (!tensor || !tn_type_size(tensor->type) || (!tensor->data && tn_shape_count(&info->shape)))
        return tn_error_set(error, TN_ERROR_USAGE, "input '%s' needs a tensor with a type and data",
                            info->name);
    if (tensor->shape.rank != info->shape.rank ||
        memcmp(tensor->shape.dims, info->shape.dims, info->shape.rank * sizeof(int)) != 0)
        return tn_error_set(error, TN_ERROR_INVALID, "input '%s' is %s, but was given as %s",
                            info->name, describe_shape(&info->shape).chars,
                            describe_shape(&tensor->shape).chars);
    if (info->fixed)
        return check_fixed_value(input, tensor, error);
    if (input->tensor.texture < 0)
        return TN_OK;
    if (tn_type_is_float(info->type))
        return tensor->type == TN_FLOAT64 ? check_doubles(info, tensor, error) : TN_OK;
    return check_integers(info, tensor, error);
}

static void upload_rows(const tn_gl *gl, const tn_layout *layout, int first, int end,
                        const void *texels)
{
    if (first < end)
        gl->TexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, first, 0, layout->width, end - first, 1,
                          GL_RGBA, GL_FLOAT, texels);
}

void tn_network_upload(tn_network *network, const tn_port *input, tn_type type, const void *data)
{
    if (input->tensor.texture < 0)
        return;
    const tn_layout *layout = &input->tensor.layout;
    const size_t count = tn_shape_count(&layout->shape), row = (size_t)layout->width * 4;
    /* Whole rows of floats need no copy. */
    const int direct_rows = type == TN_FLOAT32 ? (int)(count / row) : 0;
    float *staged = network->staging;
    for (size_t i = direct_rows * row; i < layout->height * row; i++)
        *staged++ = i < count ? (float)tn_element_get(type, data, i) : 0;
    tn_device *device = network->device;
    tn_bind_texture(device, 0, TN_TEXTURE_ARRAY, network->textures[input->tensor.texture].name);
    upload_rows(&device->gl, layout, 0, direct_rows, data);
    upload_rows(&device->gl, layout, direct_rows, layout->height, network->staging);
}

tn_status tn_network_write(tn_network *network, int input, const tn_tensor *tensor, tn_error *error)
{
    tn_status status = tn_network_check_input(network, input, error);
    if (status != TN_OK)
        return status;
    const tn_port *port = &network->plan->inputs[input];
    status = check_tensor(port, tensor, error);
    if (status != TN_OK || port->info.fixed)
        return status;
    status = tn_network_enter(network, error);
    if (status == TN_OK)
        tn_network_upload(network, port, tensor->type, tensor->data);
    return tn_network_note_write(network, input, tn_network_leave(network, status, error));
}
