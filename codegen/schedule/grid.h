/* Finds out from their values whether weights were quantized, or were half floats. Rewrites fold
 * and move constants freely, so the values are all that is sure to be left of how a file held them.
 */
#ifndef TN_SCHEDULE_GRID_H
#define TN_SCHEDULE_GRID_H

#include "schedule/schedule.h"

/* The elements of a constant, as rows along one of its axes. */
typedef struct tn_axis_view {
    size_t outer, length, inner;
} tn_axis_view;

tn_axis_view tn_view_along(const tn_dims *shape, int axis);

static inline size_t tn_view_count(const tn_axis_view *view)
{
    return view->outer * view->length * view->inner;
}

/* The place along the axis of a row-major element. */
static inline size_t tn_view_place(const tn_axis_view *view, size_t element)
{
    return element / view->inner % view->length;
}

/* The largest magnitude at one place along the axis. */
double tn_view_peak(const tn_axis_view *view, const double *values, size_t place);

/* Of which every value at that place is a multiple, by at most `most_steps`; or 0. */
float tn_find_scale(const tn_axis_view *view, const double *values, size_t place, int most_steps);

/* NULL unless a grid with a scale for each place along `axis` gives all the constant's floats. */
const tn_grid *tn_find_grid(tn_job *job, const tn_operand *constant, int axis);

int8_t tn_byte_on_grid(const tn_grid *grid, size_t channel, double value);

bool tn_holds_only_halves(const tn_operand *constant);

#endif
