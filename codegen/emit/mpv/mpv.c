/* A user shader for mpv. Its passes have one 2D output each and no uniforms, which no plan fits, so
 * this starts from the rewritten graph and writes the weights into the source. */
#include "emit/mpv/kernels.h"
#include "emit/probe.h"
#include "emit/quote.h"
#include "import/model.h"
#include "ir/evaluate.h"
#include "plan/element.h"
#include "rewrite/rewrite.h"

enum {
    /* For a model that takes any size. The shader does not depend on it. */
    TRACED_WIDTH = 64,
    TRACED_HEIGHT = 32,
};

typedef struct translation {
    const tn_graph *graph;
    const tn_encoding_desc *encoding;
    bool channels_last;
    int channels;
    tn_planes planes;
    tn_mpv_file file;
    const double **elements; /* of each node, as tags or numbers */
} translation;

static void check_ports(translation *t)
{
    const tn_graph *graph = t->graph;
    if (graph->input_count != 1 || graph->output_count != 1)
        tn_fail(graph->job, TN_ERROR_UNSUPPORTED,
                "an mpv shader has one input and one output, and the model has %d and %d",
                graph->input_count, graph->output_count);
    const tn_port_info *input = &graph->inputs[0].info, *output = &graph->outputs[0].info;
    const int *dims = input->shape.dims;
    t->channels_last =
        t->encoding->axes == TN_AXES_AUTO ? dims[3] < dims[1] : t->encoding->axes == TN_AXES_HWC;
    const int axis = t->channels_last ? 3 : 1;
    t->channels = dims[axis];
    if (input->shape.rank != 4 || output->shape.rank != 4 || !tn_shape_count(&input->shape) ||
        (t->channels != 1 && t->channels != 3) || output->shape.dims[axis] != t->channels ||
        !tn_type_is_float(input->type) || !tn_type_is_float(output->type))
        tn_fail(graph->job, TN_ERROR_UNSUPPORTED,
                "an mpv shader takes a float picture, luma or RGB, to one of the same kind, and "
                "the model takes %s %s to %s %s",
                tn_type_name(input->type), tn_shape_string(graph->job, &input->shape),
                tn_type_name(output->type), tn_shape_string(graph->job, &output->shape));
    t->planes = (tn_planes){.job = graph->job,
                            .graph = graph,
                            .height = dims[t->channels_last ? 1 : 2],
                            .width = dims[t->channels_last ? 2 : 3]};
}

/* The video's lane that holds one of the model's channels, and the other way round. */
static int swap_lane(const translation *t, int i)
{
    return t->encoding->bgr && t->channels == 3 ? 2 - i : i;
}

static void set_encoding(translation *t)
{
    tn_job *job = t->graph->job;
    double mean[4] = {0}, scale[4] = {1, 1, 1, 1};
    bool changes = false;
    for (int channel = 0; channel < t->channels; channel++) {
        const int lane = swap_lane(t, channel);
        mean[lane] = t->encoding->mean[channel];
        scale[lane] = t->encoding->scale[channel] ? t->encoding->scale[channel] : 1;
        changes |= mean[lane] != 0 || scale[lane] != 1;
    }
    if (changes) {
        t->file.mean = tn_string(job, "vec4(%s)", tn_hook_numbers(job, mean, 4));
        t->file.scale = tn_string(job, "vec4(%s)", tn_hook_numbers(job, scale, 4));
    }
}

static const double *tag_video(translation *t)
{
    const tn_shape *shape = &t->graph->inputs[0].info.shape;
    tn_tagging video = tn_tag_picture(&t->planes, shape, t->channels_last);
    const double *in_order = tn_store_planes(&t->planes, &video);
    const int count = (int)tn_shape_count(shape);
    const int stride = t->channels_last ? 1 : count / t->channels;
    double *tags = TN_NEW(t->graph->job, double, count);
    for (int i = 0; i < count; i++) {
        const int channel = i / stride % t->channels;
        tags[i] = in_order[i + (swap_lane(t, channel) - channel) * stride];
    }
    return tags;
}

