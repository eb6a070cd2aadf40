/* SPDX-License-Identifier: 0BSD */
#include "heap/old_pointers.h"

#include "heap/blocks.h"
#include "heap/heap.h"
#include "sys/resident_pages.h"
#include "sys/runtime_stack.h"
#include "thread/stack_saving.h"

enum { WORD = sizeof(uintptr_t) };

memprof_count memprof_young_path_bytes;

/* Another allocator may promise what a new block holds, and may be a checker of reads. */
static bool has_known_allocator(void)
{
    extern const char mallctl[] __attribute__((weak)), tc_version[] __attribute__((weak)),
        mi_version[] __attribute__((weak));
    return memprof_malloc_spacing == MEMPROF_LIBC_SPACING || mallctl || tc_version || mi_version;
}

void memprof_old_pointers_start(void)
{
    if (has_known_allocator() && !memprof_is_under_valgrind())
        memprof_young_path_bytes = 4 << 20;
}

/* Other words stay, for a program that gets away with reading them. */
MEMPROF_INLINE void clear_words(uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = (start + WORD - 1) & -(uintptr_t)WORD; at + WORD <= end; at += WORD) {
        uintptr_t *word = (uintptr_t *)at;
        if (*word && memprof_find_leaf(*word & -(uintptr_t)MEMPROF_HALF_GRANULE))
            *word = 0;
    }
}

/* Reading the other pages would map them. */
static uintptr_t clear_resident_pages(uintptr_t start, uintptr_t end)
{
    uintptr_t flags[1024 / WORD];
    struct memprof_resident_pages pages = {{start, end}, flags, .capacity = sizeof flags};
    for (struct memprof_range run; memprof_next_resident_run(&pages, &run) && !pages.error;)
        clear_words(run.start, run.end);
    return 0;
}

static MEMPROF_NOINLINE void clear_large_block(struct memprof_context *context, uintptr_t start,
                                               uintptr_t end)
{
    bool is_saved = memprof_stack_save(context);
    memprof_on_runtime_stack(clear_resident_pages, start, end);
    if (is_saved)
        memprof_stack_restore(context);
}

void memprof_clear_old_pointers(struct memprof_context *context, void *block, size_t filled,
                                size_t size)
{
    /* The largest blocks come straight from the kernel. */
    enum { SMALL = 2 * MEMPROF_SMALLEST_PAGE, LARGEST = 32 << 20 };
    uintptr_t start = (uintptr_t)block + filled, end = (uintptr_t)block + size;
    if (size - filled <= SMALL)
        clear_words(start, end);
    else if (size <= LARGEST)
        clear_large_block(context, start, end);
}
