/* SPDX-License-Identifier: 0BSD */
/* C++'s allocators and catch. A static C program does not link this file.

   The operators are intercepted although most call malloc: some do not, and those
   that do may ask it for another size. */
#include "flow/jumps.h"
#include "intercept/allocator.h"

#define SIZE MEMPROF_SIZE_LETTER
#define ALIGN "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

MEMPROF_UNWINDER_IS_OPTIONAL

struct attempt {
    struct memprof_context *context;
    struct memprof_caller caller;
    void *block; /* stays null if the operator throws */
    size_t size;
};

MEMPROF_INLINE void end_attempt(const struct attempt *attempt)
{
    memprof_count_allocation(attempt->context, attempt->block, attempt->size,
                             memprof_filled_by_new(attempt->size), attempt->caller, 0);
}

/* The standard operator gets a word only if malloc fails or the size is 0. Its
   own calls of malloc are then counted, and so are a new-handler's. */
#define NEW_AS(name, symbol, parameters, arguments, is_plain)                                      \
    static void *general_##name MEMPROF_AND_CALLER parameters;                                     \
    MEMPROF_INTERCEPTOR_AS(void *, name, symbol, parameters)                                       \
    {                                                                                              \
        void *(*const malloc)(size_t) = memprof_malloc_under_new;                                  \
        if (likely((is_plain) && malloc && memprof_fast_path_enabled)) {                           \
            void *block = malloc(size);                                                            \
            return likely(block) ? memprof_allocated_fast(block, size, 0, MEMPROF_CALLER())        \
                                 : real_##name arguments;                                          \
        }                                                                                          \
        return MEMPROF_GENERAL_PATH(name, arguments);                                              \
    }                                                                                              \
    static MEMPROF_NOINLINE void *general_##name MEMPROF_AND_CALLER parameters                     \
    {                                                                                              \
        struct memprof_context *context = memprof_heap_enter(caller);                              \
        void *(*const malloc)(size_t) = memprof_malloc_under_new;                                  \
        if (likely((is_plain) && malloc && size > 0)) {                                            \
            void *block = memprof_without_link(malloc(size), size);                                \
            if (likely(block))                                                                     \
                return memprof_count_allocation(context, block, size, 0, caller,                   \
                                                memprof_malloc_spacing);                           \
            memprof_heap_leave(context);                                                           \
            return real_##name arguments;                                                          \
        }                                                                                          \
        __attribute__((cleanup(end_attempt))) struct attempt attempt = {context, caller, NULL,     \
                                                                        size};                     \
        return attempt.block = memprof_without_link(real_##name arguments, size);                  \
    }

#define NEW(name, suffix, parameters, arguments)                                                   \
    NEW_AS(name, "_Znw" SIZE suffix, parameters, arguments, sizeof(suffix) == 1)                   \
    NEW_AS(name##_array, "_Zna" SIZE suffix, parameters, arguments, sizeof(suffix) == 1)

#define DELETE(name, suffix, parameters, arguments)                                                \
    MEMPROF_DEALLOCATOR(name, "_ZdlPv" suffix, parameters, arguments, memprof_delete_is_free)      \
    MEMPROF_DEALLOCATOR(name##_array, "_ZdaPv" suffix, parameters, arguments,                      \
                        memprof_delete_is_free)

/* clang-format off */
NEW(new_plain, "", (size_t size), (size))
NEW(new_nothrow, NOTHROW, (size_t size, const void *tag), (size, tag))
NEW(new_aligned, ALIGN, (size_t size, size_t alignment), (size, alignment))
NEW(new_aligned_nothrow, ALIGN NOTHROW, (size_t size, size_t alignment, const void *tag),
    (size, alignment, tag))
DELETE(delete_plain, "", (void *block), (block))
DELETE(delete_sized, SIZE, (void *block, size_t size), (block, size))
DELETE(delete_nothrow, NOTHROW, (void *block, const void *tag), (block, tag))
DELETE(delete_aligned, ALIGN, (void *block, size_t alignment), (block, alignment))
DELETE(delete_sized_aligned, SIZE ALIGN, (void *block, size_t size, size_t alignment),
       (block, size, alignment))
DELETE(delete_aligned_nothrow, ALIGN NOTHROW, (void *block, size_t alignment, const void *tag),
       (block, alignment, tag))
/* clang-format on */

MEMPROF_INTERCEPTOR(void *, __cxa_begin_catch, (void *exception))
{
    memprof_unwind_to(MEMPROF_CALLER().stack_pointer);
    return real___cxa_begin_catch(exception);
}
