#include "lower/storage.h"

#include "lower/precision.h"
#include "plan/element.h"
#include "support/text.h"

enum {
    /* llvmpipe deals 64x64 squares to its threads and shades 4x4 blocks, so even a small tensor
     * should be two squares wide and four rows high. */
    SOFTWARE_FOLD = 7,
    SOFTWARE_ROWS = 4,
    /* From this width on, a GPU gets an image's rows as they are, since it caches in 2D. */
    IMAGE_WIDTH = 64,
};

tn_layout tn_tiled_layout(const tn_shape *shape, int lane_axis, int pixel_axis)
{
    return (tn_layout){.shape = *shape,
                       .lane_axis = lane_axis,
                       .pixel_axis = pixel_axis,
                       .tile_pixels = 1,
                       .tile_slices = 1};
}

tn_layout tn_flat_layout(const tn_shape *shape)
{
    tn_layout layout = tn_tiled_layout(shape, TN_NO_AXIS, TN_NO_AXIS);
    layout.flat = true;
    return layout;
}

bool tn_takes_a_pair(int pixels, int slices)
{
    return slices == 2 && pixels * slices > TN_MAX_DRAW_BUFFERS;
}

void tn_set_tile(tn_layout *layout, int pixels, int slices)
{
    layout->tile_pixels = pixels;
    layout->tile_slices = slices;
    layout->paired = tn_takes_a_pair(pixels, slices);
}

int tn_tiles_along(const tn_layout *layout, int axis)
{
    if (axis == TN_NO_AXIS)
        return 1;
    return tn_divide_up(layout->shape.dims[axis], tn_layout_tile_span(layout, axis));
}

int64_t tn_fragment_count(const tn_layout *layout)
{
    int64_t count = layout->paired ? 2 : 1;
    for (int axis = 0; axis < layout->shape.rank; axis++)
        count *= tn_tiles_along(layout, axis);
    return layout->flat ? (count + 3) / 4 : count;
}

/* The pixel axis goes last, so that neighbouring fragments read neighbouring texels. It counts even
 * if it has one tile, so that narrow layers share the programs of wide ones. */
int tn_strided_axes(const tn_layout *layout, int *axes)
{
    int count = 0;
    for (int axis = 0; axis < layout->shape.rank; axis++)
        if (axis != layout->pixel_axis && tn_tiles_along(layout, axis) > 1)
            axes[count++] = axis;
    if (layout->pixel_axis != TN_NO_AXIS && layout->shape.dims[layout->pixel_axis] > 1)
        axes[count++] = layout->pixel_axis;
    return count;
}

static int bits_for(int64_t count)
{
    int bits = 0;
    while ((int64_t)1 << bits < count)
        bits++;
    return bits;
}

static bool arrange_as_image(const tn_target *target, tn_layout *layout)
{
    const int width = tn_tiles_along(layout, layout->pixel_axis);
    const int64_t height = tn_fragment_count(layout) / tn_max(width, 1);
    if (target->software || layout->paired || width < IMAGE_WIDTH || width > target->texture_size ||
        height > target->texture_size || height < SOFTWARE_ROWS)
        return false;
    layout->fold = bits_for(width);
    layout->width = width;
    layout->height = (int)height;
    return true;
}

static void arrange_folded(tn_lowering *l, tn_layout *layout)
{
    const int count = (int)tn_fragment_count(layout), limit = l->target.texture_size;
    int fold = l->target.software ? tn_min(bits_for(count / SOFTWARE_ROWS), SOFTWARE_FOLD)
                                  : bits_for(count) / 2;
    while (fold > 0 && 1 << fold > limit)
        fold--;
    fold = tn_max(fold, layout->paired); /* a pair lies in one row */
    while (tn_divide_up(count, 1 << fold) > limit)
        fold++;
    if (1 << fold > limit)
        tn_fail(l->job, TN_ERROR_UNSUPPORTED,
                "a tensor of %s does not fit in the target's largest texture, %dx%d",
                tn_shape_string(l->job, &layout->shape), limit, limit);
    layout->fold = fold;
    layout->width = 1 << fold;
    layout->height = tn_divide_up(count, 1 << fold);
}

static void arrange(tn_lowering *l, tn_layout *layout)
{
    const bool is_image = arrange_as_image(&l->target, layout);
    if (!is_image)
        arrange_folded(l, layout);
    int axes[TN_MAX_RANK];
    for (int i = tn_strided_axes(layout, axes) - 1, stride = 1; i >= 0; i--) {
        layout->strides[axes[i]] = stride;
        stride *= is_image && axes[i] == layout->pixel_axis ? 1 << layout->fold
                                                            : tn_tiles_along(layout, axes[i]);
    }
}

