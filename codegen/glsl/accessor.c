/* A read of whole texels is one fetch:
 *
 *     vec4 source(int p, int s) { return fetch(source_texture, ..., the tile, the layer); }
 *
 * A choice between sources goes into a function of its own, with an `if` for each. So does a read
 * whose four lanes lie in different texels, which is then called once for each lane. */
#include "glsl/accessor.h"

#include "glsl/coordinates.h"

#include <string.h>

/* One GLSL function in the making. */
typedef struct writer {
    tn_shader *shader;
    tn_read *read;
    tn_locals locals;
    tn_text body;
    int names;
    const char *sampler; /* of the latest fetch */
} writer;

static const char *size_string(void *shader, tn_dim size)
{
    return tn_shader_size(shader, size);
}

static const char *offset_string(void *user, tn_dim offset)
{
    tn_shader *shader = user;
    const char *name = tn_string(shader->job, "offset%d", shader->uniform_count);
    tn_shader_int(shader, name, offset);
    return name;
}

/* Whether only the fragment's own tile goes into an atom. */
static bool is_of_fragment(void *user, const tn_atom *atom)
{
    const tn_shader *shader = user;
    if (atom->kind == TN_ATOM_VARIABLE) {
        const tn_tiling *tiling = &shader->stage->result->tiling;
        bool found = false;
        for (int axis = 0; axis < tiling->shape.rank; axis++)
            found |= strcmp(atom->name, tn_tile_variable(tiling, axis)) == 0;
        return found;
    }
    for (int i = 0; i < atom->operand.term_count; i++)
        if (!is_of_fragment(user, atom->operand.terms[i].atom))
            return false;
    return true;
}

static const char *number_string(void *user, int number)
{
    tn_shader *shader = user;
    const int place = shader->number_count;
    *TN_APPEND(shader->job, shader->numbers, shader->number_count) = number;
    if (!shader->as_uniforms || !shader->as_uniforms[place])
        return NULL;
    const char *name = tn_string(shader->job, "number%d", place);
    tn_shader_int(shader, name, tn_dim_of(number));
    return name;
}

static void begin_function(writer *w)
{
    w->body = (tn_text){.job = w->shader->job};
    w->locals = (tn_locals){.statements = w->body,
                            .size_string = size_string,
                            .offset_string = offset_string,
                            .is_steady = is_of_fragment,
                            .number_string = number_string,
                            .user = w->shader};
}

static void end_function(const writer *w, const char *type, const char *name,
                         const char *parameters)
{
    tn_text_add(&w->shader->code, "\n%s %s(%s) {\n%s%s}\n", type, name, parameters,
                tn_text_string(&w->locals.statements), tn_text_string(&w->body));
}

static const char *fresh_name(writer *w, const char *kind)
{
    w->names++;
    return w->names == 1 ? tn_string(w->shader->job, "%s_%s", w->read->name, kind)
                         : tn_string(w->shader->job, "%s_%s%d", w->read->name, kind, w->names);
}

/* The parts of a stepped address. */
typedef enum part {
    PART_ALL,
    PART_START, /* the same throughout a fragment */
    PART_STEP,  /* what one turn adds */
    PART_REST,
} part;

static tn_index part_of(const writer *w, tn_index index, part wanted)
{
    if (wanted == PART_ALL)
        return index;
    tn_term *terms = TN_NEW(w->shader->job, tn_term, index.term_count);
    tn_index kept = {.constant = wanted == PART_REST ? index.constant : tn_dim_of(0),
                     .terms = terms};
    for (int i = 0; i < index.term_count; i++) {
        const tn_atom *atom = index.terms[i].atom;
        const bool is_turn = atom->kind == TN_ATOM_VARIABLE && strcmp(atom->name, TN_TURN) == 0;
        if (wanted != (is_turn                           ? PART_STEP
                       : is_of_fragment(w->shader, atom) ? PART_START
                                                         : PART_REST))
            continue;
        if (is_turn)
            kept.constant = tn_dim_of((double)index.terms[i].factor);
        else
            terms[kept.term_count++] = index.terms[i];
    }
    return kept;
}

static tn_index slice_index(const writer *w, const tn_source *source)
{
    return tn_index_divide(&w->read->algebra, source->at[source->buffer->tiling.lane_axis], 4);
}

