#include "render/picture.h"

#include "plan/element.h"
#include "render_shaders.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    AXIS_X,
    AXIS_Y,
    AXIS_CHANNEL
};

/* Gives the tensor's axis for each of the picture's, or TN_NO_AXIS. */
static bool find_flat_axes(const tn_shape *shape, tn_axes order, int axes[3])
{
    const int last = shape->rank - 1;
    for (int axis = 0; axis < last - 2; axis++)
        if (shape->dims[axis] != 1)
            return false;
    if (shape->rank < 2)
        return false;
    bool channels_first = shape->rank == 2 || order == TN_AXES_CHW;
    if (shape->rank > 2 && order == TN_AXES_AUTO) {
        const int front = shape->dims[last - 2], back = shape->dims[last];
        if (front == back || (front <= 4 && back <= 4))
            return false;
        channels_first = front < back;
    }
    axes[AXIS_X] = channels_first ? last : last - 1;
    axes[AXIS_Y] = axes[AXIS_X] - 1;
    axes[AXIS_CHANNEL] = channels_first ? last - 2 : last;
    return true;
}

/* Any tensor will do: the picture is its last two other axes that are longer than 1. */
static void find_any_axes(const tn_layout *layout, int axes[3])
{
    axes[AXIS_X] = axes[AXIS_Y] = TN_NO_AXIS;
    axes[AXIS_CHANNEL] = layout->flat ? TN_NO_AXIS : layout->lane_axis;
    for (int axis = layout->shape.rank - 1, found = 0; axis >= 0 && found < 2; axis--)
        if (axis != axes[AXIS_CHANNEL] && layout->shape.dims[axis] > 1)
            axes[found++] = axis;
}

static int flat_stride(const tn_shape *shape, int axis)
{
    int stride = 1;
    while (++axis < shape->rank)
        stride *= shape->dims[axis];
    return stride;
}

tn_status tn_picture_set_tensor(tn_picture_draw *draw, const tn_layout *layout,
                                const tn_port_info *port, tn_axes order, tn_error *error)
{
    const tn_shape *shape = port ? &port->shape : &layout->shape;
    int axes[3];
    if (!layout->flat || !find_flat_axes(shape, order, axes)) {
        if (port)
            return tn_error_set(error, TN_ERROR_USAGE,
                                "'%s' is not one picture, or its encoding needs the order of axes",
                                port->name);
        find_any_axes(layout, axes);
    }
    tn_picture_values *values = &draw->values;
    values->packing =
        (tn_uniform_value){.i = {layout->row_bits, layout->tile_pixels, (int)layout->paired}};
    for (int i = 0; i < 3; i++) {
        const int axis = axes[i];
        values->sizes.i[i] = values->strides.i[i] = values->spans.i[i] = 1;
        if (axis == TN_NO_AXIS)
            continue;
        values->sizes.i[i] = shape->dims[axis];
        values->strides.i[i] = layout->flat ? flat_stride(shape, axis) : layout->strides[axis];
        values->spans.i[i] = tn_layout_tile_span(layout, axis);
        values->is_lane.i[i] = axis == layout->lane_axis;
        values->is_pixel.i[i] = axis == layout->pixel_axis;
    }
    return TN_OK;
}

void tn_picture_set_encoding(tn_picture_draw *draw, const tn_encoding_desc *encoding,
                             const tn_port_info *port)
{
    const tn_type type = port ? port->type : TN_FLOAT32;
    const bool integer = port && !tn_type_is_float(type);
    tn_picture_values *values = &draw->values;
    for (int i = 0; i < 4; i++) {
        double gain = encoding->scale[i] ? encoding->scale[i] : 1, zero = 0;
        if (!encoding->scale[i] && (type == TN_INT8 || type == TN_UINT8)) {
            gain = 255;
            zero = tn_type_min(type);
        } else if (integer && port->scale) {
            gain /= port->scale;
            zero = port->zero_point;
        }
        values->gain.f[i] = (float)gain;
        values->offset.f[i] = (float)(zero - encoding->mean[i] * gain);
    }
    values->channels.i[2] = encoding->bgr;
    if (integer)
        values->integers =
            (tn_uniform_value){.f = {1, (float)tn_type_min(type), (float)tn_type_max(type)}};
}

tn_status tn_picture_set_filter(tn_picture_draw *draw, tn_filter filter, tn_error *error)
{
    if ((unsigned)filter > TN_FILTER_AUTO)
        return tn_error_set(error, TN_ERROR_USAGE, "there is no filter %d", (int)filter);
    draw->values.filtering.i[0] = (int)filter;
    return TN_OK;
}

