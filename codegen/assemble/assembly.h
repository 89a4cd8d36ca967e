/* What the parts of assembling share. */
#ifndef TN_ASSEMBLE_ASSEMBLY_H
#define TN_ASSEMBLE_ASSEMBLY_H

#include "schedule/schedule.h"
#include "size/table.h"

#include <string.h>

typedef struct tn_assembly {
    tn_job *job;
    const tn_schedule *schedule;
    tn_plan *plan;
    tn_size_table *table;
} tn_assembly;

/* Each copies into the plan's arena, which outlives the job. NULL items give zeros. */
static inline void *tn_keep(const tn_assembly *a, const void *items, size_t count, size_t size)
{
    return tn_copy_in(a->job, &a->plan->arena, items, count, size);
}

static inline const char *tn_keep_string(const tn_assembly *a, const char *string)
{
    return tn_keep(a, string, strlen(string) + 1, 1);
}

/* The value for an int field of the plan, as tn_size_table_bind gives it. */
static inline int tn_bind_int(const tn_assembly *a, tn_size_field field, int index, int part,
                              tn_dim dim)
{
    return (int)tn_size_table_bind(a->table, field, index, part, dim);
}

/* Sets the plan's programs, draws and uniform blocks. */
void tn_assemble_draws(const tn_assembly *a);

/* Sets the plan's textures, with the constants packed into theirs. */
void tn_assemble_textures(const tn_assembly *a);

/* For a texture of floats that has its data. NULL unless short spans of it each have a scale. */
const tn_codes *tn_code_blocks(const tn_assembly *a, const tn_texture *texture);

/* A buffer in the plan's terms. `tensor` is its number there, as for tn_size_field. */
tn_stored_tensor tn_assemble_tensor(const tn_assembly *a, const tn_buffer *buffer, int tensor);

#endif
