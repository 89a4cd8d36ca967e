/* What keeps a window kernel's loop lean on a GPU, where every instruction that is no multiply-add
 * takes the place of one. A software renderer, which is bound by its fetches, gets none of it. */
#ifndef TN_SCHEDULE_LEAN_H
#define TN_SCHEDULE_LEAN_H

#include "schedule/scheduler.h"

/* Then nothing is done that lengthens the lives of values: no window is unrolled, no row is
 * skipped, and no weights are literals. VideoCore's compiler spills otherwise. */
bool tn_is_short_of_registers(const tn_scheduler *s);

/* Of 32 bits, that a fragment needs for a tile, roughly. */
int tn_window_registers(const tn_scheduler *s, const tn_sliding *w, int pixels, int slices);

/* The value for the kernel's `turn_slices` under a variant that has a tile. */
int tn_choose_turn_slices(const tn_scheduler *s, const tn_node *node, const tn_sliding *w,
                          const tn_variant *variant);

/* Leaves the read "source" guarded only where a fragment can really reach past a border. */
void tn_trim_window_guards(const tn_scheduler *s, const tn_stage *stage, tn_read *source);

/* For a stage that has its reads. */
tn_fences tn_choose_fences(const tn_scheduler *s, const tn_stage *stage);

/* Whether a stage that has its reads and its route may multiply in half floats. */
bool tn_may_multiply_halves(const tn_scheduler *s, const tn_stage *stage);

#endif
