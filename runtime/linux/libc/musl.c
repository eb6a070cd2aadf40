/* SPDX-License-Identifier: 0BSD */
/* musl, from 1.2.1 on. */
#include "libc/libc.h"

#ifndef __GLIBC__

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#define WEAK __attribute__((weak))

/* For debuggers. A static program has none. */
extern const struct r_debug *_dl_debug_addr WEAK;

/* It starts threads of its own, for timers and aio, and sets no flag that others can read. */
const char *memprof_libc_single_threaded(void)
{
    static const char never = 0;
    return &never;
}

/* Descriptors form a ring. On every processor, the third word is one of the two links. */
bool memprof_is_single_threaded(void)
{
    const volatile uintptr_t *descriptor = (const uintptr_t *)pthread_self();
    return descriptor[2] == (uintptr_t)descriptor;
}

/* A join unmaps it. */
bool memprof_libc_was_joined(const pid_t descriptor[], pid_t own_id)
{
    (void)descriptor;
    (void)own_id;
    return false;
}

bool memprof_libc_reserves_signals(void)
{
    return SIGRTMIN > MEMPROF_FIRST_SIGNAL;
}

/* The kernel puts the count of arguments there, then the arguments, and then the environment. The
   first call comes before the program can have moved that. */
uintptr_t memprof_libc_main_stack_top(void)
{
    static uintptr_t top;
    uintptr_t above = getauxval(AT_RANDOM), here = (uintptr_t)__builtin_frame_address(0);
    if (!top && (uintptr_t)environ - here < above - here)
        for (const uintptr_t *last = (const uintptr_t *)environ - 2, *at = last;
             !top && (uintptr_t)at > here; at--)
            top = *at == (uintptr_t)(last - at) ? (uintptr_t)at : 0;
    return top ? top : above;
}

/* For a thread other than the first, this neither allocates nor asks the kernel. */
uintptr_t memprof_libc_thread_stack_top(size_t size)
{
    pthread_attr_t attributes;
    void *floor;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0 ||
        pthread_attr_getstack(&attributes, &floor, &size) != 0)
        return 0;
    return (uintptr_t)floor + size;
}

/* Its constructors get no arguments. Its dlopen refuses the runtime, for the model of its TLS. */
char **memprof_libc_first_environment(MEMPROF_UNUSED char **argument, bool *is_late)
{
    memprof_libc_main_stack_top();
    *is_late = false;
    return environ;
}

/* Nothing public takes that lock. */
void memprof_libc_lock_streams(void) {}

void memprof_libc_unlock_streams(MEMPROF_UNUSED bool in_child) {}

/* Destructors are the last code that it runs. */
bool memprof_libc_after_destructors(void (*handler)(const int *status))
{
    handler(NULL);
    return true;
}

void memprof_libc_run_exit_handlers(void) {}

void memprof_libc_close_streams(void)
{
    (void)fflush(NULL);
}

void memprof_libc_at_quick_exit(void (*handler)(void *))
{
    (void)at_quick_exit((void (*)(void))handler);
}

const struct r_debug *memprof_libc_loader(void)
{
    static const struct r_debug none;
    return &_dl_debug_addr ? _dl_debug_addr : &none;
}

bool memprof_libc_names_program(const char *name)
{
    const struct link_map *first = memprof_libc_loader()->r_map;
    return !first || name == first->l_name;
}

/* It keeps the address in its record of the object, soon after the public part. */
bool memprof_libc_move_symbols(const void *dynamic, const void *from, const void *to)
{
    enum { MOST_WORDS = 16 };
    for (struct link_map *map = memprof_libc_loader()->r_map; map; map = map->l_next)
        for (const void **word = (const void **)map;
             map->l_ld == dynamic && word < (const void **)map + MOST_WORDS; word++)
            if (*word == from) {
                *word = to;
                return true;
            }
    return false;
}

/* Its blocks may be 16 bytes apart, and its calloc calls malloc. */
const bool memprof_libc_malloc_is_simple = false;
const char memprof_libc_own_symbol[] = "_dl_debug_addr";

bool memprof_libc_malloc_is_linked(void)
{
    return false;
}

#ifndef MEMPROF_SHARED
/* Each has a file of its own in the archive, which the wrappers' weak references would not draw
   in. None is in the way of a program's own malloc. Under musl-gcc, libgcc would otherwise be the
   first to offer the last one. */
extern const char __real_aligned_alloc[], __real_memalign[], __real_posix_memalign[],
    __real_valloc[], __wrap_pthread_create[];
static const char *const drawn_in[]
    __attribute__((used)) = {__real_aligned_alloc, __real_memalign, __real_posix_memalign,
                             __real_valloc, __wrap_pthread_create};
#endif

size_t memprof_libc_bytes_held(void)
{
    return SIZE_MAX;
}

size_t memprof_libc_block_room(MEMPROF_UNUSED void *block)
{
    return SIZE_MAX;
}

/* Its sbrk refuses to move the break, and its malloc keeps no blocks there. */
uintptr_t memprof_libc_break(void)
{
    return 0;
}

/* It has no heaps of one size. No block has such an address. */
const size_t memprof_libc_heap_size = SIZE_MAX / 2 + 1;

bool memprof_libc_is_heap(MEMPROF_UNUSED const uintptr_t header[MEMPROF_LIBC_HEAP_HEADER_WORDS])
{
    return false;
}

