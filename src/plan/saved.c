/* The saved form of a plan. One walk over the plan both writes and reads it, so the two agree.
 *
 * A file is the magic, a version, a checksum of all that follows, and one record. Numbers are
 * little-endian and take 32 bits unless they count bytes or products. A string or an array starts
 * with its length. A record starts with its size, and a reader skips what it does not know at the
 * end of one: so a field that older players may ignore is appended to its record, and any other
 * change takes a new version.
 *
 * Version 2 adds the draw budget, the work of each draw, the table of open sizes, states, the
 * footers of outputs with their checks, codes for weights, and packed tiles. Version 3 adds tiles
 * of packed half floats, and pairs that lie one above the other. */
#include "plan/check.h"
#include "plan/codes.h"
#include "plan/error.h"
#include "plan/hash.h"

#include <string.h>

static const unsigned char MAGIC[8] = {0x89, 'T', 'N', 'P', 'L', 'A', 'N', '\n'};

enum {
    OLDEST_VERSION = 1,
    VERSION = 3,
    HEADER_BYTES = 16,
};

/* While saving, nothing is stored through a pointer into the plan. */
typedef struct stream {
    tn_plan *plan;
    bool loading;
    uint32_t version;
    unsigned char *bytes; /* NULL while only measuring */
    size_t at, end;       /* `end` is that of the record being loaded */
    tn_status status;     /* after a failure, everything loads as zero */
} stream;

static bool can_load(stream *s, uint64_t count, size_t size)
{
    if (s->status == TN_OK && count > (s->end - s->at) / size)
        s->status = TN_ERROR_INVALID;
    return s->status == TN_OK;
}

static void require(stream *s, bool condition)
{
    if (s->loading && s->status == TN_OK && !condition)
        s->status = TN_ERROR_INVALID;
}

static void copy_little_endian(unsigned char *to, const unsigned char *from, size_t count,
                               size_t size)
{
    const uint16_t one = 1;
    if (*(const unsigned char *)&one) {
        memcpy(to, from, count * size);
        return;
    }
    for (size_t i = 0; i < count * size; i++)
        to[i] = from[i ^ (size - 1)];
}

static void io_numbers(stream *s, void *numbers, size_t count, size_t size)
{
    if (!count || (s->loading && !can_load(s, count, size)))
        return;
    if (s->loading)
        copy_little_endian(numbers, s->bytes + s->at, count, size);
    else if (s->bytes)
        copy_little_endian(s->bytes + s->at, numbers, count, size);
    s->at += count * size;
}

/* For any integer, enum or bool that 32 bits hold. */
#define IO_INT(s, field)                                                                           \
    do {                                                                                           \
        int32_t number = (int32_t)(field);                                                         \
        io_numbers(s, &number, 1, sizeof number);                                                  \
        if ((s)->loading)                                                                          \
            (field) = number;                                                                      \
    } while (0)

/* Gives the array that `pointer` points to, first making it if the plan is being loaded. Every item
 * takes `least_bytes` of the file, which bounds the memory that a small file can claim. */
static void *io_allocate(stream *s, void *pointer, uint64_t count, size_t size, size_t least_bytes)
{
    void *items = NULL;
    if (!s->loading) {
        memcpy(&items, pointer, sizeof items);
    } else if (can_load(s, count, least_bytes)) {
        items = tn_arena_alloc(&s->plan->arena, count + 1, size);
        s->status = items ? TN_OK : TN_ERROR_MEMORY;
        memcpy(pointer, &items, sizeof items);
    }
    return items;
}

static void io_block(stream *s, void *pointer, uint64_t count, size_t size)
{
    void *numbers = io_allocate(s, pointer, count, size, size);
    if (numbers)
        io_numbers(s, numbers, count, size);
}

static void io_string(stream *s, const char **string)
{
    uint32_t length = *string ? (uint32_t)strlen(*string) : 0;
    io_numbers(s, &length, 1, sizeof length);
    io_block(s, string, length, 1);
}

typedef void (*record_fn)(stream *s, void *item);

static void io_record(stream *s, record_fn fields, void *item)
{
    uint64_t size = 0;
    io_numbers(s, &size, 1, sizeof size);
    const size_t start = s->at, outer_end = s->end;
    if (!s->loading) {
        fields(s, item);
        size = s->at - start;
        if (s->bytes)
            copy_little_endian(s->bytes + start - sizeof size, (unsigned char *)&size, 1, 8);
    } else if (can_load(s, size, 1)) {
        s->end = start + size;
        fields(s, item);
        s->at = s->end;
        s->end = outer_end;
    }
}

