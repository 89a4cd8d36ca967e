/* The operators of transformers. Inside, tensors are [batch, heads, sequence, features]. */
#include "import/layers/arrange.h"
#include "import/layers/numeric.h"
#include "import/onnx/table.h"
#include "support/text.h"

#include <math.h>

enum {
    BATCH,
    HEADS,
    SEQUENCE,
    FEATURES,
    RANK
};

/* An input of rank 3 has its heads side by side, and `attribute` says how many. */
static tn_node *split_heads(tn_onnx_call *call, int index, const char *attribute)
{
    tn_node *x = tn_onnx_float_input(call, index);
    const int heads = tn_onnx_int(call, attribute, 0), *dims = x->shape.dims;
    if (x->shape.rank == RANK)
        return x;
    if (x->shape.rank != RANK - 1 || heads < 1 || dims[2] % heads)
        tn_fail(call->job, TN_ERROR_INVALID, "input %d is %s, which does not fit %s = %d", index,
                tn_shape_string(call->job, &x->shape), attribute, heads);
    x = tn_reshape(call->graph, x, TN_SHAPE(call->job, dims[0], dims[1], heads, dims[2] / heads));
    return tn_move_axis(call->graph, x, SEQUENCE, HEADS);
}

/* Back to the rank of the first input. */
static tn_node *join_heads(tn_onnx_call *call, tn_node *x)
{
    if (tn_onnx_input(call, 0)->shape.rank == RANK)
        return x;
    return tn_merge_axes(call->graph, tn_move_axis(call->graph, x, HEADS, SEQUENCE), 2, RANK);
}

/* The keys (1) or the values (2), after their past, and with a head for each of the queries'. */
static tn_node *memory(tn_onnx_call *call, int index, int query_heads)
{
    tn_node *x = split_heads(call, index, "kv_num_heads");
    tn_node *past = tn_onnx_optional_input(call, index + 3);
    if (past)
        x = tn_concat(call->graph, (tn_node *[]){past, x}, 2, SEQUENCE);
    tn_onnx_set_output(call, index, x);
    const int heads = x->shape.dims[HEADS];
    if (!heads || query_heads % heads)
        tn_fail(call->job, TN_ERROR_INVALID, "%d heads of queries cannot share %d", query_heads,
                heads);
    return tn_repeat(call->graph, x, HEADS, query_heads / heads);
}

static tn_node *keep_where(tn_graph *graph, tn_node *allowed, tn_node *scores)
{
    return tn_select(graph, allowed, scores, tn_scalar(graph, -INFINITY));
}

/* A mask that is too short hides the remaining keys. */
static tn_node *apply_mask(tn_graph *graph, tn_node *scores, tn_node *mask)
{
    int before[TN_MAX_RANK] = {0}, after[TN_MAX_RANK] = {0};
    const int last = tn_shape_axis(graph->job, mask->shape.rank, -1);
    after[last] = tn_max(scores->shape.dims[RANK - 1] - mask->shape.dims[last], 0);
    mask =
        tn_pad(graph, mask, before, after, TN_PAD_CONSTANT, mask->type == TN_BOOL ? 0 : -INFINITY);
    mask = tn_expand(graph, mask, scores->shape);
    return mask->type == TN_BOOL ? keep_where(graph, mask, scores)
                                 : tn_binary(graph, TN_ADD, scores, mask);
}

static tn_node *hide_keys(tn_onnx_call *call, tn_node *scores)
{
    tn_graph *graph = call->graph;
    tn_node *mask = tn_onnx_optional_input(call, 3), *past = tn_onnx_optional_input(call, 4);
    tn_node *lengths = tn_onnx_optional_input(call, 6);
    tn_node *key = tn_iota(graph, RANK, RANK - 1, scores->shape.dims[RANK - 1]);
    if (mask)
        scores = apply_mask(graph, scores, mask);
    if (tn_onnx_int(call, "is_causal", 0)) {
        tn_node *query = tn_iota(graph, RANK, SEQUENCE, scores->shape.dims[SEQUENCE]);
        query = tn_with_scalar(graph, TN_ADD, query, past ? past->shape.dims[SEQUENCE] : 0);
        scores = keep_where(graph, tn_compare(graph, TN_LESS_OR_EQUAL, key, query), scores);
    }
    if (!lengths)
        return scores;
    return keep_where(
        graph, tn_compare(graph, TN_LESS, key, tn_along_axis(graph, lengths, RANK, BATCH)), scores);
}

