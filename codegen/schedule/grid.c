#include "schedule/grid.h"

#include "plan/element.h"

#include <float.h>
#include <math.h>

tn_axis_view tn_view_along(const tn_dims *shape, int axis)
{
    return (tn_axis_view){(size_t)tn_dim_low(tn_dims_product(shape, 0, axis)),
                          (size_t)tn_dim_low(shape->dims[axis]),
                          (size_t)tn_dim_low(tn_dims_product(shape, axis + 1, shape->rank))};
}

double tn_view_peak(const tn_axis_view *view, const double *values, size_t place)
{
    double peak = 0;
    for (size_t row = 0; row < view->outer; row++)
        for (size_t i = 0; i < view->inner; i++)
            peak = fmax(peak, fabs(values[(row * view->length + place) * view->inner + i]));
    return peak;
}

static bool has_scale(const tn_axis_view *view, const double *values, size_t place, float scale)
{
    for (size_t row = 0; row < view->outer; row++)
        for (size_t i = 0; i < view->inner; i++) {
            const double value = values[(row * view->length + place) * view->inner + i];
            if ((float)(round(value / scale) * scale) != (float)value)
                return false;
        }
    return true;
}

/* The peak is a whole number of steps, so each number is tried. A value that was rounded to a float
 * may point to a neighbour of the true scale. */
float tn_find_scale(const tn_axis_view *view, const double *values, size_t place, int most_steps)
{
    const double peak = tn_view_peak(view, values, place);
    for (int steps = 1; steps <= most_steps; steps++) {
        const float guess = peak > 0 ? (float)(peak / steps) : 1;
        const float scales[] = {guess, nextafterf(guess, 0), nextafterf(guess, FLT_MAX)};
        for (int i = 0; i < TN_COUNT_OF(scales); i++)
            if (isnormal(scales[i]) && has_scale(view, values, place, scales[i]))
                return scales[i];
    }
    return 0;
}

const tn_grid *tn_find_grid(tn_job *job, const tn_operand *constant, int axis)
{
    const tn_axis_view view = tn_view_along(&constant->shape, axis);
    double *scales = TN_NEW(job, double, view.length);
    for (size_t place = 0; place < view.length; place++) {
        scales[place] = tn_find_scale(&view, constant->values, place, UINT8_MAX);
        if (scales[place] == 0)
            return NULL;
    }
    /* Zero is among them, for the lanes that hold nothing. */
    int least = 0, most = 0;
    for (size_t i = 0; i < tn_view_count(&view); i++) {
        const int steps = (int)round(constant->values[i] / scales[tn_view_place(&view, i)]);
        least = tn_min(least, steps);
        most = tn_max(most, steps);
    }
    if (most - least > UINT8_MAX)
        return NULL;
    const tn_grid grid = {scales, tn_min(least - INT8_MIN, 0) + tn_max(most - INT8_MAX, 0)};
    return tn_copy(job, &grid, 1, sizeof grid);
}

int8_t tn_byte_on_grid(const tn_grid *grid, size_t channel, double value)
{
    return (int8_t)(round(value / grid->scales[channel]) - grid->offset);
}

bool tn_holds_only_halves(const tn_operand *constant)
{
    const size_t count = (size_t)tn_dim_low(tn_dims_count(&constant->shape));
    for (size_t i = 0; i < count; i++) {
        const float value = (float)constant->values[i];
        if (!isfinite(value) || tn_half_to_float(tn_half_from_float(value)) != value)
            return false;
    }
    return true;
}
