/* SPDX-License-Identifier: 0BSD */
#include "leak/roots.h"

#include "heap/static_heap.h"
#include "leak/allocator_memory.h"
#include "leak/mark.h"
#include "leak/old_numbers.h"
#include "leak/other_threads.h"
#include "leak/stacks.h"
#include "sys/proc.h"
#include "sys/runtime_stack.h"
#include "thread/overflow.h"

#include <string.h>

enum { WRITABLE, PROTECTED, PROTECTED_FILE, UNREADABLE, SHARED, SHARED_FILE, IGNORED };
static struct memprof_ranges mappings[IGNORED];

static bool is_named(const struct memprof_mapping *mapping, const char *prefix)
{
    return strncmp(mapping->name, prefix, strlen(prefix)) == 0;
}

/* Memory that only goes by the name of a file. */
static bool is_shared_memory(const struct memprof_mapping *mapping)
{
    return is_named(mapping, "/dev/zero") || is_named(mapping, "/dev/shm/") ||
           is_named(mapping, "/dev/hugepages") || is_named(mapping, "/memfd:") ||
           is_named(mapping, "/SYSV") || is_named(mapping, "[anon_shmem:");
}

/* Reading these may have effects. */
static bool is_device(const struct memprof_mapping *mapping)
{
    return !is_shared_memory(mapping) &&
           (is_named(mapping, "/dev/") || is_named(mapping, "/sys/") ||
            is_named(mapping, "/proc/") || is_named(mapping, "/dmabuf") ||
            is_named(mapping, "anon_inode:") || is_named(mapping, "socket:") ||
            is_named(mapping, "[v"));
}

static unsigned kind_of(const struct memprof_mapping *mapping)
{
    enum { LARGEST_UNWRITTEN_FILE = 1 << 20 };
    bool is_writable = mapping->rights[1] == 'w';
    if (mapping->rights[0] != 'r' && !is_writable)
        return UNREADABLE;
    if (is_device(mapping))
        return IGNORED;
    if (mapping->rights[3] == 's')
        return is_writable || is_shared_memory(mapping) ||
                       mapping->end - mapping->start <= LARGEST_UNWRITTEN_FILE
                   ? SHARED
                   : IGNORED;
    return is_writable ? WRITABLE : mapping->name[0] == '/' ? PROTECTED_FILE : PROTECTED;
}

struct sorting {
    struct memprof_mapping previous;
    uint64_t capture_inode;
};

static bool sort_mapping(const struct memprof_mapping *mapping, void *data)
{
    struct sorting *sorting = data;
    const struct memprof_mapping *previous = &sorting->previous;
    unsigned kind = kind_of(mapping);
    if (mapping->start <= (uintptr_t)memprof_header)
        sorting->capture_inode = mapping->inode;
    if (kind < SHARED)
        memprof_ranges_add(&mappings[kind], mapping->start, mapping->end);
    /* A child lacks the pages of a block that were marked with MADV_DONTFORK. */
    if (memprof_header->flags & MEMPROF_FORKED)
        memprof_ranges_add(&memprof_not_read, mapping->previous_end, mapping->start);
    /* A file's RELRO was written before it was protected, which old kernels do not tell. */
    if (kind == WRITABLE && mapping->inode && previous->inode == mapping->inode &&
        previous->end == mapping->start && strcmp(previous->rights, "r--p") == 0)
        memprof_ranges_add(&mappings[PROTECTED], previous->start, previous->end);
    sorting->previous = *mapping;
    return true;
}

/* Once the capture's file is known. */
static bool list_if_shared(const struct memprof_mapping *mapping, void *data)
{
    uint64_t capture_inode = ((const struct sorting *)data)->capture_inode;
    if (kind_of(mapping) == SHARED && (!capture_inode || mapping->inode != capture_inode))
        memprof_ranges_add(&mappings[is_shared_memory(mapping) ? SHARED : SHARED_FILE],
                           mapping->start, mapping->end);
    return true;
}

static void exclude(const void *start, size_t size)
{
    memprof_ranges_add(&memprof_not_roots, (uintptr_t)start, (uintptr_t)start + size);
}