static tn_node *soft_cap(tn_graph *graph, tn_node *x, double cap)
{
    if (cap <= 0)
        return x;
    x = tn_unary(graph, TN_TANH, tn_with_scalar(graph, TN_MULTIPLY, x, 1 / cap));
    return tn_with_scalar(graph, TN_MULTIPLY, x, cap);
}

static tn_node *attention(tn_onnx_call *call)
{
    tn_graph *graph = call->graph;
    tn_node *queries = split_heads(call, 0, "q_num_heads");
    tn_node *keys = memory(call, 1, queries->shape.dims[HEADS]);
    tn_node *values = memory(call, 2, queries->shape.dims[HEADS]);
    const double scale =
        tn_onnx_float(call, "scale", 1 / sqrtf(tn_max(queries->shape.dims[FEATURES], 1)));
    tn_onnx_ignore(call, "softmax_precision"); /* it is always 32-bit */

    tn_node *stages[4];
    stages[0] = tn_matmul(graph, queries, tn_move_axis(graph, keys, FEATURES, SEQUENCE));
    stages[0] = tn_with_scalar(graph, TN_MULTIPLY, stages[0], scale);
    stages[1] = soft_cap(graph, stages[0], tn_onnx_float(call, "softcap", 0));
    stages[2] = hide_keys(call, stages[1]);
    stages[3] = tn_normalize(graph, stages[2], TN_NORMALIZE_SOFTMAX, 1u << (RANK - 1), 0);

    const int shown = tn_onnx_int(call, "qk_matmul_output_mode", 0);
    if (shown < 0 || shown >= TN_COUNT_OF(stages))
        tn_fail(call->job, TN_ERROR_UNSUPPORTED, "qk_matmul_output_mode %d is not supported",
                shown);
    tn_onnx_set_output(call, 3, stages[shown]);
    return join_heads(call, tn_matmul(graph, stages[3], values));
}

/* The cosines (1) or the sines (2), as [batch, 1, sequence, pairs]. */
static tn_node *angles(tn_onnx_call *call, int index)
{
    tn_node *table = tn_onnx_float_input(call, index);
    if (tn_onnx_optional_input(call, 3))
        table = tn_gather(call->graph, table, tn_shape_axis(call->job, table->shape.rank, 0),
                          tn_onnx_index_input(call, 3));
    return tn_unsqueeze(call->graph, table, 1u << HEADS);
}

static tn_node *rotary_embedding(tn_onnx_call *call)
{
    tn_graph *graph = call->graph;
    tn_node *x = split_heads(call, 0, "num_heads");
    const int size = x->shape.dims[FEATURES],
              rotated = tn_onnx_int(call, "rotary_embedding_dim", 0);
    const int pairs = (rotated ? rotated : size) / 2;
    const bool interleaved = tn_onnx_int(call, "interleaved", 0);
    tn_node *real = tn_slice(graph, x, FEATURES, 0, pairs, 1 + interleaved);
    tn_node *imaginary =
        tn_slice(graph, x, FEATURES, interleaved ? 1 : pairs, pairs, 1 + interleaved);
    tn_node *turns[] = {angles(call, 1), angles(call, 2)}, *parts[2];
    for (int i = 0; i < 2; i++) {
        tn_node *of_real = tn_binary(graph, TN_MULTIPLY, real, turns[i]);
        tn_node *of_imaginary = tn_binary(graph, TN_MULTIPLY, imaginary, turns[1 - i]);
        parts[i] = tn_binary(graph, i ? TN_ADD : TN_SUBTRACT, of_real, of_imaginary);
        parts[i] = tn_unsqueeze(graph, parts[i], 1u << (FEATURES + interleaved));
    }
    tn_node *paired = tn_concat(graph, parts, 2, FEATURES + interleaved);
    parts[0] = tn_merge_axes(graph, paired, FEATURES, FEATURES + 2);
    parts[1] = tn_slice(graph, x, FEATURES, 2 * pairs, size - 2 * pairs, 1);
    return join_heads(call, tn_concat(graph, parts, 2, FEATURES));
}

static const tn_onnx_operator OPERATORS[] = {
    {"Attention", 23, attention, 0, NULL},
    {"RotaryEmbedding", 23, rotary_embedding, 0, NULL},
};

const tn_onnx_family tn_onnx_attention = TN_ONNX_FAMILY("Attention", OPERATORS);
