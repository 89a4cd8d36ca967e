#include "emit/mpv/kernels.h"

#include "emit/mpv/crop.h"
#include "ir/evaluate.h"
#include "lower/shader.h"

static const char HERE[] = "vec2(0)";

/* One texel's part in a sum. */
typedef struct term {
    int texture, x, y;
    unsigned lanes;       /* those of the texel that have weights */
    double weights[4][4]; /* by its lane, then by the result's */
} term;

typedef struct kernel {
    const tn_mpv_file *file;
    const tn_node *node;
    const char *description;
    tn_tagging result;
    int first_texture;
    int scale;                        /* of a convolution */
    const tn_corner *corners;         /* of a convolution; else NULL */
    const tn_plane_source *source;    /* what a convolution sums or a gather takes; else NULL */
    const tn_plane_source **operands; /* for each input that the epilogue reads */
} kernel;

/* The four planes that one texture holds. */
typedef struct quartet {
    int first, count;
    double bias[4];
    term *terms;
    int term_count;
} quartet;

static void add_weight(tn_job *job, quartet *q, int lane, int plane, const int offset[2],
                       double weight)
{
    term *t = q->terms;
    int left = q->term_count;
    for (; left && (t->texture != plane / 4 || t->y != offset[0] || t->x != offset[1]); left--)
        t++;
    if (!left) {
        t = TN_APPEND(job, q->terms, q->term_count);
        *t = (term){.texture = plane / 4, .y = offset[0], .x = offset[1]};
    }
    t->lanes |= 1u << plane % 4;
    t->weights[plane % 4][lane] += weight;
}

/* Gives the tap's place within a pixel of the video, and in `offset` which pixel that is. */
static int locate_tap(const kernel *k, int output, int phase, int tap, int offset[2])
{
    const tn_window_axis *axes = k->node->conv.window.axes;
    const int taps[] = {tap / axes[1].size, tap % axes[1].size};
    const int phases[] = {phase / k->scale, phase % k->scale};
    int found = 0;
    for (int i = 0; i < 2; i++) {
        const int at =
            k->corners[output].at[i] + phases[i] + taps[i] * axes[i].dilation - axes[i].pad_before;
        offset[i] = (at < 0 ? at - (k->scale - 1) : at) / k->scale;
        found = found * k->scale + at - offset[i] * k->scale;
    }
    return found;
}

static void collect_terms(const kernel *k, quartet *q, int lane)
{
    tn_job *job = k->file->text->job;
    const tn_node *node = k->node, *weights = node->inputs[1];
    const int outputs = node->shape.dims[1], channels = node->inputs[0]->shape.dims[1];
    const int output = (q->first + lane) % outputs, phase = (q->first + lane) / outputs;
    const int depth = weights->shape.dims[1], taps = tn_shape_product(&weights->shape, 2, 4);
    const int first_channel = output / (outputs / node->conv.groups) * depth;
    q->bias[lane] = node->inputs[2]->values[output];
    for (int i = 0; i < depth * taps; i++) {
        int offset[2];
        const int tap_phase = locate_tap(k, output, phase, i % taps, offset);
        const tn_plane_source *source = &k->source[tap_phase * channels + first_channel + i / taps];
        const double weight = weights->values[output * depth * taps + i];
        if (source->plane != TN_NO_PLANE && weight != 0)
            add_weight(job, q, lane, source->plane, offset, weight);
        else if (source->number != 0 && weight != 0)
            tn_refuse_for_mpv(job, "it convolves a channel that is constant");
    }
}