/* It holds hashes that can look like pointers, the addresses of stacks, and old registers. */
static void exclude_runtime_memory(void)
{
    /* Its sizes and counts can look like pointers too, where the heap lies low. */
#ifdef MEMPROF_SHARED
    extern const char __ehdr_start[] MEMPROF_HIDDEN, _end[] MEMPROF_HIDDEN;
    exclude(__ehdr_start, (uintptr_t)_end - (uintptr_t)__ehdr_start);
#else
    extern const char __start_memprof_data[], __stop_memprof_data[];
    extern const char __start_memprof_bss[], __stop_memprof_bss[];
    exclude(__start_memprof_data, (uintptr_t)__stop_memprof_data - (uintptr_t)__start_memprof_data);
    exclude(__start_memprof_bss, (uintptr_t)__stop_memprof_bss - (uintptr_t)__start_memprof_bss);
#endif
    FOR_EACH_CONTEXT (context) {
        const stack_t *stack = &context->sampler.signal_stack;
        /* This thread's may hold live frames: see leak/stacks.c. */
        if (!memprof_own_stack || context != memprof_own_stack->context)
            exclude(stack->ss_sp, stack->ss_size);
        exclude(context, (size_t)(context->stack_peak.base - (const char *)context));
        exclude(context->stack_peak.base, context->stack_peak.capacity);
    }
    for (const struct memprof_runtime_stack *stack = memprof_runtime_stacks; stack;
         stack = stack->older)
        exclude(stack, sizeof *stack);
    if (memprof_static_heap.was_in_block)
        exclude(memprof_static_heap.was_in_block, memprof_static_heap.size / sizeof(uintptr_t));
    for (const struct memprof_slab *slab = memprof_slabs; slab; slab = slab->older)
        exclude((const void *)slab->start, slab->end - slab->start);
    for (const struct memprof_arena_pages *pages = memprof_arena_pages; pages; pages = pages->older)
        exclude(pages, pages->size);
}

static bool search_mappings(unsigned kind, enum memprof_memory_kind memory_kind)
{
    for (size_t i = 0; i < mappings[kind].count; i++)
        memprof_mark_from(mappings[kind].items[i], memory_kind);
    return !mappings[kind].is_incomplete;
}

static bool search(const struct memprof_stack_view *view, bool *are_others_running)
{
    for (size_t kind = 0; kind < IGNORED; kind++)
        memprof_ranges_clear(&mappings[kind]);
    memprof_mark_reset_exclusions();
    struct sorting sorting = {0};
    if (!memprof_visit_mappings(sort_mapping, &sorting) || mappings[UNREADABLE].is_incomplete)
        return false;
    for (size_t i = 0; i < mappings[UNREADABLE].count; i++)
        memprof_ranges_add(&memprof_not_read, mappings[UNREADABLE].items[i].start,
                           mappings[UNREADABLE].items[i].end);
    *are_others_running = memprof_exclude_dead_stacks(view);
    bool is_known = memprof_exclude_allocator_memory(&mappings[WRITABLE]);
    exclude_runtime_memory();
    memprof_exclude_old_numbers();
    if (!is_known || memprof_not_roots.is_incomplete || memprof_not_read.is_incomplete)
        return false;

    memprof_mark_from_registers(view);
    FOR_EACH_STACK_RECORD (stack)
        if (memprof_is_other_running_thread(stack)) {
            struct memprof_range moving = {stack->moving_start, stack->moving_end};
            memprof_mark_later(moving.start);
            memprof_mark_from_moving_block(moving);
        }
    memprof_mark_from_allocator_library(&mappings[WRITABLE]);
    /* The likeliest come first, as the search ends once every block is reached. */
    return search_mappings(WRITABLE, MEMPROF_PRIVATE_MEMORY) &&
           search_mappings(PROTECTED, MEMPROF_PRIVATE_MEMORY) &&
           (memprof_all_marked() || memprof_visit_mappings(list_if_shared, &sorting)) &&
           search_mappings(SHARED, MEMPROF_SHARED_MEMORY) &&
           search_mappings(SHARED_FILE, MEMPROF_SHARED_FILE) &&
           search_mappings(PROTECTED_FILE, MEMPROF_PROTECTED_FILE);
}

/* Other threads are left alone unless some blocks seem lost. */
bool memprof_mark_from_roots(const struct memprof_exit_frames *own, bool is_final)
{
    struct memprof_stack_view view = {own, &mappings[WRITABLE], &mappings[UNREADABLE], false};
    bool are_others_running;
    if (!search(&view, &are_others_running))
        return false;
    if (!are_others_running || memprof_all_marked())
        return true;
    memprof_await_moving_blocks();
    /* Without their registers, a block that is in use could be called lost. */
    if (!(is_final || memprof_way_out.is_likely_exec) || !memprof_stop_other_threads())
        return false;
    view.is_last_search = true;
    return search(&view, &are_others_running);
}
