/* The compiler works on known shapes, so this compiles a model at several sizes and compares the
 * plans. Every length must follow one straight line through them, and nothing may differ but what a
 * tn_sizing lists. A stride makes lengths jump between sizes, so wider steps are tried in turn. */
#include "emit/probe.h"

#include "import/model.h"
#include "lower/storage.h"
#include "tuning/tuning.h"

#include <string.h>

enum {
    LARGEST_STEP = 16,
    /* Large enough that the compiler treats no tensor as a special case. */
    PROBED_SIDE = 320,
    PROBED_STEPS = 64,
    PROBE_COUNT = 5,
};

/* Steps added to the rows and to the columns. The first three give a length's slopes, and all
 * together leave each remainder by four, which is what a texel holds. */
static const int PROBES[PROBE_COUNT][2] = {{0, 6}, {1, 6}, {0, 7}, {2, 9}, {3, 12}};

typedef struct survey {
    tn_emitter *emitter;
    tn_job *job;
    const tn_plan *plans[PROBE_COUNT];
    int heights[PROBE_COUNT], widths[PROBE_COUNT];
    tn_sizing sizing;
    tn_sized_tensor *tensors;
    tn_geometry *geometry;
    tn_bound *bounds;
    const char *obstacle;
} survey;

/* Gives how many axes after the batch are open, and sets the first two of them. */
static int settle_shape(tn_shape *shape, int width, int height)
{
    int open = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] < 0)
            shape->dims[axis] = axis == 0 ? 1 : open++ ? width : height;
    return open;
}

static bool lacks_size(const tn_emitter *emitter, int input)
{
    tn_shape shape = emitter->model->inputs[input].shape;
    const tn_tensor *const *given = emitter->compile.inputs;
    return !(given && given[input]) && settle_shape(&shape, 1, 1) == 2;
}

const tn_tensor *const *tn_examples_of_size(tn_emitter *emitter, int width, int height)
{
    const tn_model *model = emitter->model;
    const tn_tensor **examples = TN_NEW(emitter->job, const tn_tensor *, model->info.input_count);
    for (int i = 0; i < model->info.input_count; i++) {
        tn_tensor example = {model->inputs[i].type, model->inputs[i].shape, NULL};
        settle_shape(&example.shape, width, height);
        if (lacks_size(emitter, i))
            examples[i] = tn_copy(emitter->job, &example, 1, sizeof example);
        else if (emitter->compile.inputs)
            examples[i] = emitter->compile.inputs[i];
    }
    return examples;
}

static bool give_up(survey *s, int pass, const char *reason)
{
    s->obstacle = tn_string(s->job, "'%s' %s", s->plans[0]->passes[pass].info.name, reason);
    return false;
}

static bool same_constants(const tn_texture *a, const tn_texture *b)
{
    if (!a->data || !b->data)
        return a->data == b->data;
    return a->width == b->width && tn_texture_bytes(a) == tn_texture_bytes(b) &&
           memcmp(a->data, b->data, tn_texture_bytes(a)) == 0;
}

static bool same_pass(survey *s, const tn_plan *other, int index)
{
    const tn_plan *plan = s->plans[0];
    const tn_pass *pass = &plan->passes[index];
    if (pass->info.draw_count != other->passes[index].info.draw_count)
        return give_up(s, index, "takes more draws at some sizes");
    for (int d = pass->first_draw; d < pass->first_draw + pass->info.draw_count; d++) {
        const tn_draw *a = &plan->draws[d], *b = &other->draws[d];
        const tn_program *program = &plan->programs[a->program];
        if (strcmp(program->source, other->programs[b->program].source) != 0)
            return give_up(s, index, "has the size in its shader");
        if (a->width != pass->result.layout.width || a->height != pass->result.layout.height)
            return give_up(s, index, "works in stages");
        for (int i = 0; i < program->sampler_count; i++)
            if (!same_constants(&plan->textures[a->textures[i]], &other->textures[b->textures[i]]))
                return give_up(s, index, "has constants that depend on the size");
    }
    return true;
}

