/* Finds how a plan changes with the size of its inputs. */
#ifndef TN_EMIT_PROBE_H
#define TN_EMIT_PROBE_H

#include "emit/emitter.h"
#include "emit/standalone/sizing.h"

/* Compiles for any size if some input's height and width are open and it has no example. If there
 * is no such input, `sizing` is zero. */
const tn_plan *tn_compile_for_any_size(tn_emitter *emitter, tn_sizing *sizing);

/* For tn_compile_desc.inputs: the given examples, and this size for the inputs that lack one. */
const tn_tensor *const *tn_examples_of_size(tn_emitter *emitter, int width, int height);

#endif
