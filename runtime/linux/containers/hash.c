/* SPDX-License-Identifier: 0BSD */
#include "containers/hash.h"

void memprof_hash_grow(struct memprof_hash *hash, struct memprof_arena *arena)
{
    size_t mask = hash->mask * 4 + 3 < 63 ? 63 : hash->mask * 4 + 3;
    struct memprof_link **buckets = memprof_arena_take(arena, (mask + 1) * sizeof(void *));
    if (!buckets)
        return;
    for (size_t i = 0; hash->mask && i <= hash->mask; i++) {
        for (struct memprof_link *link = hash->buckets[i], *next; link; link = next) {
            next = link->next;
            memprof_hash_chain(&buckets[memprof_hash_bucket(link, mask)], link);
        }
    }
    hash->buckets = buckets;
    atomic_thread_fence(memory_order_release);
    hash->mask = mask;
}

void *memprof_hash_next(const struct memprof_hash *hash, const struct memprof_link *link)
{
    if (link && link->next)
        return link->next;
    for (size_t i = link ? memprof_hash_bucket(link, hash->mask) + 1 : 0;
         hash->mask && i <= hash->mask; i++)
        if (hash->buckets[i])
            return hash->buckets[i];
    return NULL;
}
