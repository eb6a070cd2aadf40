/* SPDX-License-Identifier: 0BSD */
/* Those of C's allocators that are common enough for a fast path. */
#include "intercept/allocator.h"

#define ALLOCATOR(name, parameters, arguments, size, is_zeroed)                                    \
    static MEMPROF_NOINLINE void *general_##name MEMPROF_AND_CALLER parameters;                    \
    MEMPROF_INTERCEPTOR(void *, name, parameters)                                                  \
    {                                                                                              \
        if (likely(memprof_fast_path_enabled)) {                                                   \
            void *block = real_##name arguments;                                                   \
            return memprof_allocated_fast(block, size, (is_zeroed) ? (size) : 0,                   \
                                          MEMPROF_CALLER());                                       \
        }                                                                                          \
        return MEMPROF_GENERAL_PATH(name, arguments);                                              \
    }                                                                                              \
    static void *general_##name MEMPROF_AND_CALLER parameters                                      \
    {                                                                                              \
        struct memprof_context *context = memprof_heap_enter(caller);                              \
        void *block = memprof_without_link(real_##name arguments, size);                           \
        return memprof_count_allocation(context, block, size, (is_zeroed) ? (size) : 0, caller,    \
                                        memprof_malloc_spacing);                                   \
    }

static void *general_realloc(void *block, size_t size, struct memprof_caller caller);
static void *realloc_fast(void *block, size_t size, struct memprof_caller caller);

/* clang-format off */
ALLOCATOR(malloc, (size_t size), (size), size, false)
ALLOCATOR(calloc, (size_t count, size_t size), (count, size), memprof_product(count, size), true)
MEMPROF_DEALLOCATOR(free, "free", (void *block), (block), true)
/* clang-format on */

MEMPROF_INTERCEPTOR(void *, realloc, (void *block, size_t size))
{
    if (likely(memprof_fast_path_enabled)) {
        if (block)
            return realloc_fast(block, size, MEMPROF_CALLER());
        block = real_malloc(size);
        return memprof_allocated_fast(block, size, 0, MEMPROF_CALLER());
    }
    return MEMPROF_GENERAL_PATH(realloc, (block, size));
}

/* How much of a counted block realloc keeps. A program may use all the room that its block has. */
static size_t kept_bytes(void *block, size_t size)
{
    return memprof_malloc_spacing == MEMPROF_LIBC_SPACING ? memprof_libc_block_room(block) : size;
}

static MEMPROF_NOINLINE void *general_realloc(void *block, size_t size,
                                              struct memprof_caller caller)
{
    struct memprof_context *context = memprof_heap_enter(caller);
    struct memprof_move move = memprof_heap_moving(context, block, caller);
    size_t filled = !block ? 0 : move.totals ? kept_bytes(block, size) : size;
    void *result = real_realloc(block, size);
    memprof_note_if_static(result, size);
    if (block)
        memprof_heap_moved(context, &move, result, size);
    memprof_count_allocation(context, result, size, filled, caller, memprof_malloc_spacing);
    memprof_heap_move_ends(&move);
    return result;
}

/* With no other thread to take the old address, its free can be counted afterwards. A bad
   block cannot wait, as realloc may abort, nor a large one, as its tick may start a census. */
static MEMPROF_NOINLINE void *realloc_fast(void *block, size_t size, struct memprof_caller caller)
{
    if (unlikely(!*memprof_single_threaded || size >= MEMPROF_LARGE_BLOCK ||
                 !memprof_counted_block((uintptr_t)block)))
        return general_realloc(block, size, caller);
    size_t filled = kept_bytes(block, size);
    void *result = real_realloc(block, size);
    if (likely(result || size == 0) && unlikely(!memprof_freeing_fast(block, caller))) {
        struct memprof_context *context = memprof_heap_enter(caller);
        memprof_heap_freeing(context, block, caller);
        memprof_heap_leave(context);
    }
    return memprof_allocated_fast(result, size, filled, caller);
}

/* The others, which the shared runtime finds by itself. They come with libc's malloc, and must
   not drag it in beside a program's own. */
#ifndef MEMPROF_SHARED
#define WRAP(name, ...)                                                                            \
    void __real_##name(void) __attribute__((weak));                                                \
    static const struct memprof_allocator allocator_##name = {__real_##name,                       \
                                                              .signature = {__VA_ARGS__}};         \
    uintptr_t __wrap_##name MEMPROF_WORDS;                                                         \
    uintptr_t __wrap_##name MEMPROF_WORDS MEMPROF_FORWARD_TO(&allocator_##name)

/* clang-format off */
WRAP(memalign, MEMPROF_ALLOCATES, .size = 2)
WRAP(aligned_alloc, MEMPROF_ALLOCATES, .size = 2)
WRAP(valloc, MEMPROF_ALLOCATES, .size = 1)
WRAP(posix_memalign, MEMPROF_STORES, .block = 1, .size = 3)
#if MEMPROF_LIBC_HAS_GNU_NAMES
WRAP(pvalloc, MEMPROF_ALLOCATES, .size = 1)
WRAP(__libc_malloc, MEMPROF_ALLOCATES, .size = 1)
WRAP(__libc_calloc, MEMPROF_ALLOCATES, .size = 2, .count = 1)
WRAP(__libc_memalign, MEMPROF_ALLOCATES, .size = 2)
WRAP(__libc_realloc, MEMPROF_REALLOCATES, .block = 1, .size = 2)
WRAP(__libc_free, MEMPROF_FREES, .block = 1)
#endif
/* clang-format on */
#endif