static void write_term(tn_hook *hook, const term *t)
{
    static const char *const TYPES[] = {"vec4", "mat2x4", "mat3x4", "mat4"};
    tn_text weights = {.job = hook->job};
    char swizzle[6] = ".";
    int count = 0;
    for (int lane = 0; lane < 4; lane++) {
        if (!(t->lanes >> lane & 1))
            continue;
        tn_text_add(&weights, "%s%s", count ? ", " : "",
                    tn_hook_numbers(hook->job, t->weights[lane], 4));
        swizzle[++count] = "xyzw"[lane];
    }
    tn_text_add(&hook->body, "    value += %s(%s) * %s%s;\n", TYPES[count - 1],
                tn_text_string(&weights), tn_hook_padded_texel(hook, t->texture, t->x, t->y),
                count < 4 ? swizzle : "");
}

/* Writes the terms whose textures still fit, and leaves the others in the quartet. */
static void write_terms(tn_hook *hook, quartet *q)
{
    int left = 0;
    for (int i = 0; i < q->term_count; i++) {
        const char *texture = tn_texture_name(hook->file, q->terms[i].texture);
        if (hook->bind_count < TN_MPV_MAX_BINDS || tn_hook_has(hook, texture))
            write_term(hook, &q->terms[i]);
        else
            q->terms[left++] = q->terms[i];
    }
    q->term_count = left;
}

static const char *argument_string(tn_hook *hook, const kernel *k, const quartet *q,
                                   tn_argument argument)
{
    if (argument.from == TN_FROM_INPUT)
        return tn_hook_gather(hook, k->operands[argument.index] + q->first, q->count, HERE);
    return argument.from == TN_FROM_STEP ? tn_string(hook->job, "step%d", argument.index) : "value";
}

static void write_epilogue(tn_hook *hook, const kernel *k, const quartet *q)
{
    tn_shader operators = {.job = hook->job, .helpers = hook->helpers};
    const char *last = "value";
    for (int s = 0; s < k->node->step_count; s++) {
        const tn_step *step = &k->node->steps[s];
        last = tn_string(hook->job, "step%d", s);
        tn_text_add(&hook->body, "    vec4 %s = %s(", last,
                    tn_shader_operator(&operators, step->op));
        for (int i = 0; i < tn_pointwise_table[step->op].arity; i++)
            tn_text_add(&hook->body, "%s%s", i ? ", " : "",
                        argument_string(hook, k, q, step->arguments[i]));
        tn_text_add(&hook->body, ");\n");
    }
    hook->helpers = operators.helpers;
    tn_text_add(&hook->body, "    return %s;\n", last);
}

/* `partial` is the texture with the sum so far, or NULL. */
static tn_hook begin_pass(const kernel *k, const quartet *q, const char *partial)
{
    tn_hook hook = tn_hook_begin(k->file);
    if (partial) {
        tn_hook_bind(&hook, partial);
        tn_text_add(&hook.body, "    vec4 value = %s_texOff(%s);\n", partial, HERE);
    } else if (k->node->op == TN_OP_CONV) {
        tn_text_add(&hook.body, "    vec4 value = vec4(%s);\n",
                    tn_hook_numbers(hook.job, q->bias, 4));
    } else if (k->source) {
        tn_text_add(&hook.body, "    vec4 value = %s;\n",
                    tn_hook_gather(&hook, k->source + q->first, q->count, HERE));
    }
    return hook;
}

/* Whether one more pass can bind all that the rest of the sum and the epilogue read. */
static bool can_finish(const kernel *k, const quartet *q, const char *partial)
{
    tn_hook trial = begin_pass(k, q, partial);
    write_epilogue(&trial, k, q);
    for (int i = 0; i < q->term_count; i++)
        tn_hook_bind(&trial, tn_texture_name(k->file, q->terms[i].texture));
    return trial.bind_count <= TN_MPV_MAX_BINDS || !q->term_count;
}

