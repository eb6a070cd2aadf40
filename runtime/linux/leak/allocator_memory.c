/* SPDX-License-Identifier: 0BSD */
#include "leak/allocator_memory.h"

#include "leak/mark.h"
#include "leak/stacks.h"
#include "record/paths.h"

/* libc's own, which no allocator replaces. */
void *__sbrk(intptr_t increment);

struct memprof_allocator_library memprof_allocator_library;
static struct memprof_ranges mapped_by_allocator, break_of_program;
static atomic_bool has_mapped;
/* Inverted, as a block may start there. A static program's first TLS lies below. */
static uintptr_t inverted_first_break;

void memprof_allocator_memory_start(void)
{
    inverted_first_break = ~(uintptr_t)__sbrk(0);
}

void memprof_allocator_mapped(uintptr_t start, size_t size)
{
    memprof_lock();
    has_mapped = true;
    /* Some give pages back to the system by mapping over them, again and again. */
    memprof_ranges_remove(&mapped_by_allocator, start, start + memprof_whole_pages(size));
    memprof_ranges_add(&mapped_by_allocator, start, start + memprof_whole_pages(size));
    memprof_unlock();
}

void memprof_pages_unmapped(uintptr_t start, size_t size)
{
    if (!has_mapped)
        return;
    memprof_lock();
    memprof_ranges_remove(&mapped_by_allocator, start, start + memprof_whole_pages(size));
    memprof_unlock();
}

void memprof_program_moved_break(uintptr_t from, uintptr_t to)
{
    memprof_lock();
    struct memprof_ranges *ranges = &break_of_program;
    if (to < from)
        memprof_ranges_remove(ranges, to, from);
    else if (ranges->count > 0 && ranges->items[ranges->count - 1].end == from)
        ranges->items[ranges->count - 1].end = to;
    else
        memprof_ranges_add(ranges, from, to);
    memprof_unlock();
}

static void exclude_break(void)
{
    for (uintptr_t start = ~inverted_first_break, end = (uintptr_t)__sbrk(0); start < end;) {
        struct memprof_range own = memprof_range_after(&break_of_program, start);
        memprof_ranges_add(&memprof_not_roots, start, own.start < end ? own.start : end);
        start = own.end;
    }
}

static void exclude_library(void)
{
    const struct memprof_allocator_library *library = &memprof_allocator_library;
    memprof_ranges_add(&memprof_not_roots, library->memory.start, library->memory.end);
    FOR_EACH_STACK_RECORD(stack)
    {
        uintptr_t tls = stack->link.first + library->tls_offset;
        if (library->tls_size > 0 && memprof_is_still_stack(stack))
            memprof_ranges_add(&memprof_not_roots, tls, tls + library->tls_size);
    }
}

/* The first totals of blocks from code with probes. A library's constructors come before. */
static uint32_t first_totals_of_program(void)
{
    const struct memprof_context *first = memprof_contexts;
    while (first->next)
        first = first->next;
    uint32_t lowest = UINT32_MAX;
    for (const struct memprof_cct_node *node = NULL;
         (node = memprof_hash_next(&first->nodes, node ? &node->link : NULL));)
        if (node->totals && memprof_totals_number(node->totals) < lowest &&
            node->link.first != (uintptr_t)&first->root + MEMPROF_KEY_ORIGIN - 1)
            lowest = memprof_totals_number(node->totals);
    return lowest;
}

static uint32_t library_totals;

static void mark_from_library_piece(struct memprof_range piece)
{
    for (const uintptr_t *word = (const uintptr_t *)piece.start; (uintptr_t)word < piece.end;
         word++) {
        const uint32_t *entry = *word ? memprof_counted_block(*word) : NULL;
        if (entry && memprof_entry_number(*entry) < library_totals)
            memprof_mark_later(*word);
    }
}

void memprof_mark_from_allocator_library(struct memprof_ranges *writable)
{
    struct memprof_range rest = memprof_allocator_library.memory, data;
    if (!rest.end || memprof_all_marked())
        return;
    library_totals = first_totals_of_program();
    for (; rest.start < rest.end &&
           (data = memprof_range_after(writable, rest.start)).start < rest.end;
         rest.start = data.end) {
        data.end = data.end < rest.end ? data.end : rest.end;
        memprof_visit_touched(data, MEMPROF_HEAP_MEMORY, mark_from_library_piece);
    }
    memprof_mark_pending();
}

