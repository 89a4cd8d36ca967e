/* Writes the schedule's textures into the plan, and packs each constant into its texels. */
#include "assemble/assembly.h"
#include "plan/codes.h"
#include "plan/element.h"
#include "schedule/grid.h"
#include "schedule/winograd.h"

tn_stored_tensor tn_assemble_tensor(const tn_assembly *a, const tn_buffer *buffer, int tensor)
{
    const tn_tiling *tiling = &buffer->tiling;
    const tn_placement *p = &buffer->placement;
    tn_layout layout = {.shape.rank = tiling->shape.rank,
                        .flat = tiling->flat,
                        .paired = tiling->paired ? TN_PAIRED : TN_UNPAIRED,
                        .packed = tiling->packed,
                        .lowest = tiling->packing.lowest,
                        .scale = tiling->packing.scale,
                        .lane_axis = tiling->lane_axis,
                        .pixel_axis = tiling->pixel_axis,
                        .tile_pixels = tiling->tile_pixels,
                        .tile_slices = tiling->tile_slices};
    for (int axis = 0; axis < tiling->shape.rank; axis++) {
        layout.shape.dims[axis] =
            tn_bind_int(a, TN_FIELD_TENSOR_DIM, tensor, axis, tiling->shape.dims[axis]);
        layout.strides[axis] =
            tn_bind_int(a, TN_FIELD_TENSOR_STRIDE, tensor, axis, p->strides[axis]);
    }
    layout.row_bits = tn_bind_int(a, TN_FIELD_TENSOR_ROW_BITS, tensor, 0, p->row_bits);
    layout.width = tn_bind_int(a, TN_FIELD_TENSOR_WIDTH, tensor, 0, p->width);
    layout.height = tn_bind_int(a, TN_FIELD_TENSOR_HEIGHT, tensor, 0, p->height);
    return (tn_stored_tensor){buffer->texture, layout};
}

typedef struct packing {
    const tn_buffer *constant;
    void *texels;
} packing;

static void pack_float(void *context, size_t element, size_t place)
{
    const packing *p = context;
    ((float *)p->texels)[place] = (float)p->constant->values[element];
}

static void pack_mixed(void *context, size_t element, size_t place)
{
    const packing *p = context;
    ((float *)p->texels)[place] = (float)tn_mixed_weight(p->constant, (int)element);
}

static void pack_half(void *context, size_t element, size_t place)
{
    const packing *p = context;
    ((uint16_t *)p->texels)[place] = tn_half_from_float((float)p->constant->values[element]);
}

static void pack_word(void *context, size_t element, size_t place)
{
    const packing *p = context;
    ((uint32_t *)p->texels)[place] = (uint32_t)p->constant->values[element];
}

static const void *pack(const tn_assembly *a, const tn_buffer *constant, const tn_texture *texture)
{
    /* Nothing about a constant is open, so it needs no number. */
    const tn_layout layout = tn_assemble_tensor(a, constant, -1).layout;
    packing p = {constant, tn_keep(a, NULL, tn_texture_bytes(texture), 1)};
    static const tn_layout_visitor PACKERS[] = {
        [TN_RGBA32F] = pack_float, [TN_RGBA16F] = pack_half, [TN_RGBA32UI] = pack_word};
    tn_layout_walk(&layout, constant->is_mixed ? pack_mixed : PACKERS[texture->format], &p);
    return p.texels;
}

typedef struct coding {
    const tn_buffer *constant;
    const tn_texture *texture;
    const tn_codes *codes;
    tn_axis_view channels;
    int8_t *bytes;
    float *scales;
} coding;

static void code_byte(void *context, size_t element, size_t place)
{
    const coding *c = context;
    const tn_grid *grid = c->constant->grid;
    const size_t channel = tn_view_place(&c->channels, element);
    c->bytes[place] = tn_byte_on_grid(grid, channel, c->constant->values[element]);
    c->scales[tn_scale_index(c->texture, c->codes, place)] = (float)grid->scales[channel];
}

/* The tiles of all the axes that vary faster than the lane axis. */
static int span_of(const tn_buffer *constant)
{
    const tn_placement *p = &constant->placement;
    int span = 1;
    for (int i = p->axis_count - 1; i >= 0 && p->by_stride[i] != constant->tiling.lane_axis; i--)
        span *= (int)tn_dim_low(p->tiles[p->by_stride[i]]);
    return span;
}

static const tn_codes *code_bytes(const tn_assembly *a, const tn_buffer *constant,
                                  const tn_texture *texture)
{
    const size_t count = tn_texture_bytes(texture) / sizeof(float);
    tn_codes codes = {.span = span_of(constant), .offset = constant->grid->offset};
    coding c = {constant,
                texture,
                &codes,
                tn_view_along(&constant->tiling.shape, constant->tiling.lane_axis),
                tn_keep(a, NULL, count, sizeof(int8_t)),
                tn_keep(a, NULL, tn_scale_count(texture, &codes), sizeof(float))};
    memset(c.bytes, -codes.offset, count); /* unused lanes are zero */
    const tn_layout layout = tn_assemble_tensor(a, constant, -1).layout;
    tn_layout_walk(&layout, code_byte, &c);
    codes.data = c.bytes;
    codes.scales = c.scales;
    return tn_keep(a, &codes, 1, sizeof codes);
}

/* NULL if the constant needs all of its bits. */
static const tn_codes *code(const tn_assembly *a, const tn_buffer *constant,
                            const tn_texture *texture)
{
    const tn_operand operand = {.shape = constant->tiling.shape, .values = constant->values};
    if (constant->grid && span_of(constant) > 1) /* or each would have a scale of its own */
        return code_bytes(a, constant, texture);
    if (texture->format != TN_RGBA32F || constant->is_mixed)
        return NULL;
    if (!tn_holds_only_halves(&operand))
        return tn_code_blocks(a, texture);
    tn_texture halves = *texture;
    halves.format = TN_RGBA16F;
    return tn_keep(a, &(tn_codes){.data = pack(a, constant, &halves)}, 1, sizeof(tn_codes));
}

void tn_assemble_textures(const tn_assembly *a)
{
    tn_plan *plan = a->plan;
    plan->texture_count = a->schedule->texture_count;
    plan->textures = tn_keep(a, NULL, plan->texture_count, sizeof *plan->textures);
    plan->weight_layouts = tn_keep(a, NULL, plan->texture_count, sizeof *plan->weight_layouts);
    for (int i = 0; i < plan->texture_count; i++) {
        const tn_texture_size *size = &a->schedule->textures[i];
        tn_texture *texture = &plan->textures[i];
        texture->format = size->format;
        texture->width = tn_bind_int(a, TN_FIELD_TEXTURE_WIDTH, i, 0, size->width);
        texture->height = tn_bind_int(a, TN_FIELD_TEXTURE_HEIGHT, i, 0, size->height);
        texture->layers = size->layers;
        if (!size->constant)
            continue;
        plan->weight_layouts[i] = tn_assemble_tensor(a, size->constant, -1).layout;
        texture->data = pack(a, size->constant, texture);
        texture->codes = code(a, size->constant, texture);
    }
}