tn_status tn_picture_crop(tn_rect *crop, int width, int height, tn_error *error)
{
    if (!crop->x && !crop->y && !crop->width && !crop->height)
        *crop = (tn_rect){0, 0, width, height};
    if (width < 1 || height < 1 || crop->x < 0 || crop->y < 0 || crop->width < 1 ||
        crop->height < 1 || crop->width > width - crop->x || crop->height > height - crop->y)
        return tn_error_set(error, TN_ERROR_USAGE, "%dx%d at %d,%d is no part of a %dx%d picture",
                            crop->width, crop->height, crop->x, crop->y, width, height);
    return TN_OK;
}

void tn_picture_map(tn_rect source, tn_rect area, bool flipped, tn_uniform_value *map,
                    tn_uniform_value *bounds)
{
    const double step_x = (double)source.width / area.width;
    const double step_y = (double)source.height / (flipped ? -area.height : area.height);
    const int start_y = flipped ? source.y + source.height : source.y;
    *map =
        (tn_uniform_value){.f = {(float)step_x, (float)step_y, (float)(source.x - area.x * step_x),
                                 (float)(start_y - area.y * step_y)}};
    *bounds = (tn_uniform_value){
        .i = {source.x, source.y, source.x + source.width - 1, source.y + source.height - 1}};
}

static int plane_count(tn_image_format format)
{
    return format == TN_IMAGE_YUV ? 3 : format == TN_IMAGE_NV12 ? 2 : 1;
}

void tn_picture_attach(tn_network *network, GLuint texture)
{
    const tn_gl *gl = &network->device->gl;
    if (!network->host_framebuffer)
        gl->GenFramebuffers(1, &network->host_framebuffer);
    gl->BindFramebuffer(GL_FRAMEBUFFER, network->host_framebuffer);
    gl->FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
}

static GLint attachment_parameter(const tn_gl *gl, GLenum name)
{
    GLint value = 0;
    gl->GetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, &value);
    return value;
}