static void io_records(stream *s, int *count, void *pointer, size_t size, record_fn fields)
{
    IO_INT(s, *count);
    char *items = io_allocate(s, pointer, (uint32_t)*count, size, sizeof(uint64_t));
    for (int i = 0; i < *count && s->status == TN_OK; i++)
        io_record(s, fields, items + i * size);
}

#define IO_RECORDS(s, count, items, fields)                                                        \
    io_records(s, &(count), &(items), sizeof *(items), fields)

static void io_name(stream *s, void *item)
{
    io_string(s, item);
}

static void io_shape(stream *s, tn_shape *shape)
{
    IO_INT(s, shape->rank);
    require(s, shape->rank >= 0 && shape->rank <= TN_MAX_RANK);
    io_numbers(s, shape->dims, shape->rank, sizeof(int));
}

static void io_tensor(stream *s, void *item)
{
    tn_stored_tensor *tensor = item;
    tn_layout *layout = &tensor->layout;
    IO_INT(s, tensor->texture);
    io_shape(s, &layout->shape);
    io_numbers(s, layout->strides, layout->shape.rank, sizeof(int));
    IO_INT(s, layout->flat);
    IO_INT(s, layout->paired);
    IO_INT(s, layout->lane_axis);
    IO_INT(s, layout->pixel_axis);
    IO_INT(s, layout->tile_pixels);
    IO_INT(s, layout->tile_slices);
    IO_INT(s, layout->row_bits);
    IO_INT(s, layout->width);
    IO_INT(s, layout->height);
    if (s->version >= 2) {
        IO_INT(s, layout->packed);
        io_numbers(s, &layout->lowest, 1, sizeof(float));
        io_numbers(s, &layout->scale, 1, sizeof(float));
    }
}

/* A texture that has codes is saved as those alone. */
static void io_codes(stream *s, tn_texture *texture)
{
    require(s, texture->format == TN_RGBA32F);
    tn_codes *codes = io_allocate(s, &texture->codes, 1, sizeof *codes, 1);
    if (!codes)
        return;
    IO_INT(s, codes->span);
    IO_INT(s, codes->offset);
    require(s, codes->span >= 0);
    const uint64_t count = tn_texture_bytes(texture) / sizeof(float);
    float *values = io_allocate(s, &texture->data, count, sizeof(float), tn_code_bytes(codes));
    io_block(s, &codes->scales, tn_scale_count(texture, codes), sizeof(float));
    io_block(s, &codes->data, count, tn_code_bytes(codes));
    if (s->loading && s->status == TN_OK)
        tn_decode_texture(texture, values);
}

static void io_texture(stream *s, void *item)
{
    tn_texture *texture = item;
    bool has_data = texture->data != NULL, has_codes = has_data && texture->codes;
    IO_INT(s, texture->format);
    IO_INT(s, texture->width);
    IO_INT(s, texture->height);
    IO_INT(s, texture->layers);
    IO_INT(s, has_data);
    if (s->version >= 2 && has_data)
        IO_INT(s, has_codes);
    require(s, !has_data || tn_texture_is_valid(texture));
    const size_t lane_bytes = tn_texel_bytes(texture->format) / 4;
    if (has_codes)
        io_codes(s, texture);
    else if (has_data)
        io_block(s, &texture->data, tn_texture_bytes(texture) / lane_bytes, lane_bytes);
}

static void io_uniform(stream *s, void *item)
{
    tn_uniform *uniform = item;
    io_string(s, &uniform->name);
    IO_INT(s, uniform->is_float);
    IO_INT(s, uniform->components);
}

static void io_program(stream *s, void *item)
{
    tn_program *program = item;
    io_string(s, &program->source);
    IO_RECORDS(s, program->sampler_count, program->samplers, io_name);
    IO_RECORDS(s, program->uniform_count, program->uniforms, io_uniform);
}