/* The tile along one axis, or NULL if that is always the first. */
static const char *term_string(writer *w, const char *sampler, const tn_source *source, int axis,
                               part wanted)
{
    const tn_tiling *tiling = &source->buffer->tiling;
    if (axis == tiling->lane_axis && tn_shader_asks_if_paired(w->shader, source->buffer))
        return tn_string(w->shader->job, "(%s >> %s_is_paired)",
                         tn_index_string(slice_index(w, source), &w->locals), sampler);
    const tn_index tile =
        part_of(w, tn_tile_of(&w->read->algebra, tiling, source->at, axis), wanted);
    return tn_index_is_zero(tile) ? NULL : tn_address_string(tile, &w->locals);
}

static const char *tile_string(writer *w, const char *sampler, const tn_source *source, part wanted)
{
    const tn_placement *placement = &source->buffer->placement;
    const int count = placement->axis_count;
    tn_text sum = {.job = w->shader->job};
    for (int i = 0; i < count; i++) {
        const char *term = term_string(w, sampler, source, placement->axes[i], wanted);
        if (!term)
            continue;
        tn_text_add(&sum, "%s", sum.length ? " + " : "");
        if (i == count - 1)
            tn_text_add(&sum, "%s", term);
        else
            tn_text_add(&sum, strchr(term, ' ') && *term != '(' ? "(%s) * %s" : "%s * %s", term,
                        tn_shader_stride(w->shader, sampler, i, count));
    }
    return sum.length ? tn_text_string(&sum) : "0";
}

/* Gives the tile as an offset from the cursor, which it defines. */
static const char *tile_at_cursor(writer *w, const char *sampler, const tn_source *source)
{
    tn_shader *shader = w->shader;
    const char *cursor = tn_string(shader->job, "%s_cursor", w->read->name);
    writer start = *w;
    begin_function(&start);
    tn_text_add(&start.body, "    return %s;\n", tile_string(&start, sampler, source, PART_START));
    end_function(&start, "int", tn_string(shader->job, "%s_start", w->read->name), "");
    tn_text_add(&shader->code, "\nint %s;\n", cursor);
    tn_text_add(&shader->cursor_starts, "    %s = %s_start();\n", cursor, w->read->name);
    tn_text_add(&shader->cursor_steps, "    %s += %s;\n", cursor,
                tile_string(w, sampler, source, PART_STEP));
    return tn_string(shader->job, "%s + %s", cursor, tile_string(w, sampler, source, PART_REST));
}

static const char *flat_fetch_string(const writer *w, const char *sampler, const char *element)
{
    return tn_string(w->shader->job, "fetch_flat(%s, %s_row_bits, %s)", sampler, sampler, element);
}

/* The slice that a source wants, out of the words of its packed texel. */
static const char *unpack_string(writer *w, const char *sampler, const tn_source *source,
                                 const char *words)
{
    const tn_tiling *tiling = &source->buffer->tiling;
    const char *slice =
        tn_index_string(tn_slice_in_tile(&w->read->algebra, tiling, source->at), &w->locals);
    if (TN_PACKS_HALVES(tiling))
        return tn_string(w->shader->job, "half_slice(%s, %s)", words, slice);
    return tn_string(w->shader->job, "byte_slice(%s, %s, %s_lowest, %s)", words, slice, sampler,
                     w->read->in_steps ? "1.0" : tn_string(w->shader->job, "%s_scale", sampler));
}

/* Gives a float, or a vec4 if `*whole` comes back true; but for `one_fetch` only the address. */
static const char *fetch_string(writer *w, const tn_source *source, bool *whole)
{
    tn_job *job = w->shader->job;
    tn_algebra *algebra = &w->read->algebra;
    const tn_tiling *tiling = &source->buffer->tiling;
    const char *sampler = tn_shader_bind(w->shader, fresh_name(w, "texture"), source->buffer);
    const char *tile = w->read->has_cursor ? tile_at_cursor(w, sampler, source)
                                           : tile_string(w, sampler, source, PART_ALL);
    w->sampler = sampler;
    if (tiling->flat)
        return w->read->one_fetch ? tile : flat_fetch_string(w, sampler, tile);
    const bool asks = tn_shader_asks_if_paired(w->shader, source->buffer);
    if (asks || tiling->paired)
        tile = tn_string(job, "paired_index(%s, %s, %s, %s_row_bits)", tile,
                         tn_index_string(slice_index(w, source), &w->locals),
                         asks ? tn_string(job, "%s_is_paired", sampler) : "1", sampler);

    const char *layer = tn_index_string(tn_layer_of(algebra, tiling, source->at), &w->locals);
    const char *size = tn_shader_holds_texel_size(w->shader, source->buffer)
                           ? tn_string(job, "%s_texel_size, ", sampler)
                           : "";
    const char *texel = tn_string(job, "%s(%s, %s%s_row_bits, %s, %s)",
                                  w->read->gives_words || tiling->packed ? "fetch_words" : "fetch",
                                  sampler, size, sampler, tile, layer);
    if (w->read->is_held)
        texel = tn_string(job, "%s_texels[offset]", w->read->name);
    if (tiling->packed && !w->read->gives_words)
        texel = unpack_string(w, sampler, source, texel);
    *whole = !w->read->source->scattered && source->lane_axis != TN_NO_AXIS;
    if (*whole)
        return texel;
    return tn_string(job, "%s[%s]", texel,
                     tn_index_string(tn_lane_of(algebra, tiling, source->at), &w->locals));
}

