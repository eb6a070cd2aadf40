/* SPDX-License-Identifier: 0BSD */
/* C's allocators. */
#include "intercept/allocator.h"

/* HAS_FAST_PATH: it is common enough for a fast path, and comes from the same library as malloc. */
#define ALLOCATOR(name, parameters, arguments, size, has_fast_path)                                \
    static void *general_##name MEMPROF_AND_CALLER parameters;                                     \
    MEMPROF_INTERCEPTOR(void *, name, parameters)                                                  \
    {                                                                                              \
        if (likely((has_fast_path) && *memprof_fast_path_enabled)) {                               \
            void *block = real_##name arguments;                                                   \
            return memprof_allocated_fast(block, size, MEMPROF_CALLER());                          \
        }                                                                                          \
        return MEMPROF_GENERAL_PATH(name, arguments);                                              \
    }                                                                                              \
    static __attribute__((noinline)) void *general_##name MEMPROF_AND_CALLER parameters            \
    {                                                                                              \
        struct memprof_context *context = memprof_heap_enter(caller);                              \
        void *block = real_##name arguments;                                                       \
        return memprof_count_allocation(context, block, size, caller,                              \
                                        (has_fast_path) ? memprof_malloc_spacing : 0);             \
    }

#define REALLOCATOR(name, parameters, arguments, size, has_fast_path)                              \
    static void *general_##name MEMPROF_AND_CALLER parameters;                                     \
    MEMPROF_INTERCEPTOR(void *, name, parameters)                                                  \
    {                                                                                              \
        if (likely((has_fast_path) && *memprof_fast_path_enabled)) {                               \
            if (block)                                                                             \
                return realloc_fast(block, size, MEMPROF_CALLER());                                \
            block = real_malloc(size);                                                             \
            return memprof_allocated_fast(block, size, MEMPROF_CALLER());                          \
        }                                                                                          \
        return MEMPROF_GENERAL_PATH(name, arguments);                                              \
    }                                                                                              \
    static __attribute__((noinline)) void *general_##name MEMPROF_AND_CALLER parameters            \
    {                                                                                              \
        struct memprof_context *context = memprof_heap_enter(caller);                              \
        struct memprof_move move = memprof_heap_moving(context, block, caller);                    \
        void *result = real_##name arguments;                                                      \
        if (block)                                                                                 \
            memprof_heap_moved(context, &move, result, size);                                      \
        return memprof_count_allocation(context, result, size, caller,                             \
                                        (has_fast_path) ? memprof_malloc_spacing : 0);             \
    }

#define DEALLOCATOR(name, parameters, arguments, has_fast_path)                                    \
    MEMPROF_DEALLOCATOR(name, #name, parameters, arguments, has_fast_path)

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

static void *realloc_fast(void *block, size_t size, struct memprof_caller caller);

/* clang-format off */
ALLOCATOR(malloc, (size_t size), (size), size, true)
ALLOCATOR(calloc, (size_t count, size_t size), (count, size), product(count, size), true)
ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size), size, false)
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size, false)
ALLOCATOR(valloc, (size_t size), (size), size, false)
ALLOCATOR(pvalloc, (size_t size), (size), size, false)
REALLOCATOR(realloc, (void *block, size_t size), (block, size), size, true)
DEALLOCATOR(free, (void *block), (block), true)

/* A static libc builds these on the ones above, or lacks them. */
#ifdef MEMPROF_SHARED
REALLOCATOR(reallocarray, (void *block, size_t count, size_t size), (block, count, size),
            product(count, size), false)
DEALLOCATOR(free_sized, (void *block, size_t size), (block, size), false)
DEALLOCATOR(free_aligned_sized, (void *block, size_t alignment, size_t size),
            (block, alignment, size), false)
/* jemalloc's own interface to the same heap. */
ALLOCATOR(mallocx, (size_t size, int flags), (size, flags), size, false)
REALLOCATOR(rallocx, (void *block, size_t size, int flags), (block, size, flags), size, false)
DEALLOCATOR(dallocx, (void *block, int flags), (block, flags), false)
DEALLOCATOR(sdallocx, (void *block, size_t size, int flags), (block, size, flags), false)
#endif
/* clang-format on */

/* With no other thread to take the old address, its free can be counted afterwards. A bad
   block cannot wait, as realloc may abort. */
static __attribute__((noinline)) void *realloc_fast(void *block, size_t size,
                                                    struct memprof_caller caller)
{
    if (unlikely(!memprof_counted_block((uintptr_t)block)))
        return general_realloc(block, size, caller);
    void *result = real_realloc(block, size);
    if (likely(result || size == 0) && unlikely(!memprof_freeing_fast(block, caller))) {
        struct memprof_context *context = memprof_heap_enter(caller);
        memprof_heap_freeing(context, block, caller);
        memprof_heap_leave(context);
    }
    return memprof_allocated_fast(result, size, caller);
}

MEMPROF_INTERCEPTOR(int, posix_memalign, (void **result, size_t alignment, size_t size))
{
    if (MEMPROF_INTERCEPTOR_IS_IDLE)
        return real_posix_memalign(result, alignment, size);
    struct memprof_context *context = memprof_heap_enter(MEMPROF_CALLER());
    int error = real_posix_memalign(result, alignment, size);
    memprof_heap_allocated(context, error ? NULL : *result, size, MEMPROF_CALLER(), 0);
    return error;
}

/* They come with glibc's malloc, and must not drag it in beside a program's own. */
#if !defined MEMPROF_SHARED && defined __GLIBC__
__asm__(".weak __real_memalign, __real_aligned_alloc, __real_posix_memalign");
__asm__(".weak __real_valloc, __real_pvalloc");
#endif
