/* What onnxruntime's optimizers and its weight quantizer write in the place of several nodes. They
 * are spelled out again, and fused by the rewrites like any others. */
#include "import/layers/arrange.h"
#include "import/layers/gather.h"
#include "import/layers/numeric.h"
#include "import/onnx/operators/products.h"
#include "import/onnx/operators/windows.h"
#include "import/onnx/table.h"
#include "plan/element.h"

#include <string.h>

typedef struct activation {
    const char *name;
    tn_pointwise_op op;
    int parameter_count;
    float defaults[2];
} activation;

static const activation ACTIVATIONS[] = {
    {"Clip", TN_CLIP, 2, {-3.4e38f, 3.4e38f}},
    {"Elu", TN_ELU, 1, {1}},
    {"HardSigmoid", TN_HARD_SIGMOID, 2, {0.2f, 0.5f}},
    {"LeakyRelu", TN_LEAKY_RELU, 1, {0.01f}},
    {"Relu", TN_RELU, 0, {0}},
    {"Selu", TN_ELU, 1, {1.67326319f}},
    {"Sigmoid", TN_SIGMOID, 0, {0}},
    {"Softplus", TN_SOFTPLUS, 0, {0}},
    {"Softsign", TN_SOFTSIGN, 0, {0}},
    {"Tanh", TN_TANH, 0, {0}},
    {"ThresholdedRelu", TN_THRESHOLD, 1, {1}},
};

static const activation *find_activation(tn_job *job, const char *name)
{
    for (int i = 0; i < TN_COUNT_OF(ACTIVATIONS); i++)
        if (strcmp(ACTIVATIONS[i].name, name) == 0)
            return &ACTIVATIONS[i];
    tn_fail(job, TN_ERROR_UNSUPPORTED, "the activation '%s' is not supported", name);
}

/* FusedConv has its activation's parameters in a list, and FusedGemm by name. */
static tn_node *activate(tn_onnx_call *call, tn_node *x)
{
    static const char *const NAMES[] = {"activation_alpha", "activation_beta"};
    tn_graph *graph = call->graph;
    const char *name = tn_onnx_string(call, "activation", "");
    if (!*name)
        return x;
    const activation *chosen = find_activation(call->job, name);
    const tn_onnx_list listed = tn_onnx_floats(call, "activation_params");
    tn_node *parameters[2] = {0};
    for (int i = 0; i < tn_min(chosen->parameter_count, TN_COUNT_OF(NAMES)); i++)
        parameters[i] =
            tn_scalar(graph, i < listed.count ? listed.values[i]
                                              : tn_onnx_float(call, NAMES[i], chosen->defaults[i]));
    graph->origin.label = chosen->name;
    x = parameters[1]   ? tn_ternary(graph, chosen->op, x, parameters[0], parameters[1])
        : parameters[0] ? tn_binary(graph, chosen->op, x, parameters[0])
                        : tn_unary(graph, chosen->op, x);
    if (strcmp(name, "Selu") == 0)
        x = tn_with_scalar(graph, TN_MULTIPLY, x,
                           tn_onnx_float(call, "activation_gamma", 1.05070102f));
    return x;
}

static tn_node *plus_optional(tn_onnx_call *call, tn_node *x, int index)
{
    tn_node *term = tn_onnx_optional_input(call, index);
    return term ? tn_binary(call->graph, TN_ADD, x, term) : x;
}

static tn_node *fused_conv(tn_onnx_call *call)
{
    tn_node *x = tn_onnx_conv(call);
    call->graph->origin.label = "Add";
    return activate(call, plus_optional(call, x, 3));
}

static tn_node *fused_gemm(tn_onnx_call *call)
{
    return activate(call, tn_onnx_gemm(call));
}

static tn_node *factor(tn_onnx_call *call, int index, const char *transposed,
                       const char *rows_first)
{
    tn_node *x = tn_onnx_float_input(call, index);
    const int rank = x->shape.rank;
    if (tn_onnx_int(call, rows_first, 0) && rank > 2)
        x = tn_move_axis(call->graph, x, 0, rank - 2);
    if (tn_onnx_int(call, transposed, 0) && rank > 1)
        x = tn_move_axis(call->graph, x, rank - 1, rank - 2);
    return x;
}