bool tn_picture_attachment_is_srgb(const tn_gl *gl)
{
    return attachment_parameter(gl, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != GL_NONE &&
           attachment_parameter(gl, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == GL_SRGB;
}

/* OpenGL ES 3.0 tells a texture's encoding only of an attachment. */
static bool is_srgb(tn_network *network, GLuint texture)
{
    tn_picture_attach(network, texture);
    const bool srgb = tn_picture_attachment_is_srgb(&network->device->gl);
    tn_picture_attach(network, 0);
    return srgb;
}

tn_status tn_picture_set_image(tn_picture_draw *draw, tn_network *network,
                               const tn_image_desc *image, tn_rect area, bool flipped,
                               tn_error *error)
{
    static const tn_uniform_value LUMA_WEIGHTS[] = {
        [TN_BT601] = {.f = {0.299f, 0.587f, 0.114f}},
        [TN_BT709] = {.f = {0.2126f, 0.7152f, 0.0722f}}};
    static const tn_uniform_value RANGES[] = {
        {.f = {0, 1, 128 / 255.0f, 1}},
        {.f = {16 / 255.0f, 219 / 255.0f, 128 / 255.0f, 224 / 255.0f}}};
    if ((unsigned)image->format > TN_IMAGE_EXTERNAL || (unsigned)image->matrix > TN_BT709)
        return tn_error_set(error, TN_ERROR_USAGE, "the image has an unknown format or matrix");
    for (int i = 0; i < plane_count(image->format); i++)
        if (!image->textures[i])
            return tn_error_set(error, TN_ERROR_USAGE, "the image has no texture for plane %d", i);
    tn_rect crop = image->crop;
    const tn_status status = tn_picture_crop(&crop, image->width, image->height, error);
    if (status != TN_OK)
        return status;
    if (image->bottom_up)
        crop.y = image->height - crop.y - crop.height;
    tn_picture_values *values = &draw->values;
    tn_picture_map(crop, area, flipped != image->bottom_up, &values->image_map,
                   &values->image_bounds);
    values->luma_weights = LUMA_WEIGHTS[image->matrix];
    values->yuv_range = RANGES[image->limited_range];
    draw->image = image;
    draw->srgb = image->format == TN_IMAGE_RGBA && is_srgb(network, image->textures[0]);
    return TN_OK;
}

#define DESCRIBE_UNIFORM(name, is_float, components) {#name, is_float, components},
static const tn_uniform PICTURE_UNIFORMS[] = {TN_PICTURE_UNIFORMS(DESCRIBE_UNIFORM)};
static const char *const PICTURE_SAMPLERS[] = {"plane0", "plane1", "plane2", "tensor"};
enum {
    TENSOR_UNIT = 3,
    PICTURE_UNIFORM_COUNT = sizeof PICTURE_UNIFORMS / sizeof *PICTURE_UNIFORMS,
};
static const tn_program PICTURE_PROGRAM = {NULL, TENSOR_UNIT + 1, PICTURE_SAMPLERS,
                                           PICTURE_UNIFORM_COUNT, PICTURE_UNIFORMS};

static tn_status link_helper(tn_network *network, tn_helper helper, int variant, tn_error *error)
{
    static const char HEAD[] = "#version 300 es\n#define IMAGE %d\n%s%s%s%s";
    static const struct {
        const char *options, *body;
    } SOURCES[] = {
        [TN_HELPER_IN] = {"", tn_file_picture_in_glsl},
        [TN_HELPER_REGION_IN] = {"#define REGION\n", tn_file_picture_in_glsl},
        [TN_HELPER_OUT] = {"", tn_file_picture_out_glsl},
        [TN_HELPER_TILED_OUT] = {"#define TILED\n", tn_file_picture_out_glsl},
        [TN_HELPER_PACKED_OUT] = {"#define TILED\n#define PACKED\n", tn_file_picture_out_glsl},
        [TN_HELPER_FEED] = {"", tn_file_feed_glsl},
    };
    const char *options = SOURCES[helper].options, *body = SOURCES[helper].body;
    tn_bound_program *bound = &network->helpers[helper][variant];
    if (!bound->locations)
        bound->locations =
            tn_arena_alloc(&network->arena, TENSOR_UNIT + 1 + PICTURE_UNIFORM_COUNT, sizeof(GLint));
    const size_t size = sizeof HEAD + strlen(options) + strlen(tn_file_picture_glsl) +
                        strlen(tn_file_picture_native_glsl) + strlen(body);
    char *source = malloc(size);
    if (source && bound->locations) {
        snprintf(source, size, HEAD, variant, options, tn_file_picture_glsl,
                 tn_file_picture_native_glsl, body);
        bound->shared = tn_program_acquire(network->device, source, &network->info);
    }
    free(source);
    if (!bound->shared)
        return tn_out_of_memory(error);
    const tn_status status = tn_program_bind(network->device, &PICTURE_PROGRAM, bound, error);
    if (status != TN_OK) {
        tn_program_release(network->device, bound->shared);
        bound->shared = NULL;
    }
    return status;
}

tn_status tn_picture_read_from(tn_picture_draw *draw, const tn_network *network,
                               const tn_stored_tensor *tensor, tn_error *error)
{
    if (network->plan->textures[tensor->texture].format == TN_RGBA32UI && !tensor->layout.packed)
        return tn_error_set(error, TN_ERROR_UNSUPPORTED,
                            "the tensor has 32 bits, and the plan's target only half floats");
    draw->tensor = network->textures[tensor->texture].name;
    return TN_OK;
}

/* As in resample() in picture.glsl. */
static uint64_t filter_taps(const tn_picture_values *values, const tn_uniform_value *map)
{
    const float widest = values->filtering.i[0] >= TN_FILTER_ANTIALIASED ? 16 : 1;
    uint64_t taps = 1;
    for (int axis = 0; axis < 2; axis++)
        taps *= (uint64_t)ceilf(2 * fmaxf(fminf(fabsf(map->f[axis]), widest), 1));
    return taps;
}

/* At most four elements, each from the tensor and from an image's three planes. */
static uint64_t fragment_work(const tn_picture_values *values)
{
    return (3 * filter_taps(values, &values->image_map) +
            filter_taps(values, &values->tensor_map)) *
           4 * TN_FETCH_WORK;
}

tn_status tn_picture_issue(tn_network *network, const tn_picture_draw *draw, tn_error *error)
{
    tn_device *device = network->device;
    const tn_image_desc *image = draw->image;
    const bool external = image && image->format == TN_IMAGE_EXTERNAL;
    if (external && !device->features.external_images)
        return tn_error_set(error, TN_ERROR_UNSUPPORTED,
                            "the device lacks GL_OES_EGL_image_external_essl3");
    const int variant = !image       ? TN_VARIANT_NO_IMAGE
                        : draw->srgb ? TN_VARIANT_SRGB
                                     : (int)image->format;
    const tn_bound_program *program = &network->helpers[draw->helper][variant];
    const tn_status status =
        program->shared ? TN_OK : link_helper(network, draw->helper, variant, error);
    if (status != TN_OK)
        return status;
    tn_program_use(device, &PICTURE_PROGRAM, program, draw->value_list);
    /* A driver may keep a sampler that is never read, so none may be left on the draw's target. */
    for (int unit = 0; unit < TENSOR_UNIT; unit++)
        tn_bind_texture(device, unit, external && unit == 0 ? TN_TEXTURE_EXTERNAL : TN_TEXTURE_2D,
                        image && unit < plane_count(image->format) ? image->textures[unit] : 0);
    tn_bind_texture(device, TENSOR_UNIT, TN_TEXTURE_ARRAY, draw->tensor);
    tn_draw_all_parts(device, (tn_parts){.area = draw->viewport,
                                         .fragment_work = fragment_work(&draw->values),
                                         .budget = tn_draw_budget(device, network->plan)});
    return TN_OK;
}
