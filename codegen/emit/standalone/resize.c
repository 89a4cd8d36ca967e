#include "emit/standalone/sizing.h"
#include "plan/error.h"

enum {
    GUARANTEED_TEXTURE_SIZE = 2048,
    NARROWEST_IMAGE = 64,
    MOST_ELEMENTS = 1 << 30,
};

static int bits_to_number(int count)
{
    int bits = 0;
    while (1 << bits < count)
        bits++;
    return bits;
}

/* Folds the tiles into rows. An image keeps its own rows if they fit. */
static void fold_tiles(tn_layout *layout, const tn_sized_tensor *tensor)
{
    int count = 1, row = 1;
    for (int i = 0; i < tensor->axis_count; i++) {
        row = tn_tiles_on(layout, tensor->axes[i]);
        count *= row;
    }
    if (layout->flat)
        count = (count + 3) / 4;
    const bool is_image = !layout->flat && row >= NARROWEST_IMAGE &&
                          row <= GUARANTEED_TEXTURE_SIZE && count / row <= GUARANTEED_TEXTURE_SIZE;
    layout->fold = is_image ? bits_to_number(row) : (bits_to_number(count) + 1) / 2;
    layout->width = is_image ? row : 1 << layout->fold;
    layout->height = (count - 1) / layout->width + 1;
    for (int i = tensor->axis_count - 1, stride = 1; i >= 0; i--) {
        const bool is_row = is_image && i == tensor->axis_count - 1;
        layout->strides[tensor->axes[i]] = stride;
        stride *= is_row ? 1 << layout->fold : tn_tiles_on(layout, tensor->axes[i]);
    }
}

static tn_status resize_tensors(tn_plan *plan, const tn_sizing *sizing, int width, int height,
                                tn_error *error)
{
    for (int i = 0; i < plan->info.input_count + plan->info.pass_count; i++) {
        tn_layout *layout = &tn_numbered_tensor(plan, i)->layout;
        double count = 1;
        for (int axis = 0; axis < layout->shape.rank; axis++) {
            const int64_t length =
                tn_measure(sizing->tensors[i].shape[axis], sizing->step, width, height);
            count *= (double)length;
            if (length < 1 || count > MOST_ELEMENTS)
                return tn_error_set(error, TN_ERROR_UNSUPPORTED, "%dx%d is too %s for the model",
                                    width, height, length < 1 ? "small" : "large");
            layout->shape.dims[axis] = (int)length;
        }
        fold_tiles(layout, &sizing->tensors[i]);
    }
    return TN_OK;
}

static void grow_texture(tn_texture *texture, const tn_layout *layout)
{
    texture->width = layout->width > texture->width ? layout->width : texture->width;
    texture->height = layout->height > texture->height ? layout->height : texture->height;
}

static void resize_textures(tn_plan *plan)
{
    for (int i = 0; i < plan->texture_count; i++)
        if (!plan->textures[i].data)
            plan->textures[i].width = plan->textures[i].height = 1;
    for (int i = 0; i < plan->info.input_count; i++) {
        tn_port *input = &plan->inputs[i];
        input->info.shape = input->tensor.layout.shape;
        if (input->tensor.texture >= 0)
            grow_texture(&plan->textures[input->tensor.texture], &input->tensor.layout);
    }
    for (int i = 0; i < plan->info.pass_count; i++) {
        tn_pass *pass = &plan->passes[i];
        const tn_layout *layout = &pass->result.layout;
        pass->info.shape = layout->shape;
        pass->info.macs = pass->info.bytes_read = pass->info.bytes_written = 0;
        for (int k = 0; k < pass->info.draw_count; k++) {
            tn_draw *draw = &plan->draws[pass->first_draw + k];
            draw->width = layout->width;
            draw->height = layout->height;
            grow_texture(&plan->textures[draw->target], layout);
        }
    }
}

static void set_component(tn_plan *plan, tn_uniform_place place, int64_t value)
{
    tn_uniform_value *values = (tn_uniform_value *)plan->draws[place.draw].values;
    values[place.uniform].i[place.component] = (int32_t)value;
}

tn_status tn_plan_resize(tn_plan *plan, const tn_sizing *sizing, int width, int height,
                         tn_error *error)
{
    if (width < 1 || height < 1 || width > TN_LARGEST_SIDE || height > TN_LARGEST_SIDE ||
        width % sizing->step || height % sizing->step)
        return tn_error_set(error, TN_ERROR_UNSUPPORTED,
                            "the size is %dx%d, and must be multiples of %d up to %d", width,
                            height, sizing->step, TN_LARGEST_SIDE);
    const tn_status status = resize_tensors(plan, sizing, width, height, error);
    if (status != TN_OK)
        return status;
    resize_textures(plan);
    for (int i = 0; i < plan->info.output_count; i++) {
        plan->outputs[i].tensor = *tn_numbered_tensor(plan, sizing->outputs[i]);
        plan->outputs[i].info.shape = plan->outputs[i].tensor.layout.shape;
    }
    for (int i = 0; i < sizing->geometry_count; i++) {
        const tn_geometry *geometry = &sizing->geometry[i];
        set_component(plan, geometry->place,
                      tn_quantity(&tn_numbered_tensor(plan, geometry->tensor)->layout,
                                  &sizing->tensors[geometry->tensor], geometry->quantity));
    }
    for (int i = 0; i < sizing->bound_count; i++)
        set_component(plan, sizing->bounds[i].place,
                      tn_measure(sizing->bounds[i].extent, sizing->step, width, height));
    tn_plan_summarize(plan);
    return TN_OK;
}
