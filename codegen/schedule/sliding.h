/* Describes a convolution, a matrix product or a pool as the one kernel that slides a window, and
 * answers questions about its runs. schedule.h says what a run is. */
#ifndef TN_SCHEDULE_SLIDING_H
#define TN_SCHEDULE_SLIDING_H

#include "schedule/scheduler.h"

bool tn_slides(const tn_node *node);
tn_sliding tn_describe_sliding(const tn_node *node);

/* Works out the runs from the window and the depth, with at most so many taps in each. */
void tn_share_into_runs(tn_sliding *w, int most_taps);

/* For a stage that sums floats run by run, whatever the layer's own could have packed. */
void tn_forget_packing(tn_sliding *w);

/* The axis of the result that is x, y or z. */
int tn_sliding_axis(const tn_sliding *w, int i);
int tn_weight_output_axis(const tn_sliding *w);
int tn_weight_input_axis(const tn_sliding *w);

int tn_runs_per_slice(const tn_sliding *w);
tn_dim tn_run_count(const tn_sliding *w);
/* The place of a run along x, y, z and the input's slices, from its number. */
void tn_locate_run(const tn_sliding *w, int run, int *at);

/* The GLSL variable that counts runs along x, y or z. */
const char *tn_run_variable(int i);

tn_dim tn_products(const tn_sliding *w); /* in each element of the result; 0 for a pool */

/* A row holds either every input from the first that a run needs to the last, or, if that is more,
 * one for each pixel and tap. */
int tn_contiguous_length(const tn_sliding *w, int pixels);
int tn_row_length(const tn_sliding *w, int pixels);

/* How many lanes of an input texel a run multiplies. */
int tn_input_lanes(const tn_sliding *w);

/* At either end of the window's axis i, for some size. */
bool tn_may_be_padded(const tn_sliding *w, int i);

/* Whether the depth's last slice may have lanes that a run multiplies but that hold nothing. */
bool tn_has_ragged_depth(const tn_sliding *w);

/* The result's tiling under a variant that has a tile. */
tn_tiling tn_sliding_tiling(const tn_sliding *w, const tn_variant *variant);

/* ---- Weights that are one constant matrix, in the order of the runs ---- */

bool tn_has_one_constant_matrix(const tn_sliding *w);

/* Of one run, padded to whole tiles of so many slices. */
int tn_weight_texels_per_run(const tn_sliding *w, int slices);

/* In the order run, tile, tap, lane, slice. */
const float *tn_weights_by_run(tn_job *job, const tn_sliding *w, int slices);

#endif
