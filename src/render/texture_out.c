/* Draws outputs, and the results of passes, into the host's texture or framebuffer. */
#include "render/picture.h"

enum {
    MAX_GRID_SIDE = 8
};

static tn_status bind_destination(tn_network *network, tn_picture_draw *draw,
                                  const tn_texture_output_desc *desc, tn_error *error)
{
    const tn_gl *gl = &network->device->gl;
    if (desc->texture)
        tn_picture_attach(network, desc->texture);
    else
        gl->BindFramebuffer(GL_FRAMEBUFFER, desc->framebuffer);
    if (gl->CheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
        return tn_error_set(error, TN_ERROR_USAGE, "the host's %s cannot be drawn to",
                            desc->texture ? "texture" : "framebuffer");
    /* Desktop GL encodes only under a switch, which the state guard has turned off. */
    draw->values.srgb_target.i[0] = !network->device->info.desktop &&
                                    (desc->texture || desc->framebuffer) &&
                                    tn_picture_attachment_is_srgb(gl);
    return TN_OK;
}

static void release_destination(tn_network *network, const tn_texture_output_desc *desc)
{
    if (desc->texture && network->host_framebuffer)
        tn_picture_attach(network, 0);
}

static tn_status describe_tensor_output(tn_picture_draw *draw, const tn_network *network,
                                        const tn_stored_tensor *tensor, const tn_port_info *port,
                                        const tn_texture_output_desc *desc, tn_error *error)
{
    if (desc->viewport.width < 1 || desc->viewport.height < 1)
        return tn_error_set(error, TN_ERROR_USAGE, "the viewport to draw over is empty");
    if (tensor->texture < 0)
        return tn_error_set(error, TN_ERROR_USAGE, "an empty tensor cannot be drawn");
    const tn_layout *layout = &tensor->layout;
    draw->helper = layout->flat     ? TN_HELPER_OUT
                   : layout->packed ? TN_HELPER_PACKED_OUT
                                    : TN_HELPER_TILED_OUT;
    tn_picture_set_encoding(draw, &desc->encoding, port);
    for (int i = 0; i < 4 && TN_PACKS_BYTES(layout); i++) { /* the shader reads bytes, not values */
        draw->values.gain.f[i] /= layout->scale;
        draw->values.offset.f[i] = draw->values.offset.f[i] / layout->scale - layout->lowest;
    }
    tn_status status = tn_picture_read_from(draw, network, tensor, error);
    if (status == TN_OK)
        status = tn_picture_set_tensor(draw, layout, port, desc->encoding.axes, error);
    const int count = draw->values.sizes.i[2];
    if (status == TN_OK && (desc->channel < 0 || desc->channel >= count))
        return tn_error_set(error, TN_ERROR_USAGE, "there is no channel %d of %d", desc->channel,
                            count);
    return status == TN_OK ? tn_picture_set_filter(draw, desc->filter, error) : status;
}

static tn_status choose_channels(tn_picture_draw *draw, tn_network *network,
                                 const tn_texture_output_desc *desc, tn_error *error)
{
    tn_picture_values *values = &draw->values;
    const int first = desc->one_channel ? desc->channel : 0;
    const int count = desc->one_channel ? 1 : values->sizes.i[2];
    if (count == 2 || count > 4)
        return tn_error_set(error, TN_ERROR_USAGE, "%d channels make no picture: draw one", count);
    values->channels.i[0] = first;
    values->channels.i[1] = count;
    if (first < 4) {
        values->gain.f[0] = values->gain.f[first];
        values->offset.f[0] = values->offset.f[first];
    }
    const tn_image_desc *color = desc->color;
    if (!color)
        return TN_OK;
    if (count != 1)
        return tn_error_set(error, TN_ERROR_USAGE, "only luma takes its colour from an image");
    for (int i = 0; i < 3; i++)
        if (desc->texture && color->textures[i] == desc->texture)
            return tn_error_set(error, TN_ERROR_USAGE, "a texture cannot be read while drawn to");
    return tn_picture_set_image(draw, network, color, desc->viewport, desc->bottom_up, error);
}

static tn_status draw_over(tn_network *network, tn_picture_draw *draw,
                           const tn_texture_output_desc *desc, tn_rect viewport, tn_error *error)
{
    tn_picture_values *values = &draw->values;
    tn_rect crop = desc->crop;
    const tn_status status = tn_picture_crop(&crop, values->sizes.i[0], values->sizes.i[1], error);
    if (status != TN_OK || viewport.width < 1 || viewport.height < 1)
        return status;
    draw->viewport = viewport;
    tn_picture_map(crop, viewport, desc->bottom_up, &values->tensor_map, &values->tensor_bounds);
    return tn_picture_issue(network, draw, error);
}

tn_status tn_network_draw_output(tn_network *network, int output,
                                 const tn_texture_output_desc *desc, tn_error *error)
{
    tn_picture_draw draw = {0};
    tn_status status = tn_network_enter(network, error);
    if (status == TN_OK)
        status = tn_network_check_plain_output(network, output, error);
    if (status == TN_OK)
        status = describe_tensor_output(&draw, network, &network->plan->outputs[output].tensor,
                                        tn_plan_output(network->plan, output), desc, error);
    if (status == TN_OK)
        status = choose_channels(&draw, network, desc, error);
    if (status == TN_OK)
        status = bind_destination(network, &draw, desc, error);
    if (status == TN_OK)
        status = draw_over(network, &draw, desc, desc->viewport, error);
    release_destination(network, desc);
    return tn_network_leave(network, status, error);
}

static tn_status draw_grid(tn_network *network, tn_picture_draw *draw,
                           const tn_texture_output_desc *desc, tn_error *error)
{
    const int count = draw->values.sizes.i[2] - desc->channel;
    int side = 1;
    while (side < MAX_GRID_SIDE && side * side < count)
        side++;
    const tn_rect *area = &desc->viewport;
    const int width = area->width / side, height = area->height / side;
    tn_status status = TN_OK;
    for (int i = 0; i < count && i < side * side && status == TN_OK; i++) {
        const int row = desc->bottom_up ? side - 1 - i / side : i / side;
        const tn_rect cell = {area->x + i % side * width, area->y + row * height, width, height};
        draw->values.channels = (tn_uniform_value){.i = {desc->channel + i, 1}};
        status = draw_over(network, draw, desc, cell, error);
    }
    return status;
}

tn_status tn_network_draw_pass(tn_network *network, int pass, const tn_texture_output_desc *desc,
                               tn_error *error)
{
    tn_picture_draw draw = {0};
    tn_status status = tn_network_enter(network, error);
    if (status == TN_OK)
        status = tn_network_check_pass(network, pass, error);
    if (status == TN_OK)
        status = describe_tensor_output(&draw, network, &network->plan->passes[pass].result, NULL,
                                        desc, error);
    if (status == TN_OK)
        status = bind_destination(network, &draw, desc, error);
    if (status == TN_OK)
        status = draw_grid(network, &draw, desc, error);
    release_destination(network, desc);
    return tn_network_leave(network, status, error);
}
