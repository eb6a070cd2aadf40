/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An allocator whose heap is an array. It never hands out the same memory twice. */
#include <string.h>

static _Alignas(16) char heap[1 << 16];
static size_t used;

void *malloc(size_t size)
{
    size_t *header = (size_t *)(heap + used);
    *header = size;
    used += 16 + (size + 15) / 16 * 16;
    return (char *)header + 16;
}

void free(void *block)
{
    (void)block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    size_t old_size = block ? *(size_t *)((char *)block - 16) : 0;
    void *result = malloc(size);
    return block ? memcpy(result, block, size < old_size ? size : old_size) : result;
}