/* glibc maps its memory unseen, so the rest of this file knows its structures by their looks. */
enum {
    WORD = sizeof(uintptr_t),
    GLIBC_HEAP_SIZE = WORD == 8 ? 64 << 20 : 1 << 20,
    LONGEST_HEAP_HEADER = 8 * WORD
};

/* Each arena but the main one follows the header of its first heap. */
static bool could_be_other_arena(uintptr_t address)
{
    return address > GLIBC_HEAP_SIZE && address % GLIBC_HEAP_SIZE - 1 < LONGEST_HEAP_HEADER;
}

static bool is_glibc_heap(uintptr_t address)
{
    struct {
        uintptr_t arena, previous, size, writable_size;
    } header;
    return memprof_copy_safely(&header, address, sizeof header) == sizeof header &&
           could_be_other_arena(header.arena) && header.previous % GLIBC_HEAP_SIZE == 0 &&
           header.size > 0 && header.size <= header.writable_size &&
           header.writable_size <= GLIBC_HEAP_SIZE;
}

static void exclude_if_glibc_heap(struct memprof_range piece)
{
    if (is_glibc_heap(piece.start))
        memprof_ranges_add(&memprof_not_roots, piece.start, piece.start + GLIBC_HEAP_SIZE);
}

static void exclude_glibc_heaps(void)
{
    for (const struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older) {
        uintptr_t first = leaf->key >> MEMPROF_LEAF_SHIFT << MEMPROF_LEAF_SHIFT;
        if (first % GLIBC_HEAP_SIZE != 0)
            continue;
        for (uintptr_t at = first; at - first < 1 << MEMPROF_LEAF_SHIFT; at += GLIBC_HEAP_SIZE)
            memprof_visit_touched((struct memprof_range){at, at + LONGEST_HEAP_HEADER},
                                  MEMPROF_PRIVATE_MEMORY, exclude_if_glibc_heap);
    }
}

/* The main arena points to the headers of free chunks, which begin inside the block before, and
   keeps one such pointer long after the chunk is gone. Its last bin is always empty: two words that
   point just before it. After a bitmap comes the link to the next arena, which may be itself. */
static void exclude_glibc_main_arena(struct memprof_range piece)
{
    enum { BIN_WORDS = 2 * 127, MOST_WORDS_BEFORE = 16, LINK = 2 + 16 / WORD };
    for (const uintptr_t *bin = (const uintptr_t *)piece.start;
         bin + LINK < (const uintptr_t *)piece.end; bin++) {
        if (bin[0] != (uintptr_t)(bin - 2) || bin[1] != bin[0] || bin[2] == (uintptr_t)bin)
            continue;
        const uintptr_t *first_bin = bin + 2 - BIN_WORDS;
        if ((uintptr_t)first_bin - bin[LINK] <= MOST_WORDS_BEFORE * WORD ||
            could_be_other_arena(bin[LINK]))
            /* The two words before the bins are the top chunk and the last remainder. */
            memprof_ranges_add(&memprof_not_roots, (uintptr_t)(first_bin - 2), (uintptr_t)bin);
    }
}

bool memprof_exclude_allocator_memory(struct memprof_ranges *writable)
{
    extern char _IO_2_1_stderr_[]; /* in libc's data */
    for (size_t i = 0; i < mapped_by_allocator.count; i++)
        memprof_ranges_add(&memprof_not_roots, mapped_by_allocator.items[i].start,
                           mapped_by_allocator.items[i].end);
    exclude_break();
    exclude_library();
    exclude_glibc_heaps();
    struct memprof_range libc_data = memprof_range_after(writable, (uintptr_t)_IO_2_1_stderr_);
    if (memprof_range_holds(libc_data, (uintptr_t)_IO_2_1_stderr_))
        exclude_glibc_main_arena(libc_data);
    return !mapped_by_allocator.is_incomplete && !break_of_program.is_incomplete;
}
