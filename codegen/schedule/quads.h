/* Whether two pairs of fragments share their fetches of weights; see shaders/sum_quad.glsl. */
#ifndef TN_SCHEDULE_QUADS_H
#define TN_SCHEDULE_QUADS_H

#include "schedule/scheduler.h"

bool tn_quads_allowed(const tn_sliding *w, const tn_variant *variant);

/* By the cost model, for a layer whose variant allows them. */
bool tn_quads_pay(tn_scheduler *s, const tn_node *node, const tn_variant *variant);

#endif
