/* Two profiles whose runs took turns, layer by layer. */
#ifndef HARNESS_REPORT_COMPARISON_H
#define HARNESS_REPORT_COMPARISON_H

#include "report/profile.h"

typedef enum comparison_kind {
    COMPARE_NOTHING,
    COMPARE_FUSION,
    COMPARE_BLEND,
    COMPARE_MODELS,
} comparison_kind;

/* What one profile does for a layer. Without steps, `operators` is NULL and `ms` NaN. */
typedef struct layer_side {
    char *operators;
    int passes, draws;
    bool blend;
    double ms;
} layer_side;

/* The steps of both profiles that do the same work. */
typedef struct layer {
    const char *name;
    layer_side sides[2];
    /* Of the second profile's passes that compute only what the first has fused; NaN if none. */
    double activation_ms;
    double difference_ms; /* the second's time less the first's */
    double noise_ms;      /* the most that chance would make of that, 99 times in 100 */
} layer;

typedef struct comparison {
    comparison_kind kind;
    int layer_count;
    layer *layers;
    layer total; /* of whole runs, without timers */
} comparison;

comparison comparison_create(comparison_kind kind, const profile profiles[2]);
void comparison_destroy(comparison *compared);

bool layer_exceeds_noise(const layer *compared);

#endif
