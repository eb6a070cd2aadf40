/* SPDX-License-Identifier: 0BSD */
#include "sys/hash.h"

static size_t bucket_of(const struct memprof_link *link, size_t mask)
{
    return memprof_hash_words(link->first, link->second) & mask;
}

static void chain(struct memprof_link **bucket, struct memprof_link *link)
{
    link->next = *bucket;
    atomic_thread_fence(memory_order_release);
    *bucket = link;
}

static void grow(struct memprof_hash *hash, struct memprof_arena *arena)
{
    size_t mask = hash->mask * 4 + 3 < 63 ? 63 : hash->mask * 4 + 3;
    struct memprof_link **buckets = memprof_arena_take(arena, (mask + 1) * sizeof(void *));
    if (!buckets)
        return;
    for (size_t i = 0; hash->mask && i <= hash->mask; i++) {
        for (struct memprof_link *link = hash->buckets[i], *next; link; link = next) {
            next = link->next;
            chain(&buckets[bucket_of(link, mask)], link);
        }
    }
    hash->buckets = buckets;
    atomic_thread_fence(memory_order_release);
    hash->mask = mask;
}

bool memprof_hash_insert(struct memprof_hash *hash, struct memprof_arena *arena,
                         struct memprof_link *link)
{
    if (hash->count >= hash->mask)
        grow(hash, arena);
    if (!hash->mask)
        return false;
    chain(&hash->buckets[bucket_of(link, hash->mask)], link);
    hash->count++;
    return true;
}

void memprof_hash_remove(struct memprof_hash *hash, struct memprof_link *link)
{
    struct memprof_link **place = &hash->buckets[bucket_of(link, hash->mask)];
    while (*place != link)
        place = &(*place)->next;
    *place = link->next;
    hash->count--;
}

void *memprof_hash_next(const struct memprof_hash *hash, const struct memprof_link *link)
{
    if (link && link->next)
        return link->next;
    for (size_t i = link ? bucket_of(link, hash->mask) + 1 : 0; hash->mask && i <= hash->mask; i++)
        if (hash->buckets[i])
            return hash->buckets[i];
    return NULL;
}