/* A float if the read is scattered, and else a vec4. */
static const char *leaf_string(writer *w, const tn_source *source)
{
    tn_job *job = w->shader->job;
    bool whole = false;
    const char *value =
        source->kind == TN_SOURCE_NUMBER
            ? tn_shader_number(w->shader, fresh_name(w, "value"), source->number)
        : source->kind == TN_SOURCE_COORDINATE
            ? tn_string(job, "float(%s)", tn_index_string(source->at[0], &w->locals))
            : fetch_string(w, source, &whole);
    return whole || w->read->source->scattered ? value : tn_string(job, "vec4(%s)", value);
}

static void write_source(writer *w, const tn_source *source, int indent)
{
    while (source->kind == TN_SOURCE_CHOICE) {
        const bool negative = source->if_negative->kind != TN_SOURCE_CHOICE;
        tn_text_add(&w->body, "%*sif (%s) {\n", indent, "",
                    tn_sign_test_string(source->test, negative, &w->locals));
        write_source(w, negative ? source->if_negative : source->otherwise, indent + 4);
        tn_text_add(&w->body, "%*s}\n", indent, "");
        source = negative ? source->otherwise : source->if_negative;
    }
    tn_text_add(&w->body, "%*sreturn %s;\n", indent, "", leaf_string(w, source));
}

/* "int p, int s" gives "p, s". */
static const char *arguments_for(tn_job *job, const char *parameters)
{
    tn_text arguments = {.job = job};
    for (const char *name = strchr(parameters, ' '); name; name = strchr(name, ' ')) {
        const int length = (int)strcspn(++name, ",");
        tn_text_add(&arguments, "%s%.*s", arguments.length ? ", " : "", length, name);
        name += length + (name[length] ? 2 : 0);
    }
    return tn_text_string(&arguments);
}

/* Gives the call. */
static const char *define_inner(writer *w)
{
    tn_job *job = w->shader->job;
    const bool scattered = w->read->source->scattered;
    const char *parameters = w->read->parameters, *arguments = arguments_for(job, parameters);
    const char *name = tn_string(job, "%s_%s", w->read->name, scattered ? "lane" : "texel");
    write_source(w, w->read->source, 4);
    end_function(w,
                 w->read->one_fetch ? "int"
                 : scattered        ? "float"
                                    : "vec4",
                 name, scattered ? tn_string(job, "%s, int " TN_LANE, parameters) : parameters);
    begin_function(w);
    if (!scattered)
        return tn_string(job, "%s(%s)", name, arguments);
    tn_text call = {.job = job};
    for (int lane = 0; lane < 4; lane++) {
        const char *inner = tn_string(job, "%s(%s, %d)", name, arguments, lane);
        tn_text_add(&call, "%s%s", lane ? ",\n        " : "vec4(\n        ",
                    lane >= w->read->lanes ? "0.0"
                    : w->read->one_fetch   ? flat_fetch_string(w, w->sampler, inner)
                                           : inner);
    }
    return tn_string(job, "%s)", tn_text_string(&call));
}

/* Begins a statement that is only needed where the guard along an axis has something to do. */
static void write_guard_condition(writer *w, int axis)
{
    const tn_inside *inside = &w->read->inside[axis];
    if (inside->parameter)
        tn_text_add(&w->body, "    if (%s < %d || %s >= %d)\n    ", inside->parameter,
                    inside->first, inside->parameter, inside->end);
}

/* The operand's size along a guarded axis, as GLSL. */
static const char *guarded_size(const writer *w, int axis)
{
    const unsigned axes = w->read->guarded_axes;
    int before = 0;
    for (int i = 0; i < axis; i++)
        before += (int)(axes >> i & 1);
    return axes & (axes - 1)
               ? tn_string(w->shader->job, "%s_size.%c", w->read->name, "xyzw"[before])
               : tn_string(w->shader->job, "%s_size", w->read->name);
}

