/* Brings an output into the flat layout, in which the caller reads it. */
#ifndef TN_SCHEDULE_OUTPUT_H
#define TN_SCHEDULE_OUTPUT_H

#include "schedule/scheduler.h"

/* Adds a pass for that, unless the pass that computes the output happens to write that layout. */
tn_buffer *tn_schedule_output(tn_scheduler *s, int output);

#endif
