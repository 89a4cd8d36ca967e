#include "plan/arena.h"

#include <stdint.h>
#include <stdlib.h>

/* Under AddressSanitizer each allocation is a block, so that it sees an overrun. */
#if defined(__SANITIZE_ADDRESS__) || defined(TN_SANITIZE)
enum {
    SHARED_BLOCK_BYTES = 0
};
#else
enum {
    SHARED_BLOCK_BYTES = 64 * 1024
};
#endif

typedef struct tn_arena_block {
    struct tn_arena_block *next;
    size_t used, capacity;
    max_align_t data[];
} tn_arena_block;

static tn_arena_block *add_block(tn_arena *arena, tn_arena_block **link, size_t capacity)
{
    tn_arena_block *block = calloc(1, sizeof *block + capacity);
    if (!block)
        return NULL;
    block->capacity = capacity;
    block->next = *link;
    *link = block;
    arena->total += capacity;
    return block;
}

void *tn_arena_alloc(tn_arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        return NULL;
    const size_t bytes = count * size, align = _Alignof(max_align_t);
    tn_arena_block *block = arena->blocks;
    if (bytes >= SHARED_BLOCK_BYTES / 4 + 1)
        block = add_block(arena, block ? &block->next : &arena->blocks, bytes);
    else if (!block || block->used + bytes > block->capacity)
        block = add_block(arena, &arena->blocks, SHARED_BLOCK_BYTES);
    if (!block)
        return NULL;
    void *memory = (char *)block->data + block->used;
    block->used += (bytes + align - 1) / align * align;
    return memory;
}

void tn_arena_free(tn_arena *arena)
{
    tn_arena_block *block = arena->blocks;
    *arena = (tn_arena){0}; /* first, since the arena may lie in one of its own blocks */
    while (block) {
        tn_arena_block *next = block->next;
        free(block);
        block = next;
    }
}
