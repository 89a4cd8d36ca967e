/* Resizing, and sampling at computed places. */
#include "import/layers/grid_sample.h"
#include "import/layers/resize.h"
#include "import/onnx/table.h"
#include "plan/element.h"

#include <math.h>

static tn_resize_filter read_filter(tn_onnx_call *call, tn_resize_filter otherwise)
{
    static const char *const NAMES[] = {"nearest", "linear", "cubic", "bilinear", "bicubic"};
    if (!tn_onnx_find(call, "mode", TN_ONNX_STRING))
        return otherwise;
    const int choice = TN_ONNX_CHOOSE(call, "mode", NAMES);
    return choice > TN_RESIZE_CUBIC ? choice - 2 : choice;
}

static tn_resizing unchanged(const tn_node *x, tn_resize_filter filter)
{
    tn_resizing resizing = {.filter = filter};
    for (int axis = 0; axis < x->shape.rank; axis++)
        resizing.axes[axis] = (tn_resize_axis){.size = x->shape.dims[axis], .region_end = 1};
    return resizing;
}

/* The product is rounded to float32, as other runtimes do: 10 * 0.7f is 7. */
static void apply_scale(tn_job *job, tn_resize_axis *axis, double scale)
{
    if (!(scale > 0 && scale <= TN_MAX_ELEMENTS))
        tn_fail(job, TN_ERROR_INVALID, "a scale is %g, expected a positive number", scale);
    axis->scale = scale;
    axis->size = tn_onnx_saturate(floorf((float)(axis->size * scale)));
}

static tn_node *apply(tn_onnx_call *call, tn_node *x, const tn_resizing *resizing)
{
    if (resizing->filter != TN_RESIZE_NEAREST && !tn_type_is_float(x->type))
        tn_fail(call->job, TN_ERROR_UNSUPPORTED, "only the mode 'nearest' is supported for %s",
                tn_type_name(x->type));
    return tn_resize(call->graph, x, resizing);
}

static tn_onnx_list upsampling_scales(tn_onnx_call *call)
{
    if (call->opset >= 9)
        return tn_onnx_known_input(call, 1, "scales");
    if (call->opset >= 7)
        return tn_onnx_floats(call, "scales");
    const double scales[] = {1, 1, tn_onnx_float(call, "height_scale", 0),
                             tn_onnx_float(call, "width_scale", 0)};
    return (tn_onnx_list){"scales", true, TN_COUNT_OF(scales),
                          tn_copy(call->job, scales, 1, sizeof scales)};
}

/* Also Resize in opset 10. */
static tn_node *upsample(tn_onnx_call *call)
{
    tn_node *x = tn_onnx_input(call, 0);
    tn_resizing resizing = unchanged(x, read_filter(call, TN_RESIZE_NEAREST));
    resizing.mapping = TN_MAP_ASYMMETRIC;
    resizing.rounding = TN_ROUND_UP_IF_SHRINKING;
    resizing.cubic_coefficient = -0.75;
    const tn_onnx_list scales = tn_onnx_require(call, upsampling_scales(call));
    tn_onnx_sized(call, scales, x->shape.rank);
    for (int axis = 0; axis < scales.count; axis++)
        apply_scale(call->job, &resizing.axes[axis], scales.values[axis]);
    return apply(call, x, &resizing);
}

static void read_method(tn_onnx_call *call, tn_resizing *resizing)
{
    static const char *const MAPPINGS[] = {
        [TN_MAP_HALF_PIXEL] = "half_pixel",
        [TN_MAP_HALF_PIXEL_SYMMETRIC] = "half_pixel_symmetric",
        [TN_MAP_PYTORCH_HALF_PIXEL] = "pytorch_half_pixel",
        [TN_MAP_ALIGN_CORNERS] = "align_corners",
        [TN_MAP_ASYMMETRIC] = "asymmetric",
        [TN_MAP_TF_HALF_PIXEL] = "tf_half_pixel_for_nn",
        [TN_MAP_CROP] = "tf_crop_and_resize",
    };
    static const char *const ROUNDINGS[] = {
        [TN_ROUND_HALF_DOWN] = "round_prefer_floor",
        [TN_ROUND_HALF_UP] = "round_prefer_ceil",
        [TN_ROUND_DOWN] = "floor",
        [TN_ROUND_UP] = "ceil",
    };
    resizing->mapping = TN_ONNX_CHOOSE(call, "coordinate_transformation_mode", MAPPINGS);
    resizing->rounding = TN_ONNX_CHOOSE(call, "nearest_mode", ROUNDINGS);
    resizing->cubic_coefficient = tn_onnx_float(call, "cubic_coeff_a", -0.75f);
    resizing->antialias = tn_onnx_int(call, "antialias", 0);
    resizing->exclude_outside = tn_onnx_int(call, "exclude_outside", 0);
    resizing->outside_value = tn_onnx_float(call, "extrapolation_value", 0);
}

