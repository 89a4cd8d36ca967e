/* Makes a schedule. First come the choices that span the graph: which tensors are half floats,
 * which lane axis each reader would like, how wide tiles are, and which layers may apply a gate.
 * Then each node in turn adds its passes, and at the end buffers get their textures. */
#include "schedule/make.h"

#include "plan/element.h"
#include "schedule/copy.h"
#include "schedule/cost.h"
#include "schedule/gate.h"
#include "schedule/kernels.h"
#include "schedule/output.h"
#include "schedule/precision.h"
#include "schedule/textures.h"
#include "schedule/tuned.h"
#include "schedule/validate.h"
#include "schedule/variant.h"

#include <math.h>

enum {
    /* llvmpipe silently stops all loops of a shader after 65,535 iterations between them. */
    MAX_LOOP_BUDGET = 16384,
    MAX_TEXTURE_SIZE = 16384,
};

static int setting(tn_job *job, const char *name, int value, int fallback, int least, int most)
{
    if (value && value < least)
        tn_fail(job, TN_ERROR_USAGE, "the target's %s is %d, expected %d or more", name, value,
                least);
    return value ? tn_min(value, most) : fallback;
}

static tn_target complete_target(tn_job *job, tn_target t)
{
    t.texture_size = setting(job, "texture_size", t.texture_size, 2048, 16, MAX_TEXTURE_SIZE);
    t.draw_buffers = setting(job, "draw_buffers", t.draw_buffers, 4, 1, TN_MAX_DRAW_BUFFERS);
    t.fragment_bits = setting(job, "fragment_bits", t.fragment_bits, 256, 128, INT32_MAX);
    t.fill_fragments = setting(job, "fill_fragments", t.fill_fragments, 8192, 1, INT32_MAX);
    t.loop_budget = setting(job, "loop_budget", t.loop_budget, 8192, 2, MAX_LOOP_BUDGET);
    t.registers = setting(job, "registers", t.registers, 56, 16, INT32_MAX);
    t.fetch_balance = setting(job, "fetch_balance", t.fetch_balance, 8, 1, INT32_MAX);
    if (!t.draw_budget && !t.software)
        t.draw_budget = TN_DEFAULT_DRAW_BUDGET;
    t.float_blend &= !t.half_floats_only;
    return t;
}

static void schedule_input(tn_scheduler *s, const tn_node *node)
{
    const tn_tiling tiling = tn_flat_tiling(&node->shape);
    tn_buffer *buffer = tn_add_buffer(s, &tiling, tn_port_format(s, node));
    buffer->role = TN_BUFFER_INPUT;
    s->schedule->inputs[node->input_index] = tn_store(s, node, buffer);
}

static void schedule_constant(tn_scheduler *s, const tn_node *node)
{
    tn_value_of(s, node)->breadth = tn_constant_count(node) > 1;
}

/* Its reader does all the work. */
static void leave_to_reader(tn_scheduler *s, const tn_node *node)
{
    (void)s, (void)node;
}

#define schedule_sizes leave_to_reader
#define schedule_iota leave_to_reader

static void schedule_node(tn_scheduler *s, const tn_node *node)
{
    static void (*const SCHEDULERS[])(tn_scheduler *, const tn_node *) = {
#define TN_SOURCE(id, name) schedule_##name,
#define TN_VIEW(id, name) leave_to_reader,
#define TN_KERNEL(id, name) tn_schedule_##name,
#include "ir/operators.def"
    };
    tn_graph_resume(s->graph, node->origin);
    tn_bound_elements(s->job, &node->shape);
    tn_limit_views(s, node);
    SCHEDULERS[node->op](s, node);
}

/* Other outputs are checked as they are read back, but a constant can be refused now. */
static void check_exact(tn_job *job, const tn_graph_port *output)
{
    const tn_node *node = output->node;
    if (node->op != TN_OP_CONSTANT || tn_type_is_float(output->info.type))
        return;
    for (int i = 0, count = tn_constant_count(node); i < count; i++)
        if (fabs(node->values[i]) > TN_MAX_EXACT_INTEGER)
            tn_fail(job, TN_ERROR_UNSUPPORTED, "the output '%s' holds integers beyond 2^24",
                    output->info.name);
}

tn_schedule *tn_make_schedule(tn_graph *graph, const tn_compile_desc *desc)
{
    tn_job *job = graph->job;
    tn_schedule *schedule = TN_NEW(job, tn_schedule, 1);
    *schedule = (tn_schedule){.graph = graph,
                              .target = complete_target(job, desc->target),
                              .inputs = TN_NEW(job, tn_buffer *, graph->input_count),
                              .outputs = TN_NEW(job, tn_buffer *, graph->output_count)};
    tn_scheduler s = {.job = job,
                      .graph = graph,
                      .desc = desc,
                      .target = &schedule->target,
                      .schedule = schedule,
                      .has_turns = graph->unrolled > 0 || graph->has_blocks,
                      .values = TN_NEW(job, tn_value, graph->node_count)};
    const bool *halved = tn_choose_halves(graph, desc);
    for (int id = 0; id < graph->node_count; id++)
        s.values[id].halved = halved[id];
    tn_collect_wishes(&s);
    tn_match_tuning(&s);
    tn_choose_tile_widths(&s);
    tn_find_gates(&s);

    for (int id = 0; id < graph->node_count; id++)
        schedule_node(&s, graph->nodes[id]);
    tn_graph_resume(graph, TN_NO_ORIGIN);
    for (int i = 0; i < graph->output_count; i++) {
        check_exact(job, &graph->outputs[i]);
        schedule->outputs[i] = tn_schedule_output(&s, i);
    }
    tn_assign_textures(schedule);
    tn_validate_schedule(schedule);
    return schedule;
}
