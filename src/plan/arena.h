/* Allocations that are all freed at once. A zeroed arena is empty and ready. */
#ifndef TN_PLAN_ARENA_H
#define TN_PLAN_ARENA_H

#include <stddef.h>

typedef struct tn_arena {
    struct tn_arena_block *blocks;
    size_t total; /* bytes taken from the system */
} tn_arena;

/* Zeroed and aligned for any type. NULL only if memory runs out or count * size overflows. */
void *tn_arena_alloc(tn_arena *arena, size_t count, size_t size);
void tn_arena_free(tn_arena *arena);

#endif