static void write_quartet(const kernel *k, int index)
{
    tn_job *job = k->file->text->job;
    quartet q = {.first = index * 4, .count = tn_min(k->result.plane_count - index * 4, 4)};
    for (int lane = 0; lane < q.count && k->corners; lane++)
        collect_terms(k, &q, lane);
    const char *name = tn_texture_name(k->file, k->first_texture + index), *partial = NULL;
    const char *description =
        tn_string(job, "%s, planes %d to %d", k->description, q.first, q.first + q.count - 1);
    for (int part = 0, last = false; !last; part++) {
        last = can_finish(k, &q, partial);
        tn_hook hook = begin_pass(k, &q, partial);
        write_terms(&hook, &q);
        if (last)
            write_epilogue(&hook, k, &q);
        else
            tn_text_add(&hook.body, "    return value;\n");
        partial = last ? name : tn_string(job, "%s_part%d", name, part);
        tn_hook_end(&hook, description, tn_string(job, "//!SAVE %s\n//!COMPONENTS 4\n", partial));
    }
}

static void prepare_convolution(kernel *k, const tn_planes *planes, const double *x)
{
    const tn_node *node = k->node;
    const tn_shape *from = &node->inputs[0]->shape;
    if (node->inputs[1]->op != TN_OP_CONSTANT || node->inputs[2]->op != TN_OP_CONSTANT)
        tn_refuse_for_mpv(planes->job, "its weights are not constant");
    const tn_tagging picture = tn_tag_picture(planes, from, false);
    const tn_window_axis *axes = node->conv.window.axes;
    k->source = tn_match_planes(planes, &picture, from, x);
    k->scale = tn_picture_scale(planes, from, false);
    k->corners = tn_find_corners(planes->graph, node);
    if (axes[0].stride != 1 || axes[1].stride != 1 || !k->corners)
        tn_refuse_for_mpv(planes->job,
                          "a convolution must keep the size, by a stride of 1 and zero padding");
    tn_shape shape = *from;
    shape.dims[1] = node->shape.dims[1];
    k->result = tn_tag_picture(planes, &shape, false);
}

static void prepare_pointwise(kernel *k, const tn_planes *planes, const double *const *inputs)
{
    const tn_node *node = k->node;
    int guide = 0;
    while (guide < node->input_count - 1 &&
           !tn_has_tags(&node->inputs[guide]->shape, inputs[guide]))
        guide++;
    k->result = tn_tag_like(planes, &node->shape, &node->inputs[guide]->shape, inputs[guide]);
}

static bool is_gather(const tn_node *node)
{
    return node->op == TN_OP_SAMPLE && node->operand_count == 2 &&
           node->inputs[1]->op == TN_OP_CONSTANT;
}

const double *tn_write_mpv_kernel(const tn_mpv_file *file, tn_planes *planes, const tn_node *node,
                                  const char *description, const double *const *inputs)
{
    tn_job *job = planes->job;
    kernel k = {.file = file,
                .node = node,
                .description = description,
                .scale = 1,
                .first_texture = planes->texture_count,
                .operands = TN_NEW(job, const tn_plane_source *, node->input_count)};
    if (node->op == TN_OP_CONV) {
        prepare_convolution(&k, planes, inputs[0]);
    } else if (node->op == TN_OP_POINTWISE) {
        prepare_pointwise(&k, planes, inputs);
    } else if (is_gather(node)) {
        const double *gathered = tn_evaluate_kernel(job, node, inputs);
        if (!node->step_count)
            return gathered;
        k.result = tn_tag_like(planes, &node->shape, &node->shape, gathered);
        k.source = tn_match_planes(planes, &k.result, &node->shape, gathered);
    } else {
        tn_refuse_for_mpv(job, "only convolutions, pointwise operators, pixel shuffles and nearest "
                               "upscaling can");
    }
    for (int i = node->operand_count; i < node->input_count; i++)
        k.operands[i] = tn_match_planes(planes, &k.result, &node->inputs[i]->shape, inputs[i]);
    for (int i = 0; i * 4 < k.result.plane_count; i++)
        write_quartet(&k, i);
    const double *tags = tn_store_planes(planes, &k.result);
    return k.corners ? tn_uncrop(job, node, k.corners, tags) : tags;
}
