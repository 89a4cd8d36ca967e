/* Fits a workload to the device and to a memory budget, in tiles if it must. */
#ifndef HARNESS_COMMAND_FITTING_H
#define HARNESS_COMMAND_FITTING_H

#include "command/instance.h"

/* Sets either the instance's plan or its tiles. With a `memory_mib` of 0, tiles keep a large
 * picture to a modest budget, and a model that cannot be cut takes what it needs. */
tn_status compile_to_fit(instance *loaded, const compile_options *options, const tn_device *device,
                         int memory_mib, tn_error *error);

/* Runs every tile of a loaded instance, and shows the progress on standard error. */
tn_status infer_in_tiles(instance *loaded, tn_error *error);

#endif