/* The axes that Resize's lists speak of. */
typedef struct chosen_axes {
    int count;
    tn_resize_axis *axes[TN_MAX_RANK];
} chosen_axes;

static void read_region(tn_onnx_call *call, const chosen_axes *chosen)
{
    const tn_onnx_list region = tn_onnx_require(call, tn_onnx_known_input(call, 1, "roi"));
    tn_onnx_sized(call, region, 2 * chosen->count);
    for (int i = 0; i < chosen->count; i++) {
        chosen->axes[i]->region_start = region.values[i];
        chosen->axes[i]->region_end = region.values[chosen->count + i];
    }
}

static void apply_sizes(tn_onnx_call *call, const chosen_axes *chosen, tn_onnx_list sizes)
{
    static const char *const POLICIES[] = {"stretch", "not_larger", "not_smaller"};
    const int policy = TN_ONNX_CHOOSE(call, "keep_aspect_ratio_policy", POLICIES);
    double scale = NAN;
    for (int i = 0; i < chosen->count; i++)
        scale =
            (policy == 1 ? fmin : fmax)(scale, sizes.values[i] / tn_max(chosen->axes[i]->size, 1));
    for (int i = 0; i < chosen->count; i++) {
        tn_resize_axis *axis = chosen->axes[i];
        axis->size = tn_onnx_saturate(policy ? round(axis->size * scale) : sizes.values[i]);
        axis->scale = policy ? scale : 0;
    }
}

static void read_sizes(tn_onnx_call *call, const chosen_axes *chosen)
{
    const tn_onnx_list scales = tn_onnx_known_input(call, 2, "scales");
    const tn_onnx_list sizes = tn_onnx_known_input(call, 3, "sizes");
    if (!scales.count == !sizes.count)
        tn_fail(call->job, TN_ERROR_INVALID, "one of 'scales' and 'sizes' is needed, and not both");
    tn_onnx_sized(call, sizes.count ? sizes : scales, chosen->count);
    tn_onnx_ignore(call, "keep_aspect_ratio_policy"); /* it concerns only sizes */
    if (sizes.count)
        apply_sizes(call, chosen, sizes);
    for (int i = 0; i < scales.count; i++)
        apply_scale(call->job, chosen->axes[i], scales.values[i]);
}

static tn_node *resize(tn_onnx_call *call)
{
    if (call->opset < 11)
        return upsample(call);
    tn_node *x = tn_onnx_input(call, 0);
    tn_resizing resizing = unchanged(x, read_filter(call, TN_RESIZE_NEAREST));
    read_method(call, &resizing);
    int axes[TN_MAX_RANK];
    chosen_axes chosen = {
        .count = tn_onnx_axis_list(call, tn_onnx_ints(call, "axes"), x->shape.rank, axes)};
    for (int i = 0; i < chosen.count; i++)
        chosen.axes[i] = &resizing.axes[axes[i]];
    if (resizing.mapping == TN_MAP_CROP)
        read_region(call, &chosen);
    else
        tn_onnx_optional_input(call, 1);
    read_sizes(call, &chosen);
    return apply(call, x, &resizing);
}

static tn_node *grid_sample(tn_onnx_call *call)
{
    static const char *const BORDERS[] = {
        [TN_BORDER_ZERO] = "zeros", [TN_BORDER_EDGE] = "border", [TN_BORDER_MIRROR] = "reflection"};
    const tn_grid_sampling sampling = {
        .filter = read_filter(call, TN_RESIZE_LINEAR),
        .border = TN_ONNX_CHOOSE(call, "padding_mode", BORDERS),
        .align_corners = tn_onnx_int(call, "align_corners", 0),
    };
    tn_node *x = tn_onnx_float_input(call, 0);
    return tn_grid_sample(call->graph, x, tn_onnx_float_input(call, 1), &sampling);
}

static tn_node *affine_grid(tn_onnx_call *call)
{
    tn_node *matrices = tn_onnx_float_input(call, 0);
    const tn_shape size = tn_onnx_shape(call, tn_onnx_known_input(call, 1, "size"));
    return tn_affine_grid(call->graph, matrices, &size, tn_onnx_int(call, "align_corners", 0));
}

static const tn_onnx_operator OPERATORS[] = {
    {"AffineGrid", 20, affine_grid, 0, NULL},
    {"GridSample", 16, grid_sample, 0, "1 to 3 spatial axes"},
    {"Resize", 10, resize, 0, "integers only in the mode `nearest`"},
    {"Upsample", 1, upsample, 0, "integers only in the mode `nearest`"},
};

const tn_onnx_family tn_onnx_resampling = TN_ONNX_FAMILY("Resampling", OPERATORS);