uintptr_t memprof_libc_data(void)
{
    return (uintptr_t)stderr;
}

/* malloc cuts groups into slots of one size, and describes each group in a page of such records.
   The loader and libc have slots that nobody counts, with roots in them: the first thread's
   variables, for one. So only some slots are left out, and no whole mappings. */
enum { UNIT = 16, AREA_SIZE = 4096, PAGE_UNIT = 4096 };

struct group_record {
    uintptr_t previous, next, group;
    uint32_t available, freed; /* a bit for each slot */
    uintptr_t last_slot : 5, may_free : 1, size_class : 6, pages : 8 * sizeof(uintptr_t) - 12;
};

struct area {
    uint64_t secret;
    uintptr_t next;
    uint32_t count;
    struct group_record records[];
};

/* 0 for a class that is not known. */
static size_t slot_size(const struct group_record *record)
{
    static const uint16_t units[] = {1,    2,    3,    4,    5,    6,    7,    8,    9,    10,
                                     12,   15,   18,   20,   25,   31,   36,   42,   50,   63,
                                     72,   84,   102,  127,  146,  170,  204,  255,  292,  340,
                                     409,  511,  584,  682,  818,  1023, 1169, 1364, 1637, 2047,
                                     2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191};
    if (record->last_slot == 0 && record->pages > 0)
        return (size_t)record->pages * PAGE_UNIT - UNIT;
    return record->size_class < sizeof units / sizeof *units
               ? (size_t)UNIT * units[record->size_class]
               : 0;
}

/* A block starts a little way into its slot. One of a smaller group, which the slot may hold in its
   place, has another distance to its group in the two bytes before it. */
static bool holds_counted_block(uintptr_t first_slot, uintptr_t slot, size_t size,
                                bool (*is_block)(uintptr_t address))
{
    enum { FURTHEST = 255 * UNIT };
    for (uintptr_t at = slot; at - slot < size && at - slot <= FURTHEST; at += UNIT)
        if (is_block(at))
            return ((const uint16_t *)at)[-1] == (at - first_slot) / UNIT;
    return false;
}

static void visit_group(const struct group_record *record, bool (*is_block)(uintptr_t address),
                        void (*visit)(uintptr_t start, uintptr_t end))
{
    size_t size = slot_size(record);
    uintptr_t start = record->group, first_slot = start + UNIT, slot = first_slot;
    for (unsigned i = 0; i <= record->last_slot; i++, slot += size) {
        if ((record->available | record->freed) >> i & 1 ||
            holds_counted_block(first_slot, slot, size, is_block))
            continue;
        visit(start, slot);
        start = slot + size;
    }
    visit(start, slot);
}

/* The variables that may hold malloc's state. */
static const char *libc_variables(const char **end)
{
#ifdef MEMPROF_SHARED
    const char *base = (const char *)memprof_libc_loader()->r_ldbase;
    const ElfW(Ehdr) *header = (const void *)base;
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(base + header->e_phoff) + header->e_phnum - 1;
    while (segment->p_type != PT_LOAD)
        segment--;
    *end = base + segment->p_vaddr + segment->p_memsz;
    return base + segment->p_vaddr + segment->p_filesz;
#else
    extern const char __malloc_context[] WEAK __attribute__((visibility("hidden")));
    *end = __malloc_context ? __malloc_context + 32 * sizeof(uintptr_t) : NULL;
    return __malloc_context;
#endif
}

/* The state and each area begin with the same secret, which comes from the kernel's random bytes.
   Of the words that follow it, the first that points to an area is the head of their list. */
static uintptr_t first_area(uint64_t secret, memprof_libc_reader *read_safely)
{
    enum { MOST_WORDS = 16 };
    const char *end, *start = libc_variables(&end);
    const char *state = start ? memmem(start, (size_t)(end - start), &secret, sizeof secret) : NULL;
    for (const uintptr_t *word = (const uintptr_t *)state;
         state && word < (const uintptr_t *)state + MOST_WORDS && (const char *)word < end;
         word++) {
        uint64_t found;
        if (*word && *word % AREA_SIZE == 0 &&
            read_safely(&found, *word, sizeof found) == sizeof found && found == secret)
            return *word;
    }
    return 0;
}

void memprof_libc_visit_arena(MEMPROF_UNUSED const uintptr_t *words, const uintptr_t *end,
                              memprof_libc_reader *read_safely, bool (*is_block)(uintptr_t address),
                              void (*visit)(uintptr_t start, uintptr_t end))
{
    enum { MOST_RECORDS = (AREA_SIZE - sizeof(struct area)) / sizeof(struct group_record) };
    (void)end;
    uint64_t secret;
    memcpy(&secret, (const char *)getauxval(AT_RANDOM) + sizeof secret, sizeof secret);
    /* Areas are never unmapped. */
    for (const struct area *area = (const void *)first_area(secret, read_safely);
         area && area->secret == secret && area->count == MOST_RECORDS;
         area = (const void *)area->next) {
        visit((uintptr_t)area, (uintptr_t)area + AREA_SIZE);
        for (size_t i = 0; i < MOST_RECORDS; i++) {
            const struct group_record record = area->records[i];
            if (record.group)
                visit_group(&record, is_block, visit);
        }
    }
}

#endif
