#include "glsl/shader.h"

#include "kernels.h"

#include <math.h>
#include <string.h>

static void define(tn_shader *shader, const char *name, const char *text)
{
    *TN_APPEND(shader->job, shader->definitions, shader->definition_count) =
        (tn_definition){name, text};
}

void tn_shader_constant(tn_shader *shader, const char *name, int value)
{
    define(shader, name, tn_string(shader->job, "const int %s = %d;\n", name, value));
}

void tn_shader_flag(tn_shader *shader, const char *name, bool value)
{
    define(shader, name,
           tn_string(shader->job, "const bool %s = %s;\n", name, value ? "true" : "false"));
}

void tn_shader_unroll(tn_shader *shader, const char *macro, const char *counter, int count)
{
    tn_text text = {.job = shader->job};
    tn_text_add(&text, "#define %s(body)", macro);
    for (int i = 0; i < count; i++)
        tn_text_add(&text, " { const int %s = %d; body }", counter, i);
    tn_text_add(&text, "\n");
    define(shader, macro, tn_text_string(&text));
}

/* ---- Uniforms ---- */

static const char *type_of(const tn_uniform *uniform)
{
    static const char *const INT_TYPES[] = {"int", "ivec2", "ivec3", "ivec4"};
    return uniform->is_float ? "float" : INT_TYPES[uniform->components - 1];
}

static tn_shader_uniform *add_uniform(tn_shader *shader, tn_uniform declared)
{
    tn_text_add(&shader->declarations, "uniform %s %s;\n", type_of(&declared), declared.name);
    tn_shader_uniform *uniform = TN_APPEND(shader->job, shader->uniforms, shader->uniform_count);
    uniform->declared = declared;
    return uniform;
}

void tn_shader_ints(tn_shader *shader, const char *name, const tn_dim *values, int count)
{
    tn_shader_uniform *uniform = add_uniform(shader, (tn_uniform){name, false, count});
    for (int i = 0; i < count; i++)
        uniform->values[i] = values[i];
}

void tn_shader_int(tn_shader *shader, const char *name, tn_dim value)
{
    tn_shader_ints(shader, name, &value, 1);
}

void tn_shader_float(tn_shader *shader, const char *name, tn_dim value)
{
    add_uniform(shader, (tn_uniform){name, true, 1})->values[0] = value;
}

void tn_shader_per_draw(tn_shader *shader, const char *name, tn_uniform_meaning meaning)
{
    add_uniform(shader, (tn_uniform){name, false, meaning == TN_UNIFORM_FIRST_RUN ? 4 : 1})
        ->meaning = meaning;
}

/* NULL if it is better as a uniform. */
static const char *literal(tn_job *job, float number)
{
    if (isnan(number))
        return "uintBitsToFloat(0x7fc00000u)";
    if (isinf(number))
        return number > 0 ? "uintBitsToFloat(0x7f800000u)" : "uintBitsToFloat(0xff800000u)";
    return fabsf(number) <= 6 && number * 2 == floorf(number * 2) ? tn_float_string(job, number)
                                                                  : NULL;
}

const char *tn_shader_number(tn_shader *shader, const char *name, tn_dim value)
{
    const char *text =
        tn_dim_is_open(value) ? NULL : literal(shader->job, (float)tn_dim_low(value));
    if (text)
        return text;
    tn_shader_float(shader, name, value);
    return name;
}

