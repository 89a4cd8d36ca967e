#include "viewer/effect.h"

#include "files/picture.h"

#include <math.h>
#include <stdlib.h>

static const double SMOOTHING = 0.2; /* the weight of a new time */

/* The input takes the shape that `texelnet run` would give it. */
tn_status effect_open(effect *self, tn_error *error)
{
    const tn_model_info *info = tn_model_get_info(self->model);
    if (info->input_count != 1 || info->output_count < 1)
        return FAIL(error, TN_ERROR_UNSUPPORTED, "the viewer needs a model with one input, not %d",
                    info->input_count);
    picture_source blank = {.picture = image_create(self->image->width, self->image->height, 1)};
    const tn_status status = picture_to_tensor(&blank, tn_model_input(self->model, 0),
                                               &(picture_format){0}, &self->input, error);
    free(blank.picture.samples);
    free(self->input.data);
    self->input.data = NULL;
    self->encoding.axes = blank.channels_last ? TN_AXES_HWC : TN_AXES_CHW;
    self->span = 1;
    return status == TN_OK ? effect_set_fusion(self, true, error) : status;
}

void effect_close(effect *self)
{
    tn_network_destroy(self->network);
    tn_plan_destroy(self->plan);
    free(self->pass_ms);
    self->network = NULL;
    self->plan = NULL;
    self->pass_ms = NULL;
}

tn_status effect_set_fusion(effect *self, bool fused, tn_error *error)
{
    effect_close(self);
    self->fused = fused;
    self->shown_pass = SHOW_OUTPUT;
    self->first_channel = 0;
    const tn_compile_desc options = {.target = tn_device_get_info(self->device)->target,
                                     .inputs = (const tn_tensor *[]){&self->input},
                                     .no_fuse = !fused};
    tn_status status = tn_compile(self->model, &options, &self->plan, error);
    if (status != TN_OK)
        return status;
    const int passes = tn_plan_get_info(self->plan)->pass_count;
    self->pass_ms = allocate(passes, sizeof *self->pass_ms);
    for (int i = 0; i < passes; i++)
        self->pass_ms[i] = NAN;
    status = tn_network_create(self->device, &(tn_network_desc){.plan = self->plan}, &self->network,
                               error);
    return status == TN_OK ? tn_network_set_timing(self->network, true, error) : status;
}

static int channel_count(const tn_shape *shape, tn_axes axes)
{
    return shape->rank < 3 ? 1 : shape->dims[shape->rank - (axes == TN_AXES_HWC ? 1 : 3)];
}

/* An output with the input's channels is taken to be encoded like it, and any other to be a mask.
 */
static tn_status draw_output(effect *self, tn_texture_output_desc *desc)
{
    const tn_axes axes = self->encoding.axes;
    const int count = channel_count(&tn_plan_output(self->plan, 0)->shape, axes);
    const bool like_input = count == channel_count(&self->input.shape, axes);
    desc->encoding = like_input ? self->encoding : (tn_encoding_desc){.axes = axes};
    desc->one_channel = !like_input && count != 3;
    desc->color = like_input && count == 1 ? self->image : NULL;
    return tn_network_draw_output(self->network, 0, desc, &self->refusal);
}

static tn_status draw_pass(effect *self, tn_texture_output_desc *desc)
{
    desc->encoding.mean[0] = 0.5f;
    desc->encoding.scale[0] = 2 * self->span;
    desc->filter = TN_FILTER_NEAREST;
    return tn_network_draw_pass(self->network, self->shown_pass, desc, &self->refusal);
}

static tn_status take_timings(effect *self, tn_error *error)
{
    const tn_timing *timing = NULL;
    tn_status status;
    while ((status = tn_network_take_timing(self->network, &timing, error)) == TN_OK && timing) {
        /* In the first run the driver is still compiling. */
        for (int i = 0; timing->run > 0 && i < tn_plan_get_info(self->plan)->pass_count; i++) {
            double *smoothed = &self->pass_ms[i];
            if (isnan(*smoothed))
                *smoothed = timing->pass_ms[i];
            else if (!isnan(timing->pass_ms[i]))
                *smoothed += SMOOTHING * (timing->pass_ms[i] - *smoothed);
        }
    }
    return status;
}

tn_status effect_draw(effect *self, tn_rect viewport, tn_error *error)
{
    const tn_texture_input_desc input = {
        .image = *self->image, .encoding = self->encoding, .filter = TN_FILTER_ANTIALIASED};
    tn_texture_output_desc output = {
        .viewport = viewport, .bottom_up = true, .channel = self->first_channel};
    const int total = tn_plan_get_info(self->plan)->pass_count;
    const int before = self->shown_pass == SHOW_OUTPUT ? total : self->shown_pass + 1;
    tn_status status = tn_network_write_texture(self->network, 0, &input, error);
    if (status == TN_OK)
        status = tn_network_run_passes(self->network, 0, before, error);
    if (status != TN_OK)
        return status;
    self->refusal.status =
        (self->shown_pass == SHOW_OUTPUT ? draw_output : draw_pass)(self, &output);
    if (self->refusal.status != TN_OK && self->refusal.status != TN_ERROR_USAGE) {
        *error = self->refusal;
        return error->status;
    }
    if (before < total)
        status = tn_network_run_passes(self->network, before, total - before, error);
    return status == TN_OK ? take_timings(self, error) : status;
}
