#ifndef TN_PLAN_HASH_H
#define TN_PLAN_HASH_H

#include <stddef.h>
#include <stdint.h>

/* 32-bit FNV-1a. Saved plans hold it, so it must not change. */
static inline uint32_t tn_hash(const void *bytes, size_t size)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619u;
    return hash;
}

#endif
