/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Valid as C and as C++. The first six functions are wrappers, and the last three are not. */
#include <check.h>
#include <stdlib.h>
#include <string.h>

NOINLINE void *by_tail_call(size_t size)
{
    return malloc(size);
}

NOINLINE void *resized(void *old, size_t size)
{
    void *block = realloc(old, size);
    CHECK(block);
    return block;
}

NOINLINE void *with_header(size_t size)
{
    size_t *header = (size_t *)malloc(size + sizeof *header);
    *header = size;
    return header + 1;
}

NOINLINE void *aligned(size_t size)
{
    void *block;
    return posix_memalign(&block, 64, size) == 0 ? block : NULL;
}

NOINLINE char *bytes(size_t size)
{
    char *block = (char *)malloc(size);
    CHECK(block);
    return block;
}

NOINLINE char *copied(const char *text)
{
    char *copy = strdup(text);
    CHECK(copy);
    return copy;
}

NOINLINE char *starred(const char *text)
{
    char *copy = strdup(text);
    for (char *letter = copy; *letter; letter++)
        *letter = '*';
    return copy;
}

NOINLINE long *longs(size_t count)
{
    return (long *)calloc(count, sizeof(long));
}

size_t chunk_size = 4096;

NOINLINE void *from_pool(size_t size)
{
    char *chunk = (char *)malloc(chunk_size);
    return chunk + chunk_size - size;
}

void *volatile kept;

int main(int argc, char **argv)
{
    kept = by_tail_call(argc);
    kept = resized(NULL, argc);
    kept = with_header(argc);
    kept = aligned(argc);
    kept = bytes(argc);
    kept = copied(*argv);
    kept = starred(*argv);
    kept = longs(argc);
    kept = from_pool(argc);
    return 0;
}
