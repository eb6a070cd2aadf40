/* SPDX-License-Identifier: 0BSD */
/* Roots are all the private, writable memory that is neither the allocator's
   nor the dead part of a stack. */
#include "leak/leaks.h"

#include "intercept/interceptor.h"
#include "leak/mark.h"
#include "record/heap.h"
#include "record/quotas.h"
#include "sys/mappings.h"
#include "thread/overflow.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern void *__libc_stack_end;

static __thread uintptr_t exit_stack_pointer;
/* Two for each totals record: see memprof_leak_kind. */
static struct memprof_holding *lost;
static size_t totals_count;

/* What lies above it is malloc's. A static program's first TLS lies below. */
static uintptr_t first_break;

static bool shares_break;

/* malloc calls it by another name. */
MEMPROF_INTERCEPTOR(void *, sbrk, (intptr_t increment))
{
    if (increment != 0)
        shares_break = true;
    return real_sbrk(increment);
}

void memprof_leaks_start(void)
{
    first_break = (uintptr_t)sbrk(0);
}

/* The frames below exit's hold leftovers, which would hide leaks. */
MEMPROF_INTERCEPTOR(void, exit, (int status))
{
    /* Puts the caller's registers on the stack, above this word. */
    __builtin_unwind_init();
    volatile uintptr_t word = 0;
    exit_stack_pointer = (uintptr_t)&word;
    real_exit(status);
    (void)word;
}

static bool holds(const struct memprof_mapping *mapping, uintptr_t address)
{
    return address >= mapping->start && address < mapping->end;
}

/* The outermost frame of each thread, side by side: every stack is compared with all. */
static struct thread_stack {
    uintptr_t base;
    bool ended;
} * thread_stacks;
static size_t thread_count;

static bool list_thread_stacks(void)
{
    if (!memprof_contexts)
        return false;
    thread_stacks =
        memprof_arena_take(&memprof_common_arena, memprof_contexts->index * sizeof *thread_stacks);
    for (const struct memprof_context *context = memprof_contexts; thread_stacks && context;
         context = context->next) {
        uintptr_t base = context->stack_base;
        if (context->thread)
            thread_stacks[thread_count++] = (struct thread_stack){
                base ? base : memprof_first_slot(context)->stack_pointer, context->record->ended};
    }
    return thread_stacks;
}

/* Where a thread's stack in MAPPING is in use from. libc keeps the stacks of
   threads that have ended. */
static uintptr_t live_part_of_stack(const struct memprof_mapping *mapping)
{
    uintptr_t start = mapping->start;
    for (const struct thread_stack *stack = thread_stacks; stack < thread_stacks + thread_count;
         stack++) {
        if (!holds(mapping, stack->base))
            continue;
        if (!stack->ended)
            return mapping->start;
        start = stack->base > start ? stack->base : start;
    }
    return start;
}

struct roots {
    uintptr_t here, own_stack_start;
    size_t exclusions;
};

static bool is_glibc_arena(const struct memprof_mapping *mapping)
{
    uintptr_t alignment = sizeof(void *) == 8 ? 64 << 20 : 1 << 20;
    return !mapping->name[0] && mapping->start % alignment == 0 &&
           mapping->end - mapping->start <= alignment && memprof_find_leaf(mapping->start);
}

static bool may_hold_roots(const struct memprof_mapping *mapping)
{
    /* Larger ones are reservations: a sanitizer's shadow, or our own counters. */
    const uint64_t most_writable = UINT64_C(64) << 30, most_protected = 1 << 20;
    uint64_t size = mapping->end - mapping->start;
    /* Shared memory that has no file goes by the name of /dev/zero. */
    bool is_zero = strncmp(mapping->name, "/dev/zero", sizeof mapping->name - 1) == 0;
    if (mapping->rights[0] != 'r' || (mapping->rights[3] != 'p' && !is_zero))
        return false;
    if (mapping->rights[1] != 'w')
        return !mapping->name[0] && size <= most_protected;
    return size <= most_writable && !is_glibc_arena(mapping) &&
           (is_zero || strncmp(mapping->name, "/dev/", strlen("/dev/")) != 0);
}

static bool search_mapping(const struct memprof_mapping *mapping,
                           const struct memprof_mapping *previous, void *data)
{
    const struct roots *roots = data;
    uintptr_t start = mapping->start;
    if (!may_hold_roots(mapping))
        return true;
    /* A file's RELRO was written before it was protected. */
    if (mapping->name[0] == '/' && previous->end == start && strcmp(previous->rights, "r--p") == 0)
        start = previous->start;
    bool is_guarded = previous->end == start && previous->rights[0] == '-';
    if (holds(mapping, roots->here) && (is_guarded || mapping->name[0] == '['))
        start = holds(mapping, roots->own_stack_start) ? roots->own_stack_start : roots->here;
    else if (is_guarded)
        start = live_part_of_stack(mapping);
    memprof_mark_from(start, mapping->end);
    return !memprof_all_marked();
}

