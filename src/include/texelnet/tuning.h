/* A tuning says, for each convolution, matrix product and pool of one model, which variant of its
 * kernel was fastest on one device. It changes speed and the last bits of results, nothing else. */
#ifndef TEXELNET_TUNING_H
#define TEXELNET_TUNING_H

#include "texelnet/compiler.h"
#include "texelnet/renderer.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tn_tuning_info {
    const char *text;     /* the tuning file, to store and give to tn_tuning_load */
    const char *renderer; /* of the device that it was measured on */
    int layer_count;      /* layers of the same shape count once */
} tn_tuning_info;

typedef struct tn_tuning_progress {
    const char *trial; /* what was just tried on every layer that allows it */
    int trials_done, trial_count;
    int layers_improved; /* by this trial */
    int layers_rejected; /* that it made faster, but wrong */
    /* The sum of all passes in this trial's runs, before and after it took the improvements. */
    double before_ms, after_ms;
} tn_tuning_progress;

typedef struct tn_tune_desc {
    /* Its inputs must give the data of every input. A tuning in it is where the search starts. */
    const tn_compile_desc *compile;
    double seconds; /* no trial starts after so long; 120 */
    void (*progress)(void *user, const tn_tuning_progress *progress);
    void *user;
    uint64_t reserved[8];
} tn_tune_desc;

/* Times the variants in the whole network, and takes one only if its result agrees with the CPU's.
 * It waits for the GPU throughout. */
TN_API tn_status tn_tune(tn_device *device, const tn_model *model, const tn_tune_desc *desc,
                         tn_tuning **tuning, tn_error *error);

TN_API tn_status tn_tuning_load(const void *text, size_t size, tn_tuning **tuning, tn_error *error);
TN_API void tn_tuning_destroy(tn_tuning *tuning);
TN_API const tn_tuning_info *tn_tuning_get_info(const tn_tuning *tuning);

/* Whether it was made for this model file. Any other tuning is safe to use, but may be slow. */
TN_API bool tn_tuning_is_for(const tn_tuning *tuning, const tn_model *model);

#ifdef __cplusplus
}
#endif

#endif