static bool compile_probes(survey *s)
{
    const int step = s->sizing.step, least = tn_max(PROBED_SIDE / step, PROBED_STEPS);
    tn_compile_desc desc = s->emitter->compile;
    /* Otherwise tiles and variants would be chosen by the size. */
    tn_layer every = {TN_EVERY_LAYER,
                      {.sampled = desc.target.software, .interleaved = desc.target.software}};
    const tn_tuning uniform = {.info.layer_count = 1, .layers = &every};
    desc.tuning = &uniform;
    desc.target.fill_fragments = 1;
    desc.target.fine_derivatives = false;
    desc.dump_ir = NULL;
    for (int p = 0; p < PROBE_COUNT; p++) {
        tn_error error;
        s->heights[p] = (least + PROBES[p][0]) * step;
        s->widths[p] = (least + PROBES[p][1]) * step;
        desc.inputs = tn_examples_of_size(s->emitter, s->widths[p], s->heights[p]);
        const tn_plan *plan = s->plans[p] = tn_emit_try_compile(s->emitter, &desc, &error);
        if (!plan && error.status == TN_ERROR_USAGE)
            tn_fail(s->job, error.status, "%s", error.message);
        if (!plan || plan->info.pass_count != s->plans[0]->info.pass_count) {
            s->obstacle = plan ? "its passes differ between sizes"
                               : tn_string(s->job, "at %dx%d, %s", s->widths[p], s->heights[p],
                                           error.message);
            return false;
        }
        for (int i = 0; i < plan->info.pass_count; i++)
            if (!same_pass(s, plan, i))
                return false;
    }
    return true;
}

static bool fit(const survey *s, const int *lengths, tn_extent *extent)
{
    const int step = s->sizing.step;
    *extent = (tn_extent){lengths[1] - lengths[0], lengths[2] - lengths[0], 0};
    extent->offset = (int)(lengths[0] - tn_measure(*extent, step, s->widths[0], s->heights[0]));
    for (int p = 0; p < PROBE_COUNT; p++)
        if (tn_measure(*extent, step, s->widths[p], s->heights[p]) != lengths[p])
            return false;
    return extent->per_row >= 0 && extent->per_column >= 0;
}

static bool fit_tensor(survey *s, int index)
{
    const tn_layout *layout = &tn_numbered_tensor(s->plans[0], index)->layout;
    tn_sized_tensor *tensor = &s->tensors[index];
    for (int axis = 0; axis < layout->shape.rank; axis++) {
        int lengths[PROBE_COUNT];
        for (int p = 0; p < PROBE_COUNT; p++)
            lengths[p] = tn_numbered_tensor(s->plans[p], index)->layout.shape.dims[axis];
        if (!fit(s, lengths, &tensor->shape[axis]))
            return false;
    }
    tensor->axis_count = tn_strided_axes(layout, tensor->axes);
    for (int i = 1; i < tensor->axis_count; i++) {
        const int axis = tensor->axes[i];
        int at = i;
        for (; at > 0 && layout->strides[tensor->axes[at - 1]] < layout->strides[axis]; at--)
            tensor->axes[at] = tensor->axes[at - 1];
        tensor->axes[at] = axis;
    }
    return true;
}

/* The tensor in a texture while a pass runs, or -1 for constants. */
static int tensor_in(const tn_plan *plan, int texture, int pass)
{
    for (; pass >= 0; pass--)
        for (int k = 0; k < plan->passes[pass].info.draw_count; k++)
            if (plan->draws[plan->passes[pass].first_draw + k].target == texture)
                return plan->info.input_count + pass;
    for (int i = 0; i < plan->info.input_count; i++)
        if (plan->inputs[i].tensor.texture == texture)
            return i;
    return -1;
}

/* What a uniform says of the sampler `owner`, going by its name; -1 if nothing. */
static int quantity_named(const char *name, const char *owner, int component)
{
    if (strncmp(name, owner, strlen(owner)) != 0)
        return -1;
    name += strlen(owner);
    if (strcmp(name, "_strides") == 0 || strcmp(name, "_strides2") == 0)
        return TN_QUANTITY_STRIDES + component + (name[strlen("_strides")] ? 4 : 0);
    return strcmp(name, "_fold") == 0  ? TN_QUANTITY_FOLD
           : strcmp(name, "_end") == 0 ? TN_QUANTITY_END
                                       : -1;
}