static void exclude(struct roots *roots, uintptr_t start, uintptr_t end, bool is_unreadable)
{
    if (start < end && ++roots->exclusions <= MEMPROF_MOST_EXCLUSIONS)
        memprof_mark_exclude(start, end, is_unreadable);
}

static bool exclude_unreadable(const struct memprof_mapping *mapping,
                               const struct memprof_mapping *previous, void *data)
{
    (void)previous;
    if (mapping->rights[0] != 'r')
        exclude(data, mapping->start, mapping->end, true);
    return true;
}

static bool search_roots(void)
{
    const struct memprof_context *own = memprof_running_context;
    struct roots roots = {(uintptr_t)__builtin_dwarf_cfa(), exit_stack_pointer, 0};
    /* main has returned. */
    if (!exit_stack_pointer && own != &memprof_no_context &&
        own->probes->top == memprof_first_slot(own))
        roots.own_stack_start = (uintptr_t)__libc_stack_end;
    if (!shares_break)
        exclude(&roots, first_break, (uintptr_t)sbrk(0), false);
    for (const struct memprof_context *context = memprof_contexts; context;
         context = context->next) {
        if (context->is_overflow)
            continue;
        /* Its hashes can look like pointers, and samples leave old registers on their stack. */
        const stack_t *stack = &context->sampler.signal_stack;
        exclude(&roots, (uintptr_t)context, (uintptr_t)context->slots.base, false);
        exclude(&roots, (uintptr_t)stack->ss_sp, (uintptr_t)stack->ss_sp + stack->ss_size, false);
    }
    for (const struct memprof_slab *slab = memprof_slabs; slab; slab = slab->older)
        exclude(&roots, slab->start, slab->end, false);
    if (!memprof_visit_mappings(exclude_unreadable, &roots) ||
        roots.exclusions > MEMPROF_MOST_EXCLUSIONS)
        return false;
    /* A running thread's newest block may be in its registers only. */
    for (const struct memprof_context *context = memprof_contexts; context; context = context->next)
        if (context != own && context->thread && !context->record->ended)
            memprof_mark_block((uintptr_t)memprof_hide_pointer(context->latest_block));
    return list_thread_stacks() && memprof_visit_mappings(search_mapping, &roots);
}

static void add_lost(const uint32_t *entry, enum memprof_reachability reach)
{
    size_t number = memprof_entry_number(*entry);
    if (number >= totals_count)
        return;
    struct memprof_holding *holding =
        &lost[2 * number + (reach == MEMPROF_LOST ? MEMPROF_LEAK_DIRECT : MEMPROF_LEAK_INDIRECT)];
    holding->path = ((const struct memprof_totals *)memprof_totals_table.base)[number].path;
    holding->live_bytes += memprof_block_size(entry);
    holding->live_blocks++;
}

static bool write_table(enum memprof_leak_kind kind)
{
    size_t count = 0;
    for (size_t i = kind; i < 2 * totals_count; i += 2)
        count += lost[i].live_blocks > 0;
    struct memprof_holding *table =
        count ? memprof_storage_block(MEMPROF_LEAKS, kind, count * sizeof *table) : NULL;
    for (size_t i = kind, next = 0; table && i < 2 * totals_count; i += 2)
        if (lost[i].live_blocks > 0)
            table[next++] = lost[i];
    return table || count == 0;
}

static bool check(void)
{
    if (memprof_all_marked())
        return true;
    if (!search_roots())
        return false;
    if (memprof_all_marked())
        return true;
    totals_count = memprof_totals_table.used / sizeof(struct memprof_totals);
    lost = memprof_map(2 * totals_count * sizeof *lost, PROT_READ | PROT_WRITE);
    if (!lost)
        return false;
    memprof_visit_lost(add_lost);
    return write_table(MEMPROF_LEAK_DIRECT) && write_table(MEMPROF_LEAK_INDIRECT);
}

/* A sanitizer takes the search for a fault of the program's, and has terabytes of shadow. */
static bool has_sanitizer(void)
{
    extern void __sanitizer_get_allocated_size(void) __attribute__((weak));
    return __sanitizer_get_allocated_size;
}

void memprof_check_leaks(void)
{
    /* A block that was missed may hold the only pointer to another. */
    if (has_sanitizer() || memprof_skipped_blocks || !memprof_heap_saw_every_block() ||
        (memprof_running_context != &memprof_no_context && memprof_running_context->recording))
        return;
    memprof_heap_lock(memprof_running_context);
    memprof_quotas_reclaim();
    memprof_lock();
    if (memprof_mark_start() && check())
        memprof_header->flags |= MEMPROF_LEAKS_CHECKED;
    memprof_mark_end();
    memprof_heap_unlock();
    memprof_unlock();
}