const char *tn_shader_size(tn_shader *shader, tn_dim value)
{
    static const char PREFIX[] = "size";
    if (!tn_dim_is_open(value))
        return tn_string(shader->job, "%lld", (long long)tn_dim_low(value));
    int count = 0;
    for (int i = 0; i < shader->uniform_count; i++) {
        const tn_shader_uniform *uniform = &shader->uniforms[i];
        if (strncmp(uniform->declared.name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        if (tn_dim_same(uniform->values[0], value))
            return uniform->declared.name;
        count++;
    }
    const char *name = tn_string(shader->job, "%s%d", PREFIX, count);
    tn_shader_int(shader, name, value);
    return name;
}

/* ---- Buffers ---- */

/* The last stride is always 1, and the others take one vector, or two. */
static void declare_placement(tn_shader *shader, const char *name, const tn_placement *placement)
{
    tn_dim strides[TN_MAX_RANK];
    const int count = placement->axis_count - 1;
    for (int i = 0; i < count; i++)
        strides[i] = placement->strides[placement->axes[i]];
    tn_shader_int(shader, tn_string(shader->job, "%s_row_bits", name), placement->row_bits);
    for (int first = 0; first < count; first += 4)
        tn_shader_ints(shader, tn_string(shader->job, "%s_strides%s", name, first ? "2" : ""),
                       strides + first, tn_min(count - first, 4));
}

const char *tn_shader_stride(tn_shader *shader, const char *name, int i, int count)
{
    const bool is_scalar = i % 4 == 0 && i == count - 2;
    return tn_string(shader->job, "%s_strides%s%s%.*s", name, i >= 4 ? "2" : "",
                     is_scalar ? "" : ".", !is_scalar, &"xyzw"[i % 4]);
}

static void declare_steps(tn_shader *shader, const char *name, const tn_tiling *tiling)
{
    if (!TN_PACKS_BYTES(tiling))
        return;
    tn_shader_float(shader, tn_string(shader->job, "%s_lowest", name),
                    tn_dim_of(tiling->packing.lowest));
    tn_shader_float(shader, tn_string(shader->job, "%s_scale", name),
                    tn_dim_of(tiling->packing.scale));
}

bool tn_shader_asks_if_paired(const tn_shader *shader, const tn_buffer *buffer)
{
    const tn_tiling *tiling = &buffer->tiling;
    return shader->target->software && shader->target->fine_derivatives &&
           buffer->role == TN_BUFFER_TEMPORARY && tiling->lane_axis != TN_NO_AXIS &&
           (tiling->paired ||
            (tiling->tile_slices == 1 && tn_takes_a_pair(tiling->tile_pixels, 2)));
}

const char *tn_shader_bind(tn_shader *shader, const char *name, tn_buffer *buffer)
{
    for (int i = 0; i < shader->sampler_count; i++)
        if (shader->buffers[i] == buffer)
            return shader->samplers[i];
    shader->samplers[shader->sampler_count] = name;
    shader->buffers[shader->sampler_count++] = buffer;
    tn_text_add(&shader->declarations, "uniform %ssampler2DArray %s;\n",
                buffer->format == TN_RGBA32UI ? "highp u" : "", name);
    declare_placement(shader, name, &buffer->placement);
    declare_steps(shader, name, &buffer->tiling);
    if (tn_shader_asks_if_paired(shader, buffer))
        tn_shader_int(shader, tn_string(shader->job, "%s_is_paired", name),
                      tn_dim_of(buffer->tiling.paired));
    return name;
}

static bool holds_words(const tn_buffer *buffer)
{
    return buffer->tiling.packed ||
           (buffer->format == TN_RGBA32UI && buffer->role == TN_BUFFER_CONSTANT);
}

bool tn_shader_holds_texel_size(const tn_shader *shader, const tn_buffer *buffer)
{
    if (holds_words(buffer))
        return true;
    return shader->target->software && shader->stage->sampled && !buffer->tiling.flat &&
           buffer->format != TN_RGBA32UI;
}

/* ---- The frame around a kernel ---- */

void tn_shader_include(tn_shader *shader, const char *file)
{
    if (strncmp(file, "/*", 2) == 0)
        file = strstr(file, "*/\n") + strlen("*/\n");
    tn_text_add(&shader->code, "\n%s", file);
}

void tn_shader_include_tile_kernel(tn_shader *shader, const char *file)
{
    tn_shader_include(shader, file);
    tn_shader_include(shader, tn_file_tile_glsl);
}

void tn_shader_define_coordinate(tn_shader *shader, const char *name, int axis)
{
    const tn_buffer *result = shader->stage->result;
    const bool varies = axis != TN_NO_AXIS && tn_placement_varies(&result->placement, axis);
    tn_text_add(&shader->code, "\n#define %s %s\n", name,
                varies ? tn_tile_variable(&result->tiling, axis) : "0");
}

static int place_among(const int *axes, int axis)
{
    int i = 0;
    while (axes[i] != axis)
        i++;
    return i;
}

static void define_locate(tn_shader *shader)
{
    const tn_tiling *tiling = &shader->stage->result->tiling;
    const tn_placement *p = &shader->stage->result->placement;
    declare_placement(shader, "result", p);
    tn_shader_int(shader, "result_end", p->end);

    tn_text *code = &shader->code;
    tn_text_add(code, "\n");
    for (int i = 0; i < p->axis_count; i++)
        tn_text_add(code, "int %s;\n", tn_tile_variable(tiling, p->axes[i]));
    tn_text_add(code, "\nbool locate(int index) {\n%s    int rest = index;\n",
                shader->target->software ? "    hold_uniforms();\n" : "");
    for (int i = 0; i < p->axis_count; i++) {
        const int axis = p->by_stride[i];
        tn_text_add(code, "    %s = ", tn_tile_variable(tiling, axis));
        if (i == p->axis_count - 1)
            tn_text_add(code, "rest;\n");
        else
            tn_text_add(
                code, "take(rest, %s);\n",
                tn_shader_stride(shader, "result", place_among(p->axes, axis), p->axis_count));
    }
    tn_text_add(code, "    return index < result_end;\n}\n");
}

tn_shader *tn_shader_begin(tn_job *job, const tn_target *target, const tn_stage *stage)
{
    const tn_tiling *tiling = &stage->result->tiling;
    const tn_text empty = {.job = job};
    tn_shader *shader = TN_NEW(job, tn_shader, 1);
    *shader = (tn_shader){.job = job,
                          .target = target,
                          .stage = stage,
                          .declarations = empty,
                          .operators = {.definitions = empty},
                          .code = empty,
                          .cursor_starts = empty,
                          .cursor_steps = empty};
    tn_shader_constant(shader, "TILE_PIXELS", tiling->tile_pixels);
    tn_shader_constant(shader, "TILE_SLICES", tiling->tile_slices);
    tn_shader_unroll(shader, "EACH_PIXEL", "p", tiling->tile_pixels);
    tn_shader_unroll(shader, "EACH_SLICE", "s", tiling->tile_slices);
    define_locate(shader);
    return shader;
}

static const char *result_file(const tn_target *target, const tn_buffer *result)
{
    if (result->tiling.packed)
        return TN_PACKS_HALVES(&result->tiling) ? tn_file_result_halves_glsl
                                                : tn_file_result_bytes_glsl;
    if (result->format == TN_RGBA32UI)
        return tn_file_result_bits_glsl;
    return target->software && tn_tiling_layers(&result->tiling) == 1 ? tn_file_result_single_glsl
                                                                      : tn_file_result_glsl;
}

static void declare_result(tn_shader *shader)
{
    const tn_buffer *result = shader->stage->result;
    const int layers = tn_fragment_results(&result->tiling);
    declare_steps(shader, "result", &result->tiling);
    tn_shader_constant(shader, "LAYERS", layers);
    tn_shader_unroll(shader, "EACH_LAYER", "i", layers);
    tn_text_add(&shader->declarations, "%s", result_file(shader->target, result));
}

static const char *bit_fetches(const tn_shader *shader)
{
    for (int i = 0; i < shader->sampler_count; i++)
        if (shader->buffers[i]->format == TN_RGBA32UI && !holds_words(shader->buffers[i]))
            return tn_string(shader->job, "\n%s", tn_file_fetch_bits_glsl);
    return "";
}

/* llvmpipe gathers a uniform lane by lane at every use, which is a sixth of a convolution's time.
 * So locate() copies them all, and from there on their names stand for the copies. It takes the
 * textures' sizes too, which SwiftShader would otherwise ask for and invert at every fetch. */
static const char *held_uniforms(const tn_shader *shader)
{
    if (!shader->target->software)
        return "";
    tn_text copies = {.job = shader->job}, filling = copies, renames = copies;
    for (int i = 0; i < shader->uniform_count; i++) {
        const tn_uniform *uniform = &shader->uniforms[i].declared;
        const char *name = uniform->name, *type = type_of(uniform);
        if (strncmp(name, "result_", strlen("result_")) == 0)
            continue; /* read once */
        tn_text_add(&copies, "%s held_%s;\n", type, name);
        tn_text_add(&filling, "    held_%s = %s + %s(zero);\n", name, name, type);
        tn_text_add(&renames, "#define %s held_%s\n", name, name);
    }
    for (int i = 0; i < shader->sampler_count; i++) {
        const char *name = shader->samplers[i];
        if (!tn_shader_holds_texel_size(shader, shader->buffers[i]))
            continue;
        tn_text_add(&copies, "vec2 %s_texel_size;\n", name);
        tn_text_add(&filling, "    %s_texel_size = 1.0 / vec2(textureSize(%s, 0).xy);\n", name,
                    name);
    }
    return tn_string(
        shader->job,
        "\n// In a loop, a CPU reads these copies faster than the uniforms.\n%s\n"
        "void hold_uniforms() {\n"
        "    int zero = result_end >> 31; // keeps the compiler from undoing the copies\n"
        "%s}\n\n%s",
        tn_text_string(&copies), tn_text_string(&filling), tn_text_string(&renames));
}

/* Puts in front of `rest` those of the definitions that it needs, or that one of those does. */
static const char *with_needed(tn_job *job, const tn_definition *definitions, int count,
                               const char *gap, const char *rest)
{
    const char *needed = "";
    for (int i = count - 1; i >= 0; i--)
        if (strstr(rest, definitions[i].name) || strstr(needed, definitions[i].name))
            needed = tn_string(job, "%s%s%s", gap, definitions[i].text, needed);
    return tn_string(job, "%s%s", needed, rest);
}

static const char *with_helpers(const tn_shader *shader, const char *code)
{
    const tn_definition helpers[] = {
        {"select(", tn_file_select_glsl},
        {"fragment_index(", tn_file_fragment_index_glsl},
        {"place_of(", tn_file_place_of_glsl},
        {"paired_index(", tn_file_paired_index_glsl},
        {"take(", tn_file_take_glsl},
        {"fill_outside(", tn_file_fill_outside_glsl},
        {"fill_lanes_outside(", tn_file_fill_lanes_outside_glsl},
        {"fetch(", shader->stage->sampled ? tn_file_fetch_sampled_glsl : tn_file_fetch_direct_glsl},
        {"fetch_words(", tn_file_fetch_words_glsl},
        {"byte_slice(", tn_file_byte_slice_glsl},
        {"half_slice(", tn_file_half_slice_glsl},
        {"fetch_flat(", tn_file_fetch_flat_glsl},
    };
    return with_needed(shader->job, helpers, TN_COUNT_OF(helpers), "\n", code);
}

void tn_shader_finish(tn_shader *shader)
{
    tn_job *job = shader->job;
    declare_result(shader);
    const char *code =
        tn_string(job, "%s%s%s", bit_fetches(shader),
                  tn_text_string(&shader->operators.definitions), tn_text_string(&shader->code));
    const char *body = tn_string(job, "%s%s%s", tn_text_string(&shader->declarations),
                                 held_uniforms(shader), with_helpers(shader, code));
    shader->source =
        tn_string(job, "%s\n%s", tn_file_preamble_glsl,
                  with_needed(job, shader->definitions, shader->definition_count, "", body));
}