/* A shader lists strides in the order of tn_strided_axes, and a tn_sized_tensor by their length. */
static int reorder_stride(const survey *s, int tensor, int quantity)
{
    int axes[TN_MAX_RANK] = {0}, place = 0;
    tn_strided_axes(&tn_numbered_tensor(s->plans[0], tensor)->layout, axes);
    while (place < TN_MAX_RANK - 1 &&
           s->tensors[tensor].axes[place] != axes[quantity - TN_QUANTITY_STRIDES])
        place++;
    return TN_QUANTITY_STRIDES + place;
}

/* Its tensor is -1 if the uniform is not about one that has a size. */
static tn_geometry geometry_at(const survey *s, int pass, tn_uniform_place place)
{
    const tn_plan *plan = s->plans[0];
    const tn_draw *draw = &plan->draws[place.draw];
    const tn_program *program = &plan->programs[draw->program];
    const char *name = program->uniforms[place.uniform].name;
    for (int i = -1; i < program->sampler_count; i++) {
        const int quantity =
            quantity_named(name, i < 0 ? "result" : program->samplers[i], place.component);
        if (quantity < 0)
            continue;
        const int tensor = tensor_in(plan, i < 0 ? draw->target : draw->textures[i], pass);
        const bool is_stride = tensor >= 0 && quantity >= TN_QUANTITY_STRIDES;
        return (tn_geometry){place, tensor,
                             is_stride ? reorder_stride(s, tensor, quantity) : quantity};
    }
    return (tn_geometry){place, -1, 0};
}

static bool explain_uniform(survey *s, int pass, tn_uniform_place place, const char *name)
{
    const tn_geometry geometry = geometry_at(s, pass, place);
    int values[PROBE_COUNT];
    bool constant = true;
    for (int p = 0; p < PROBE_COUNT; p++) {
        values[p] = s->plans[p]->draws[place.draw].values[place.uniform].i[place.component];
        constant &= values[p] == values[0];
        if (geometry.tensor >= 0 &&
            values[p] != tn_quantity(&tn_numbered_tensor(s->plans[p], geometry.tensor)->layout,
                                     &s->tensors[geometry.tensor], geometry.quantity))
            return false;
    }
    if (geometry.tensor >= 0)
        *TN_APPEND(s->job, s->geometry, s->sizing.geometry_count) = geometry;
    if (geometry.tensor >= 0 || constant)
        return true;
    /* Any other number that grows might count a loop, which the compiler has budgeted. */
    const char *suffix = strrchr(name, '_');
    tn_bound *bound = TN_APPEND(s->job, s->bounds, s->sizing.bound_count);
    bound->place = place;
    return suffix && strcmp(suffix, "_size") == 0 && fit(s, values, &bound->extent);
}

static bool explain_pass(survey *s, int index)
{
    const tn_plan *plan = s->plans[0];
    const tn_pass *pass = &plan->passes[index];
    if (!fit_tensor(s, plan->info.input_count + index))
        return give_up(s, index, "has a size that does not follow the input's");
    for (int d = pass->first_draw; d < pass->first_draw + pass->info.draw_count; d++) {
        const tn_program *program = &plan->programs[plan->draws[d].program];
        for (int i = 0; i < program->uniform_count; i++)
            for (int k = 0; k < program->uniforms[i].components; k++)
                if (!explain_uniform(s, index, (tn_uniform_place){d, i, k},
                                     program->uniforms[i].name))
                    return give_up(s, index, "computes something else at each size");
    }
    return true;
}

typedef struct shape_check {
    const survey *survey;
    int width, height;
    const tn_tensor *const *examples;
} shape_check;

