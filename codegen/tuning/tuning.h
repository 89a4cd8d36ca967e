#ifndef TN_TUNING_TUNING_H
#define TN_TUNING_TUNING_H

#include "plan/arena.h"
#include "texelnet/tuning.h"

/* The key that stands for every layer that a tuning does not list. */
#define TN_EVERY_LAYER "*"

/* The one width of a tile that is no power of two. Halving the usual 224 pixels leaves rows of 28,
 * 14 and 7, on which tiles of 8 waste an eighth of their work. */
#define TN_ODD_TILE_PIXELS 7

typedef enum tn_weight_source {
    TN_WEIGHTS_TEXTURE,
    TN_WEIGHTS_BLOCK,
    TN_WEIGHTS_LITERAL,
} tn_weight_source;

/* One way to compute a layer. The scheduler ignores what the layer or the target does not allow. */
typedef struct tn_variant {
    int pixels, slices; /* the tile; 0 leaves it to the cost model */
    tn_weight_source weights;
    bool winograd;
    bool sampled;     /* textureLod instead of texelFetch */
    bool interleaved; /* all channels of a row before the next row, not channel by channel */
    bool unfused;     /* a split sum gives up its activation, so that it may blend */
    bool quads;       /* where the tile takes a pair, two of those share their weights */
} tn_variant;

typedef struct tn_layer {
    /* Its operator, shapes and window, without spaces. Tuning files hold these, so their spelling
     * must not change. */
    const char *key;
    tn_variant variant;
} tn_layer;

struct tn_tuning {
    tn_arena arena; /* holds everything, this struct too */
    tn_tuning_info info;
    uint32_t model_hash;
    tn_layer *layers;
};

bool tn_same_variant(const tn_variant *a, const tn_variant *b);

/* NULL if there is no tuning, or it lacks the layer. */
tn_layer *tn_tuning_find(const tn_tuning *tuning, const char *key);

/* Makes a tuning with its text, and copies of the layers. */
tn_status tn_tuning_create(const tn_model *model, const char *renderer, const tn_layer *layers,
                           int count, tn_tuning **tuning, tn_error *error);

#endif
