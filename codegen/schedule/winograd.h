/* Winograd's F(4, 3) along y: four rows of a convolution whose window is three high come from six
 * products of rows instead of twelve. Along x the window still slides, since a tile of pixels
 * already shares those fetches, and transforming both ways costs more than it saves.
 *
 * The pass has three stages. Each *band* of six input rows is mixed into six *planes*, each plane
 * is convolved with weights of its own, and the planes are mixed back into rows, before the
 * epilogue. That last stage also holds the direct sum, for results that an infinity or NaN has
 * reached. */
#ifndef TN_SCHEDULE_WINOGRAD_H
#define TN_SCHEDULE_WINOGRAD_H

#include "schedule/sum.h"

/* Each plane's weights as shares of the window's three rows. */
extern const double tn_winograd_weight_mix[6][3];

/* One element of a buffer that `is_mixed`. Holding them all would double what compiling takes. */
double tn_mixed_weight(const tn_buffer *planes, int element);

bool tn_winograd_allowed(const tn_scheduler *s, const tn_sliding *w);

/* The middle stage, with the shapes of its operands but as yet nothing in them. */
tn_sliding tn_winograd_product(tn_job *job, const tn_sliding *w);

/* Of the first and last stages, in fetches. */
double tn_winograd_overhead(const tn_sliding *w, const tn_sliding *product);

/* The variant's tile is that of the product. */
tn_sum_report tn_add_winograd_stages(tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                                     const tn_variant *variant);

#endif
