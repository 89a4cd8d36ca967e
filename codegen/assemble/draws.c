/* Prints each stage's shader, and lists its draws. Stages whose source is the same share a program.
 */
#include "assemble/assembly.h"
#include "glsl/numbers.h"
#include "plan/hash.h"
#include "schedule/sliding.h"

typedef struct program_node {
    int program;
    struct program_node *branches[2];
} program_node;

typedef struct listing {
    const tn_assembly *assembly;
    tn_program *programs;
    program_node *tree; /* finds a program by its source */
    tn_draw *draws;
    tn_block *blocks;
    int program_count, draw_count, block_count;
} listing;

/* Each bit of the hash chooses a branch, which keeps the tree shallow without balancing. */
static program_node **find_program(listing *l, const char *source)
{
    program_node **link = &l->tree;
    for (uint32_t bits = tn_hash(source, strlen(source));
         *link && strcmp(l->programs[(*link)->program].source, source) != 0; bits <<= 1)
        link = &(*link)->branches[bits >> 31];
    return link;
}

static int program_for(listing *l, const tn_shader *shader)
{
    const tn_assembly *a = l->assembly;
    program_node **link = find_program(l, shader->source);
    if (*link)
        return (*link)->program;
    *link = tn_copy(a->job, &(program_node){.program = l->program_count}, 1, sizeof **link);

    const char **samplers = tn_keep(a, NULL, shader->sampler_count, sizeof *samplers);
    for (int i = 0; i < shader->sampler_count; i++)
        samplers[i] = tn_keep_string(a, shader->samplers[i]);
    tn_uniform *uniforms = tn_keep(a, NULL, shader->uniform_count, sizeof *uniforms);
    for (int i = 0; i < shader->uniform_count; i++) {
        uniforms[i] = shader->uniforms[i].declared;
        uniforms[i].name = tn_keep_string(a, uniforms[i].name);
    }
    *TN_APPEND(a->job, l->programs, l->program_count) =
        (tn_program){tn_keep_string(a, shader->source), shader->sampler_count, samplers,
                     shader->uniform_count, uniforms};
    return l->program_count - 1;
}

static tn_dim uniform_component(const tn_shader_uniform *uniform, int component,
                                const tn_stage *stage, const tn_stage_draw *draw)
{
    int first_run[4];
    switch (uniform->meaning) {
    case TN_UNIFORM_GIVEN:
        break;
    case TN_UNIFORM_FIRST_RUN:
        tn_locate_run(&stage->window.sliding, draw->first_run, first_run);
        return tn_dim_of(first_run[component]);
    case TN_UNIFORM_FIRST_RUN_NUMBER:
        return tn_dim_of(draw->first_run);
    case TN_UNIFORM_RUN_COUNT:
        return tn_dim_of(draw->end_run - draw->first_run);
    case TN_UNIFORM_IS_FIRST:
        return tn_dim_of(draw == stage->draws);
    case TN_UNIFORM_IS_LAST:
        return tn_dim_of(draw == &stage->draws[stage->draw_count - 1]);
    }
    return uniform->values[component];
}

static const tn_uniform_value *uniform_values(const listing *l, const tn_shader *shader,
                                              const tn_stage_draw *draw)
{
    const tn_assembly *a = l->assembly;
    tn_uniform_value *values = tn_keep(a, NULL, shader->uniform_count, sizeof *values);
    for (int i = 0; i < shader->uniform_count; i++) {
        const tn_shader_uniform *uniform = &shader->uniforms[i];
        for (int k = 0; k < uniform->declared.components; k++) {
            const double value =
                tn_size_table_bind(a->table, TN_FIELD_UNIFORM, l->draw_count, 4 * i + k,
                                   uniform_component(uniform, k, shader->stage, draw));
            if (uniform->declared.is_float)
                values[i].f[k] = (float)value;
            else
                values[i].i[k] = (int32_t)value;
        }
    }
    return values;
}

/* Gives the draw's block as tn_draw counts them. */
static int add_block(listing *l, const tn_stage *stage, const tn_stage_draw *draw)
{
    if (stage->kernel != TN_KERNEL_WINDOW || stage->window.weights != TN_WEIGHTS_BLOCK)
        return 0;
    const size_t floats = 4 * (size_t)tn_weight_texels_per_run(&stage->window.sliding,
                                                               stage->result->tiling.tile_slices);
    memcpy(TN_APPEND(l->assembly->job, l->blocks, l->block_count),
           stage->window.weights_by_run + draw->first_run * floats,
           (draw->end_run - draw->first_run) * floats * sizeof(float));
    return l->block_count;
}

static void add_draw(listing *l, const tn_shader *shader, int program, const tn_stage_draw *draw)
{
    const tn_assembly *a = l->assembly;
    const tn_buffer *target = draw->target;
    const int index = l->draw_count;
    int *textures = tn_keep(a, NULL, shader->sampler_count, sizeof *textures);
    for (int i = 0; i < shader->sampler_count; i++)
        textures[i] = tn_bound_buffer(shader->stage, draw, shader->buffers[i])->texture;
    tn_draw made = {.program = program,
                    .target = target->texture,
                    .layers = tn_tiling_layers(&target->tiling),
                    .blend = draw->blend,
                    .textures = textures};
    made.width = tn_bind_int(a, TN_FIELD_DRAW_WIDTH, index, 0, target->placement.width);
    made.height = tn_bind_int(a, TN_FIELD_DRAW_HEIGHT, index, 0, target->placement.height);
    made.work = tn_bind_int(a, TN_FIELD_DRAW_WORK, index, 0, draw->work);
    made.values = uniform_values(l, shader, draw);
    made.block = add_block(l, shader->stage, draw);
    *TN_APPEND(a->job, l->draws, l->draw_count) = made;
}

void tn_assemble_draws(const tn_assembly *a)
{
    listing l = {.assembly = a};
    const tn_shader **shaders = tn_print_stages(a->schedule);
    for (int i = 0; i < a->schedule->stage_count; i++) {
        const tn_stage *stage = a->schedule->stages[i];
        const tn_shader *shader = shaders[i];
        const int program = program_for(&l, shader);
        for (int d = 0; d < stage->draw_count; d++)
            add_draw(&l, shader, program, &stage->draws[d]);
    }
    tn_plan *plan = a->plan;
    plan->programs = tn_keep(a, l.programs, l.program_count, sizeof *l.programs);
    plan->draws = tn_keep(a, l.draws, l.draw_count, sizeof *l.draws);
    plan->blocks = tn_keep(a, l.blocks, l.block_count, sizeof *l.blocks);
    plan->info.program_count = l.program_count;
    plan->info.draw_count = l.draw_count;
    plan->block_count = l.block_count;
}
