/* SPDX-License-Identifier: 0BSD */
/* A hash table keyed by two words. Entries begin with their link and never
   move, and outgrown buckets stay readable: a look-up that an insertion
   interrupts may miss, but does no harm. */
#ifndef MEMPROF_CONTAINERS_HASH_H
#define MEMPROF_CONTAINERS_HASH_H

#include "sys/system.h"

/* 2^64 over the golden ratio: multiplying by it spreads a key's bits upwards. */
#define MEMPROF_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

struct memprof_link {
    uintptr_t first, second;
    struct memprof_link *next;
};

struct memprof_hash {
    struct memprof_link **buckets;
    size_t mask, count;
};

MEMPROF_INLINE size_t memprof_hash_words(uintptr_t first, uintptr_t second)
{
    const uintptr_t golden = (uintptr_t)(MEMPROF_GOLDEN >> (64 - 8 * sizeof first)) | 1;
    uintptr_t mixed = (first * 31 + second) * golden;
    return mixed ^ mixed >> 4 * sizeof first;
}

MEMPROF_INLINE void *memprof_hash_find(const struct memprof_hash *hash, uintptr_t first,
                                       uintptr_t second)
{
    size_t mask = hash->mask;
    if (unlikely(!mask))
        return NULL;
    atomic_thread_fence(memory_order_acquire);
    struct memprof_link *link = hash->buckets[memprof_hash_words(first, second) & mask];
    while (link && (link->first != first || link->second != second))
        link = link->next;
    return link;
}

MEMPROF_INLINE size_t memprof_hash_bucket(const struct memprof_link *link, size_t mask)
{
    return memprof_hash_words(link->first, link->second) & mask;
}

MEMPROF_INLINE void memprof_hash_chain(struct memprof_link **bucket, struct memprof_link *link)
{
    link->next = *bucket;
    atomic_thread_fence(memory_order_release);
    *bucket = link;
}

void memprof_hash_grow(struct memprof_hash *hash, struct memprof_arena *arena);

/* Adds an entry whose key is set. False if there is no memory. */
MEMPROF_INLINE bool memprof_hash_insert(struct memprof_hash *hash, struct memprof_arena *arena,
                                        struct memprof_link *link)
{
    if (unlikely(hash->count >= hash->mask))
        memprof_hash_grow(hash, arena);
    if (!hash->mask)
        return false;
    memprof_hash_chain(&hash->buckets[memprof_hash_bucket(link, hash->mask)], link);
    hash->count++;
    return true;
}

/* Removes the entry with this key, and returns it. Null if there is none. */
MEMPROF_INLINE void *memprof_hash_take(struct memprof_hash *hash, uintptr_t first, uintptr_t second)
{
    if (unlikely(!hash->mask))
        return NULL;
    struct memprof_link **place = &hash->buckets[memprof_hash_words(first, second) & hash->mask];
    while (*place && ((*place)->first != first || (*place)->second != second))
        place = &(*place)->next;
    struct memprof_link *link = *place;
    if (link) {
        *place = link->next;
        hash->count--;
    }
    return link;
}

/* Its buckets stay, for a look-up that was interrupted. */
MEMPROF_INLINE void memprof_hash_clear(struct memprof_hash *hash)
{
    hash->mask = hash->count = 0;
}

/* The entry after LINK, in no useful order; null gives the first. */
void *memprof_hash_next(const struct memprof_hash *hash, const struct memprof_link *link);

#endif
