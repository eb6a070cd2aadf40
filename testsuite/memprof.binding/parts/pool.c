/* An allocator that needs nothing of libc. It takes its blocks back last in, first out. */
#include <stddef.h>
#include <string.h>

#ifndef NAME
#define NAME(name) name
#endif
#ifndef POOL_SIZE
#define POOL_SIZE (1 << 20)
#endif

static _Alignas(16) char pool[POOL_SIZE];
static size_t used;

static void *take(size_t size)
{
    size_t *header = (size_t *)(pool + used);
    *header = size;
    used += 16 + (size + 15) / 16 * 16;
    return (char *)header + 16;
}

static size_t size_of(void *block)
{
    return *(size_t *)((char *)block - 16);
}

#ifdef INDIRECT
static void *(*choose(void))(size_t)
{
    return take;
}
void *NAME(malloc)(size_t) __attribute__((ifunc("choose")));
#else
void *NAME(malloc)(size_t size)
{
    return take(size);
}
#endif

void pool_give_back(void *block)
{
    if (block && (char *)block + (size_of(block) + 15) / 16 * 16 == pool + used)
        used = (size_t)((char *)block - pool) - 16;
}

void NAME(free)(void *block)
{
    pool_give_back(block);
}

void *NAME(calloc)(size_t count, size_t size)
{
    return memset(take(count * size), 0, count * size);
}

void *NAME(realloc)(void *block, size_t size)
{
    void *result = take(size);
    return block ? memcpy(result, block, size < size_of(block) ? size : size_of(block)) : result;
}

void *(*pool_malloc)(size_t) = NAME(malloc);
void (*const pool_free)(void *) = NAME(free);
