/* Affine quantization: real = (stored - zero_point) * scale.
 *
 * Operators work on real values. A quantized activation is one that has been put on its grid, the
 * real values that its type can store, and integers are only made where a model shows them. */
#ifndef TN_IMPORT_LAYERS_QUANTIZE_H
#define TN_IMPORT_LAYERS_QUANTIZE_H

#include "ir/build.h"

/* The scale and the zero point broadcast against the tensor. */
typedef struct tn_quantization {
    tn_node *scale, *zero_point;
    tn_type type;   /* of the stored values */
    bool ties_away; /* from zero, as in TFLite; or else to even, as in ONNX */
} tn_quantization;

/* Saturates and rounds. The steps are labelled QuantizeLinear, as is whatever is built next. */
tn_node *tn_put_on_grid(tn_graph *graph, tn_node *real, const tn_quantization *quantization);

/* `real` must be on the grid. */
tn_node *tn_encode(tn_graph *graph, tn_node *real, const tn_quantization *quantization);

/* The result is float32. */
tn_node *tn_decode(tn_graph *graph, tn_node *stored, const tn_quantization *quantization);

/* An integer bias counts in products of the input's and the weights' steps. */
tn_node *tn_decode_bias(tn_graph *graph, tn_node *bias, tn_node *input_scale,
                        tn_node *weight_scales);

#endif