static const char *describe(const tn_graph *graph, const tn_node *node)
{
    const int origin = node->origin.node;
    return origin < 0 ? tn_op_name(node->op)
                      : tn_comment_string(graph->job, graph->model_nodes[origin].name);
}

static const double *translate_node(translation *t, const tn_node *node, const double *video)
{
    tn_job *job = t->graph->job;
    if (node->op == TN_OP_INPUT || node->op == TN_OP_CONSTANT)
        return node->op == TN_OP_INPUT ? video : node->values;
    const double **inputs = TN_NEW(job, const double *, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        inputs[i] = t->elements[node->inputs[i]->id];
    if (tn_is_view(node))
        return tn_evaluate(job, node, inputs, 0);
    return tn_write_mpv_kernel(&t->file, &t->planes, node, describe(t->graph, node), inputs);
}

/* Interleaves the output's planes into one picture, which replaces the video. */
static void write_output(translation *t)
{
    tn_job *job = t->graph->job;
    const tn_node *node = t->graph->outputs[0].node;
    job->subject = tn_string(job, "the output '%s'", t->graph->outputs[0].info.name);
    const int scale = tn_picture_scale(&t->planes, &node->shape, t->channels_last);
    const tn_tagging picture = tn_tag_picture(&t->planes, &node->shape, t->channels_last);
    const tn_plane_source *sources =
        tn_match_planes(&t->planes, &picture, &node->shape, t->elements[node->id]);

    tn_hook hook = tn_hook_begin(&t->file);
    tn_hook_bind(&hook, "HOOKED");
    tn_text_add(&hook.body,
                "    vec2 within = fract(HOOKED_pos * HOOKED_size), to_centre = 0.5 - within;\n"
                "    int phase = int(within.y * %d.0) * %d + int(within.x * %d.0);\n"
                "    vec4 value =",
                scale, scale, scale);
    for (int phase = 0; phase < scale * scale; phase++) {
        tn_plane_source lanes[3];
        for (int i = 0; i < t->channels; i++)
            lanes[i] = sources[phase * t->channels + swap_lane(t, i)];
        const char *value = tn_hook_gather(&hook, lanes, t->channels, "to_centre");
        if (phase < scale * scale - 1)
            tn_text_add(&hook.body, "\n        phase == %d ? %s :", phase, value);
        else
            tn_text_add(&hook.body, "\n        %s;\n", value);
    }
    if (t->file.mean)
        tn_text_add(&hook.body, "    value = value / %s + %s;\n", t->file.scale, t->file.mean);
    tn_text_add(&hook.body, "    return vec4(value.rgb, HOOKED_tex(HOOKED_pos).a);\n");
    tn_hook_end(&hook, "output",
                tn_string(job, "//!WIDTH HOOKED.w %d *\n//!HEIGHT HOOKED.h %d *\n", scale, scale));
}

void tn_emit_mpv(tn_emitter *emitter)
{
    tn_job *job = emitter->job;
    tn_graph *graph = tn_model_import(job, emitter->model,
                                      tn_examples_of_size(emitter, TRACED_WIDTH, TRACED_HEIGHT));
    tn_rewrite(graph, &emitter->compile);
    tn_graph_resume(graph, TN_NO_ORIGIN);
    translation t = {.graph = graph,
                     .encoding = &emitter->desc->encoding,
                     .elements = TN_NEW(job, const double *, graph->node_count)};
    check_ports(&t);
    t.file = (tn_mpv_file){.text = tn_emit_file(emitter, "model.glsl"),
                           .name = emitter->name,
                           .stage = t.channels == 1 ? "LUMA" : "MAIN"};
    set_encoding(&t);
    tn_text_add(t.file.text,
                "// The network %s, emitted by texelnet %s. It works on %s.\n"
                "//     mpv --glsl-shader=model.glsl VIDEO\n",
                emitter->name, TN_VERSION, t.channels == 1 ? "the luma plane" : "RGB");
    const double *video = tag_video(&t);
    for (int id = 0; id < graph->node_count; id++) {
        tn_graph_resume(graph, graph->nodes[id]->origin);
        t.elements[id] = translate_node(&t, graph->nodes[id], video);
    }
    write_output(&t);
}