static void io_draw(stream *s, void *item)
{
    tn_draw *draw = item;
    IO_INT(s, draw->program);
    IO_INT(s, draw->target);
    IO_INT(s, draw->width);
    IO_INT(s, draw->height);
    IO_INT(s, draw->layers);
    IO_INT(s, draw->blend);
    IO_INT(s, draw->block);
    if (s->version >= 2)
        IO_INT(s, draw->work);
    require(s, draw->program >= 0 && draw->program < s->plan->info.program_count);
    if (s->status != TN_OK)
        return;
    const tn_program *program = &s->plan->programs[draw->program];
    io_block(s, &draw->textures, program->sampler_count, sizeof(int));
    io_block(s, &draw->values, (uint64_t)program->uniform_count * 4, sizeof(int32_t));
}

static void io_pass(stream *s, void *item)
{
    tn_pass *pass = item;
    tn_pass_info *info = &pass->info;
    io_string(s, &info->name);
    io_string(s, &info->kernel);
    IO_INT(s, info->added);
    IO_INT(s, info->node_count);
    io_block(s, &info->nodes, (uint32_t)info->node_count, sizeof(int));
    IO_RECORDS(s, info->activation_count, info->activations, io_name);
    IO_INT(s, pass->first_draw);
    IO_INT(s, info->draw_count);
    IO_INT(s, info->program);
    IO_INT(s, info->blend);
    io_string(s, &info->blend_reason);
    io_numbers(s, &info->macs, 1, sizeof(uint64_t));
    io_numbers(s, &info->bytes_read, 1, sizeof(uint64_t));
    io_numbers(s, &info->bytes_written, 1, sizeof(uint64_t));
    io_shape(s, &info->shape);
    io_record(s, io_tensor, &pass->result);
}

static void io_port(stream *s, void *item)
{
    tn_port *port = item;
    tn_port_info *info = &port->info;
    io_string(s, &info->name);
    IO_INT(s, info->type);
    io_shape(s, &info->shape);
    IO_INT(s, info->fixed);
    io_numbers(s, &info->scale, 1, sizeof(float));
    IO_INT(s, info->zero_point);
    io_record(s, io_tensor, &port->tensor);
    require(s, tn_type_size(info->type) && (!info->fixed || tn_shape_is_valid(&info->shape)));
    if (info->fixed && s->status == TN_OK)
        io_block(s, &port->fixed_data, tn_shape_count(&info->shape), tn_type_size(info->type));
    if (s->version >= 2) {
        IO_INT(s, port->has_footer);
        IO_INT(s, port->counted_axes);
    }
}

static void io_check(stream *s, void *item)
{
    io_string(s, item);
}

static void io_state(stream *s, void *item)
{
    tn_state *state = item;
    IO_INT(s, state->info.input);
    IO_INT(s, state->info.output);
    IO_INT(s, state->from);
    IO_INT(s, state->to);
    IO_INT(s, state->initial);
}

static void io_node(stream *s, void *item)
{
    tn_node_info *node = item;
    io_string(s, &node->name);
    io_string(s, &node->op);
    IO_INT(s, node->status);
    IO_INT(s, node->pass);
}

static void io_size_row(stream *s, void *item)
{
    tn_size_row *row = item;
    IO_INT(s, row->op);
    if (row->op == TN_SIZE_NUMBER)
        io_numbers(s, &row->number, 1, sizeof(double));
    else
        io_numbers(s, row->operands, 3, sizeof(int));
}

static void io_size_constraint(stream *s, void *item)
{
    tn_size_constraint *constraint = item;
    IO_INT(s, constraint->relation);
    IO_INT(s, constraint->left);
    IO_INT(s, constraint->right);
    io_string(s, &constraint->text);
}

static void io_size_binding(stream *s, void *item)
{
    tn_size_binding *binding = item;
    IO_INT(s, binding->field);
    IO_INT(s, binding->index);
    IO_INT(s, binding->part);
    IO_INT(s, binding->row);
}

static void io_sizing(stream *s, tn_sizing *sizing)
{
    IO_RECORDS(s, sizing->row_count, sizing->rows, io_size_row);
    IO_RECORDS(s, sizing->constraint_count, sizing->constraints, io_size_constraint);
    IO_RECORDS(s, sizing->binding_count, sizing->bindings, io_size_binding);
}