/* Selects rather than branches, as the fetch outside is harmless and the border is thin. */
static void write_guards(writer *w)
{
    tn_read *read = w->read;
    const char *fill = tn_shader_number(w->shader, fresh_name(w, "fill"), tn_dim_of(read->fill));
    tn_dim bounds[4];
    int count = 0;
    for (int axis = 0; axis < read->operand.shape.rank; axis++) {
        if (!(read->guarded_axes >> axis & 1))
            continue;
        bounds[count++] = read->operand.shape.dims[axis];
        if (read->skipped_axes >> axis & 1)
            continue;
        const bool by_lane = tn_index_varies_by_lane(read->at[axis]);
        const tn_index first = tn_index_scale_add(&read->algebra, tn_index_lane(&read->algebra),
                                                  -(int)by_lane, read->at[axis]);
        write_guard_condition(w, axis);
        tn_text_add(&w->body, "    value = %s(value, %s, %s, %s);\n",
                    by_lane ? "fill_lanes_outside" : "fill_outside",
                    tn_index_string(first, &w->locals), guarded_size(w, axis), fill);
    }
    tn_shader_ints(w->shader, tn_string(w->shader->job, "%s_size", read->name), bounds, count);
}

static void define_is_inside(writer *w)
{
    const tn_read *read = w->read;
    begin_function(w);
    tn_text_add(&w->body, "    bool inside = true;\n");
    for (int axis = 0; axis < read->operand.shape.rank; axis++) {
        if (!(read->skipped_axes >> axis & 1))
            continue;
        write_guard_condition(w, axis);
        tn_text_add(&w->body, "    inside = inside && uint(%s) < uint(%s);\n",
                    tn_index_string(read->at[axis], &w->locals), guarded_size(w, axis));
    }
    tn_text_add(&w->body, "    return inside;\n");
    end_function(w, "bool", tn_string(w->shader->job, "%s_is_inside", read->name),
                 read->parameters);
}

static void define_accessor(tn_shader *shader, tn_read *read)
{
    writer w = {.shader = shader, .read = read};
    begin_function(&w);
    const char *value = read->source->scattered || read->source->kind == TN_SOURCE_CHOICE
                            ? define_inner(&w)
                            : leaf_string(&w, read->source);
    if (read->through)
        value = tn_string(shader->job, "%s(%s)", read->through, value);
    if (read->guarded_axes) {
        tn_text_add(&w.body, "    vec4 value = %s;\n", value);
        write_guards(&w);
        value = "value";
    }
    tn_text_add(&w.body, "    return %s;\n", value);
    end_function(&w, read->gives_words ? "uvec4" : "vec4", read->name, read->parameters);
    if (read->skipped_axes)
        define_is_inside(&w);
}

bool tn_define_read(tn_shader *shader, const char *name)
{
    tn_read *read = tn_find_read(shader->stage, name);
    if (read)
        define_accessor(shader, read);
    return read != NULL;
}

/* Gives GLSL for the value of one of the epilogue's inputs, which it may fetch in `body`. */
static const char *define_epilogue_input(tn_shader *shader, int input, tn_text *body)
{
    tn_job *job = shader->job;
    const tn_node *node = shader->stage->epilogue;
    tn_read *read = shader->stage->epilogue_reads[input];
    if (!read) {
        const char *name = tn_string(job, "operand%d", input - node->operand_count);
        return tn_string(job, "vec4(%s)",
                         tn_shader_number(shader, name, tn_dim_of(node->inputs[input]->values[0])));
    }
    define_accessor(shader, read);
    tn_text_add(body, "    vec4 %s_value = %s(p, s);\n", read->name, read->name);
    return tn_string(job, "%s_value", read->name);
}

void tn_define_epilogue(tn_shader *shader)
{
    const tn_node *node = shader->stage->epilogue;
    tn_text body = {.job = shader->job};
    const char *last = "value";
    if (tn_define_read(shader, "earlier")) /* see schedule/parts.h */
        tn_text_add(&body, "    value += earlier(p, s);\n");
    if (node) {
        const char **inputs = TN_NEW(shader->job, const char *, node->input_count);
        for (int i = node->operand_count; i < node->input_count; i++)
            inputs[i] = define_epilogue_input(shader, i, &body);
        last = tn_print_steps(&shader->operators, node, inputs, &body);
    }
    tn_text_add(&shader->code, "\nvec4 epilogue(vec4 value, int p, int s) {\n%s    return %s;\n}\n",
                tn_text_string(&body), last);
}