int tn_texture_height(const tn_target *target, int rows)
{
    int height = rows;
    while (target->software && height > 0 && (height & (height - 1)) == 0)
        height++;
    return height <= target->texture_size ? height : rows;
}

tn_buffer *tn_add_buffer(tn_lowering *l, tn_layout layout, tn_format format)
{
    arrange(l, &layout);
    tn_buffer *buffer = TN_NEW(l->job, tn_buffer, 1);
    *buffer = (tn_buffer){.id = l->buffer_count,
                          .layout = layout,
                          .format = format,
                          .first_draw = -1,
                          .last_draw = -1,
                          .texture = -1};
    *TN_APPEND(l->job, l->buffers, l->buffer_count) = buffer;
    return buffer;
}

tn_buffer *tn_add_buffer_like(tn_lowering *l, const tn_buffer *model, tn_format format)
{
    tn_buffer *buffer = tn_add_buffer(l, model->layout, format);
    buffer->layout = model->layout;
    return buffer;
}

void tn_interleave_slices(tn_layout *layout)
{
    int axes[TN_MAX_RANK];
    const int count = tn_strided_axes(layout, axes), row = layout->strides[axes[count - 2]];
    for (int i = 0; i < count - 1; i++)
        if (axes[i] > layout->lane_axis)
            layout->strides[axes[i]] *= tn_tiles_along(layout, layout->lane_axis);
    layout->strides[layout->lane_axis] = row;
}

tn_buffer *tn_store(tn_lowering *l, const tn_node *node, tn_buffer *buffer)
{
    tn_value *value = tn_value_of(l, node);
    buffer->next = value->buffers;
    value->buffers = buffer;
    value->breadth = 1;
    value->depth = 0;
    return buffer;
}

typedef struct packing {
    const double *values;
    void *texels;
} packing;

static void pack_float(void *context, size_t element, size_t place)
{
    const packing *p = context;
    ((float *)p->texels)[place] = (float)p->values[element];
}

static void pack_half(void *context, size_t element, size_t place)
{
    const packing *p = context;
    ((uint16_t *)p->texels)[place] = tn_half_from_float((float)p->values[element]);
}

static bool same_tiling(const tn_layout *a, const tn_layout *b)
{
    return a->lane_axis == b->lane_axis && a->pixel_axis == b->pixel_axis &&
           a->tile_pixels == b->tile_pixels && a->tile_slices == b->tile_slices;
}

tn_buffer *tn_store_constant(tn_lowering *l, const tn_node *node, tn_layout layout,
                             tn_format format)
{
    if (format == TN_RGBA16F && !tn_suits_half(node))
        format = TN_RGBA32F;
    for (tn_buffer *buffer = tn_value_of(l, node)->buffers; buffer; buffer = buffer->next)
        if (buffer->format == format && same_tiling(&buffer->layout, &layout))
            return buffer;
    tn_buffer *buffer = tn_add_buffer(l, layout, format);
    buffer->layout.height = tn_texture_height(&l->target, buffer->layout.height);
    const size_t texels =
        (size_t)buffer->layout.width * buffer->layout.height * tn_layout_layers(&layout);
    packing p = {node->values, tn_keep(l, NULL, texels, tn_texel_bytes(format))};
    tn_layout_walk(&buffer->layout, format == TN_RGBA16F ? pack_half : pack_float, &p);
    buffer->data = p.texels;
    return tn_store(l, node, buffer);
}

tn_format tn_format_for(const tn_lowering *l, const tn_node *node)
{
    return tn_value_of(l, node)->halved ? TN_RGBA16F : TN_RGBA32F;
}

tn_format tn_wide_target_format(const tn_lowering *l)
{
    return l->target.half_floats_only ? TN_RGBA32UI : TN_RGBA32F;
}

tn_format tn_port_format(const tn_lowering *l, const tn_node *node)
{
    return l->target.half_floats_only ? tn_format_for(l, node) : TN_RGBA32F;
}

tn_node *tn_add_stand_in(tn_lowering *l, tn_op op, tn_shape shape)
{
    tn_node *node = TN_NEW(l->job, tn_node, 1);
    *node = (tn_node){.op = op, .id = l->value_count, .shape = shape, .origin = TN_NO_ORIGIN};
    *TN_APPEND(l->job, l->values, l->value_count) = TN_NEW(l->job, tn_value, 1);
    return node;
}

const tn_node *tn_add_temporary(tn_lowering *l, tn_buffer *buffer)
{
    const tn_node *node = tn_add_stand_in(l, TN_OP_INPUT, buffer->layout.shape);
    tn_store(l, node, buffer);
    return node;
}