static tn_node *fused_matmul(tn_onnx_call *call)
{
    tn_node *a = factor(call, 0, "transA", "transBatchA");
    tn_node *product = tn_matmul(call->graph, a, factor(call, 1, "transB", "transBatchB"));
    return tn_with_scalar(call->graph, TN_MULTIPLY, product, tn_onnx_float(call, "alpha", 1));
}

static tn_node *gelu(tn_onnx_call *call)
{
    return tn_unary(call->graph, call->variant,
                    plus_optional(call, tn_onnx_float_input(call, 0), 1));
}

static tn_node *quick_gelu(tn_onnx_call *call)
{
    tn_graph *graph = call->graph;
    tn_node *x = tn_onnx_float_input(call, 0);
    tn_node *gate = tn_with_scalar(graph, TN_MULTIPLY, x, tn_onnx_float(call, "alpha", 1.702f));
    return tn_binary(graph, TN_MULTIPLY, x, tn_unary(graph, TN_SIGMOID, gate));
}

/* Along the last axis, times input `scale`. A standard one is followed by an optional bias. */
static tn_node *normalize(tn_onnx_call *call, tn_node *x, tn_normalization kind, int scale)
{
    const unsigned last = 1u << tn_shape_axis(call->job, x->shape.rank, -1);
    x = tn_normalize(call->graph, x, kind, last, tn_onnx_float(call, "epsilon", 1e-12f));
    x = tn_binary(call->graph, TN_MULTIPLY, x, tn_onnx_float_input(call, scale));
    return kind == TN_NORMALIZE_STANDARD ? plus_optional(call, x, scale + 1) : x;
}

static tn_node *skip_layer_norm(tn_onnx_call *call)
{
    const int bias = call->variant == TN_NORMALIZE_STANDARD ? 4 : 3;
    tn_node *sum = plus_optional(call, tn_onnx_float_input(call, 0), bias);
    sum = tn_binary(call->graph, TN_ADD, sum, tn_onnx_float_input(call, 1));
    tn_onnx_set_output(call, 3, sum);
    return normalize(call, sum, call->variant, 2);
}

static tn_node *embedding(tn_onnx_call *call, int table, tn_node *ids)
{
    tn_node *rows = tn_onnx_float_input(call, table);
    return tn_gather(call->graph, rows, tn_shape_axis(call->job, rows->shape.rank, 0), ids);
}

static tn_node *embed_layer_norm(tn_onnx_call *call)
{
    enum {
        WORD_IDS,
        SEGMENT_IDS,
        WORDS,
        POSITIONS,
        SEGMENTS,
        SCALE,
        BIAS,
        MASK,
        POSITION_IDS
    };
    tn_graph *graph = call->graph;
    tn_node *ids = tn_onnx_index_input(call, WORD_IDS), *mask = tn_onnx_optional_input(call, MASK);
    if (ids->shape.rank != 2)
        tn_fail(call->job, TN_ERROR_INVALID, "the words are %s, expected a batch of sequences",
                tn_dims_string(call->job, &ids->shape));
    tn_node *positions = tn_onnx_optional_input(call, POSITION_IDS)
                             ? tn_onnx_index_input(call, POSITION_IDS)
                             : tn_counting(graph, ids->shape.dims[1]);
    tn_node *sum = embedding(call, WORDS, ids);
    sum = tn_binary(graph, TN_ADD, sum, embedding(call, POSITIONS, positions));
    if (tn_onnx_optional_input(call, SEGMENT_IDS))
        sum = tn_binary(graph, TN_ADD, sum,
                        embedding(call, SEGMENTS, tn_onnx_index_input(call, SEGMENT_IDS)));
    tn_onnx_ignore(call, "mask_index_type"); /* it says only whether output 1 is there */
    mask = mask ? tn_expand(graph, mask, ids->shape) : tn_filled(graph, TN_INT32, ids->shape, 0);
    tn_onnx_set_output(call, 1,
                       tn_squeeze(graph, tn_reduce(graph, mask, TN_REDUCE_SUM, 1u << 1), 1u << 1));
    tn_onnx_set_output(call, 2, sum);
    return normalize(call, sum, TN_NORMALIZE_STANDARD, SCALE);
}

/* Number `index` of those that are packed into bytes, from the lowest bits up. */
static int unpack(const double *bytes, size_t index, int bits)
{
    return (int)bytes[index * bits / 8] >> index * bits % 8 & ((1 << bits) - 1);
}

