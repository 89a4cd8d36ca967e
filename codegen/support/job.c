#include "support/job.h"

#include <string.h>

/* Apart from tn_job_run because a local that changes after setjmp is indeterminate after a jump. */
static void attempt(tn_job *job, void (*work)(tn_job *job, void *context), void *context)
{
    if (!setjmp(job->escape))
        work(job, context);
}

tn_status tn_job_run(tn_arena *arena, void (*work)(tn_job *job, void *context), void *context,
                     tn_error *error)
{
    tn_job job = {.arena = arena};
    attempt(&job, work, context);
    if (job.error.status && error)
        *error = job.error;
    return job.error.status;
}

void tn_fail(tn_job *job, tn_status status, const char *format, ...)
{
    tn_error cause;
    va_list arguments;
    va_start(arguments, format);
    tn_error_setv(&cause, status, format, arguments);
    va_end(arguments);
    if (job->subject)
        tn_error_set(&job->error, status, "%.300s: %s", job->subject, cause.message);
    else
        job->error = cause;
    longjmp(job->escape, 1);
}

void *tn_alloc_in(tn_job *job, tn_arena *arena, size_t count, size_t size)
{
    if ((double)count * (double)size + (double)arena->total > (double)TN_MAX_ARENA_BYTES)
        tn_fail(job, TN_ERROR_UNSUPPORTED,
                "the model needs more than the limit of %d GiB of memory",
                (int)(TN_MAX_ARENA_BYTES >> 30));
    void *memory = tn_arena_alloc(arena, count, size);
    if (!memory)
        tn_fail(job, TN_ERROR_MEMORY, "out of memory");
    return memory;
}

void *tn_alloc(tn_job *job, size_t count, size_t size)
{
    return tn_alloc_in(job, job->arena, count, size);
}

void *tn_copy_in(tn_job *job, tn_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = tn_alloc_in(job, arena, count, size);
    return items ? memcpy(copy, items, count * size) : copy;
}

void *tn_copy(tn_job *job, const void *items, size_t count, size_t size)
{
    return tn_copy_in(job, job->arena, items, count, size);
}

/* The capacity is not stored: it is the count rounded up to a power of two. */
void *tn_grow(tn_job *job, void *items, int count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *grown = tn_alloc(job, count ? 2 * (size_t)count : 1, size);
    return count ? memcpy(grown, items, count * size) : grown;
}