static void io_plan(stream *s, void *item)
{
    tn_plan *plan = item;
    tn_plan_info *counts = &plan->info;
    if (s->version >= 2)
        io_numbers(s, &plan->draw_budget, 1, sizeof(uint64_t));
    IO_RECORDS(s, plan->texture_count, plan->textures, io_texture);
    IO_INT(s, plan->block_count);
    io_block(s, &plan->blocks, (uint64_t)(uint32_t)plan->block_count * 4 * TN_BLOCK_TEXELS,
             sizeof(float));
    IO_RECORDS(s, counts->program_count, plan->programs, io_program);
    IO_RECORDS(s, counts->draw_count, plan->draws, io_draw);
    IO_RECORDS(s, counts->pass_count, plan->passes, io_pass);
    IO_RECORDS(s, counts->input_count, plan->inputs, io_port);
    IO_RECORDS(s, counts->output_count, plan->outputs, io_port);
    IO_RECORDS(s, counts->node_count, plan->nodes, io_node);
    if (s->version >= 2) {
        io_sizing(s, &plan->sizing);
        IO_RECORDS(s, counts->state_count, plan->states, io_state);
        IO_RECORDS(s, plan->check_count, plan->checks, io_check);
    }
}

static uint32_t checksum(const unsigned char *file, size_t size)
{
    return tn_hash(file + HEADER_BYTES, size - HEADER_BYTES);
}

size_t tn_plan_save(const tn_plan *plan, void *data, size_t capacity)
{
    stream s = {.plan = (tn_plan *)plan, .version = VERSION, .at = HEADER_BYTES};
    io_record(&s, io_plan, s.plan);
    const size_t size = s.at;
    if (!data || size > capacity)
        return size;
    s.bytes = data;
    s.at = HEADER_BYTES;
    io_record(&s, io_plan, s.plan);
    memcpy(data, MAGIC, sizeof MAGIC);
    s.at = sizeof MAGIC;
    io_numbers(&s, (uint32_t[]){VERSION, checksum(data, size)}, 2, sizeof(uint32_t));
    return size;
}

static tn_status check_header(stream *s, tn_error *error)
{
    uint32_t sum = 0;
    if (!s->bytes || s->end < HEADER_BYTES || memcmp(s->bytes, MAGIC, sizeof MAGIC) != 0)
        return tn_error_set(error, TN_ERROR_INVALID, "this is not a saved texelnet plan");
    s->at = sizeof MAGIC;
    io_numbers(s, &s->version, 1, sizeof s->version);
    io_numbers(s, &sum, 1, sizeof sum);
    if (s->version < OLDEST_VERSION || s->version > VERSION)
        return tn_error_set(error, TN_ERROR_UNSUPPORTED,
                            "the plan has format version %u, and texelnet %s reads %d to %d",
                            (unsigned)s->version, TN_VERSION, OLDEST_VERSION, VERSION);
    if (sum != checksum(s->bytes, s->end))
        return tn_error_set(error, TN_ERROR_INVALID,
                            "the plan is damaged or cut short: its checksum is wrong");
    return TN_OK;
}

/* Version 1 has only each pass's products. With their fetches, they are a few times as much work.
 */
static void estimate_work(tn_plan *plan)
{
    const double work_per_product = 4, work_per_texel = 128;
    for (int i = 0; i < plan->info.pass_count; i++) {
        const tn_pass *pass = &plan->passes[i];
        for (int k = 0; k < pass->info.draw_count; k++) {
            tn_draw *draw = &plan->draws[pass->first_draw + k];
            const double products =
                (double)pass->info.macs / pass->info.draw_count / draw->width / draw->height;
            const double work = work_per_product * products + work_per_texel * draw->layers;
            draw->work = work < INT32_MAX ? (int)work : INT32_MAX;
        }
    }
}

tn_status tn_plan_load(const void *data, size_t size, tn_plan **plan, tn_error *error)
{
    *plan = NULL;
    stream s = {.loading = true, .bytes = (unsigned char *)data, .end = size};
    const tn_status status = check_header(&s, error);
    if (status != TN_OK)
        return status;
    s.plan = tn_plan_create();
    if (!s.plan)
        return tn_out_of_memory(error);
    io_record(&s, io_plan, s.plan);
    const char *fault =
        s.status == TN_OK ? tn_plan_fault(s.plan) : "a record has an impossible size or count";
    if (fault) {
        tn_plan_destroy(s.plan);
        return s.status == TN_ERROR_MEMORY
                   ? tn_out_of_memory(error)
                   : tn_error_set(error, TN_ERROR_INVALID, "the plan is damaged: %s", fault);
    }
    if (s.version == 1)
        estimate_work(s.plan);
    tn_plan_summarize(s.plan);
    *plan = s.plan;
    return TN_OK;
}