static const double *rows_of(tn_onnx_call *call, int index, const char *name, int rows, int length)
{
    const tn_onnx_list list = tn_onnx_require(call, tn_onnx_known_input(call, index, name));
    if (list.count != (int64_t)rows * length)
        tn_fail(call->job, TN_ERROR_INVALID, "'%s' has %d numbers, expected %d rows of %d", name,
                list.count, rows, length);
    return list.values;
}

/* Each column of the weights is stored as blocks, which have a scale and a zero point each. */
static tn_node *block_weights(tn_onnx_call *call)
{
    enum {
        PACKED = 1,
        SCALES,
        ZERO_POINTS
    };
    const int depth = tn_onnx_required_int(call, "K"), columns = tn_onnx_required_int(call, "N");
    const int bits = tn_onnx_int(call, "bits", 4), block = tn_onnx_required_int(call, "block_size");
    if (bits != 2 && bits != 4 && bits != 8)
        tn_fail(call->job, TN_ERROR_UNSUPPORTED, "weights of %d bits are not supported", bits);
    const tn_dims shape = TN_DIMS(call->job, depth, columns);
    if (block < 8 || block % 8 || tn_onnx_input(call, PACKED)->type != TN_UINT8)
        tn_fail(call->job, TN_ERROR_INVALID,
                "expected uint8 weights, in blocks of a multiple of 8");
    const int blocks = tn_divide_up(depth, block), column_bytes = blocks * (block / 8) * bits;
    const double *packed = rows_of(call, PACKED, "B", columns, column_bytes);
    const double *scales = rows_of(call, SCALES, "scales", columns, blocks);
    const tn_node *given = tn_onnx_optional_input(call, ZERO_POINTS);
    const bool points_packed = given && given->type == TN_UINT8;
    const int point_row = points_packed ? tn_divide_up(blocks, 8 / bits) : blocks;
    const double *points =
        given ? rows_of(call, ZERO_POINTS, "zero_points", columns, point_row) : NULL;

    double *weights = TN_NEW(call->job, double, (size_t)depth *columns);
    for (size_t n = 0; n < (size_t)columns; n++)
        for (size_t k = 0; k < (size_t)depth; k++) {
            const double zero = points_packed ? unpack(points + n * point_row, k / block, bits)
                                : points      ? points[n * point_row + k / block]
                                              : 1 << (bits - 1);
            weights[k * columns + n] = (unpack(packed + n * column_bytes, k, bits) - zero) *
                                       scales[n * blocks + k / block];
        }
    return tn_constant(call->graph, TN_FLOAT32, shape, weights);
}

static tn_node *matmul_n_bits(tn_onnx_call *call)
{
    tn_node *a = tn_onnx_float_input(call, 0);
    tn_onnx_ignore(call, "accuracy_level"); /* the least that is asked for; floats are the most */
    return plus_optional(call, tn_matmul(call->graph, a, block_weights(call)), 5);
}

#define NO_STATISTICS "not the outputs `mean` and `inv_std_var`"

static const tn_onnx_operator OPERATORS[] = {
    {"com.microsoft.BiasGelu", 1, gelu, TN_GELU, NULL},
    {"com.microsoft.EmbedLayerNormalization", 1, embed_layer_norm, 0, NULL},
    {"com.microsoft.FastGelu", 1, gelu, TN_GELU_TANH, NULL},
    {"com.microsoft.FusedConv", 1, fused_conv, 0, NULL},
    {"com.microsoft.FusedGemm", 1, fused_gemm, 0, "not ScaledTanh or ParametricSoftplus"},
    {"com.microsoft.FusedMatMul", 1, fused_matmul, 0, NULL},
    {"com.microsoft.Gelu", 1, gelu, TN_GELU, NULL},
    {"com.microsoft.MatMulNBits", 1, matmul_n_bits, 0,
     "2, 4 or 8 bits, which become floats in textures; no `g_idx`"},
    {"com.microsoft.QuickGelu", 1, quick_gelu, 0, NULL},
    {"com.microsoft.SkipLayerNormalization", 1, skip_layer_norm, TN_NORMALIZE_STANDARD,
     NO_STATISTICS},
    {"com.microsoft.SkipSimplifiedLayerNormalization", 1, skip_layer_norm, TN_NORMALIZE_RMS,
     NO_STATISTICS},
};

const tn_onnx_family tn_onnx_fused = TN_ONNX_FAMILY("Fused by onnxruntime", OPERATORS);