static void compare_outputs(tn_job *job, void *context)
{
    const shape_check *check = context;
    const tn_sizing *sizing = &check->survey->sizing;
    const tn_graph *graph = tn_model_import(job, check->survey->emitter->model, check->examples);
    for (int i = 0; i < graph->output_count; i++) {
        const tn_shape *shape = &graph->outputs[i].info.shape;
        for (int axis = 0; axis < shape->rank; axis++)
            if (shape->dims[axis] != tn_measure(sizing->tensors[sizing->outputs[i]].shape[axis],
                                                sizing->step, check->width, check->height))
                tn_fail(job, TN_ERROR_INVALID, "'%s' has a size that does not follow the input's",
                        graph->outputs[i].info.name);
    }
}

static bool holds_at(survey *s, int width, int height)
{
    tn_error error;
    tn_arena arena = {0};
    shape_check check = {s, width, height, tn_examples_of_size(s->emitter, width, height)};
    const tn_status status = tn_job_run(&arena, compare_outputs, &check, &error);
    tn_arena_free(&arena);
    if (status != TN_OK)
        s->obstacle = tn_string(s->job, "at %dx%d, %s", width, height, error.message);
    return status == TN_OK;
}

static bool is_possible(const survey *s, int width, int height)
{
    const tn_plan *plan = s->plans[0];
    for (int i = 0; i < plan->info.input_count + plan->info.pass_count; i++)
        for (int axis = 0; axis < tn_numbered_tensor(plan, i)->layout.shape.rank; axis++)
            if (tn_measure(s->tensors[i].shape[axis], s->sizing.step, width, height) < 1)
                return false;
    return true;
}

/* A slice that is clamped to its tensor bends the line, which only shows far from the probes. */
static bool holds_at_extremes(survey *s)
{
    int width = s->sizing.step, height = s->sizing.step;
    while (width < s->widths[0] && !is_possible(s, width, s->heights[0]))
        width += s->sizing.step;
    while (height < s->heights[0] && !is_possible(s, s->widths[0], height))
        height += s->sizing.step;
    return holds_at(s, width, TN_LARGEST_SIDE) && holds_at(s, TN_LARGEST_SIDE, height);
}

static bool explain_plan(survey *s)
{
    const tn_plan *plan = s->plans[0];
    const tn_plan_info *counts = &plan->info;
    int *outputs = TN_NEW(s->job, int, counts->output_count);
    s->tensors = TN_NEW(s->job, tn_sized_tensor, counts->input_count + counts->pass_count);
    s->obstacle =
        "it has an empty output, or an input that is fixed at compile time and still read";
    for (int i = 0; i < counts->input_count; i++)
        if (!fit_tensor(s, i) ||
            (plan->inputs[i].info.fixed && plan->inputs[i].tensor.texture >= 0))
            return false;
    for (int i = 0; i < counts->output_count; i++) {
        outputs[i] = tensor_in(plan, plan->outputs[i].tensor.texture, counts->pass_count - 1);
        if (plan->outputs[i].tensor.texture < 0)
            return false;
    }
    for (int i = 0; i < counts->pass_count; i++)
        if (!explain_pass(s, i))
            return false;
    s->sizing.tensors = s->tensors;
    s->sizing.outputs = outputs;
    s->sizing.geometry = s->geometry;
    s->sizing.bounds = s->bounds;
    return holds_at_extremes(s);
}

const tn_plan *tn_compile_for_any_size(tn_emitter *emitter, tn_sizing *sizing)
{
    bool any_size = false;
    for (int i = 0; i < emitter->model->info.input_count; i++)
        any_size |= lacks_size(emitter, i);
    *sizing = (tn_sizing){0};
    if (!any_size)
        return tn_emit_compile(emitter);
    if (emitter->compile.tuning)
        tn_fail(emitter->job, TN_ERROR_USAGE,
                "a tuning is for one size, so the input's shape must be given");
    const char *obstacle = NULL;
    for (int step = 1; step <= LARGEST_STEP; step *= 2) {
        survey s = {.emitter = emitter, .job = emitter->job, .sizing.step = step};
        if (compile_probes(&s) && explain_plan(&s)) {
            *sizing = s.sizing;
            return s.plans[0];
        }
        obstacle = s.plans[1] || !obstacle ? s.obstacle : obstacle;
    }
    tn_fail(emitter->job, TN_ERROR_UNSUPPORTED,
            "the model cannot take any size at run time, so its input's shape must be given: %s",
            obstacle);
}
