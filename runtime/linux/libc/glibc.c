/* SPDX-License-Identifier: 0BSD */
/* The GNU C library. What an older release lacks, or a later one may drop, is a weak reference. */
#include "libc/libc.h"

#ifdef __GLIBC__

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WEAK __attribute__((weak))

/* mallinfo2's result, which the headers have only from 2.33. */
struct malloc_figures {
    size_t arena, free_chunks, fast_chunks, mapped_chunks, mapped_bytes;
    size_t unused, fast_bytes, bytes_in_use, free_bytes, top_bytes;
};

extern char __libc_single_threaded WEAK; /* 2.32 */
extern void *__libc_stack_end;
extern char _IO_2_1_stderr_[];
void _IO_list_lock(void) WEAK, _IO_list_unlock(void) WEAK, _IO_list_resetlock(void) WEAK;
void __malloc_fork_lock_parent(void) WEAK;
struct malloc_figures malloc_figures(void) __asm__("mallinfo2") WEAK;
size_t malloc_usable_size(void *block) WEAK;
void *__sbrk(intptr_t increment);
void __cxa_finalize(void *library);
int __cxa_at_quick_exit(void (*function)(void *), void *library);

const char *memprof_libc_single_threaded(void)
{
    static const char never = 0;
    return &__libc_single_threaded ? &__libc_single_threaded : &never;
}

bool memprof_is_single_threaded(void)
{
    return *memprof_libc_single_threaded();
}

bool memprof_libc_reserves_signals(void)
{
    return SIGRTMIN > MEMPROF_SECOND_SIGNAL;
}

uintptr_t memprof_libc_main_stack_top(void)
{
    return (uintptr_t)__libc_stack_end;
}

/* A thread's descriptor lies at the top of its stack. */
uintptr_t memprof_libc_thread_stack_top(size_t size)
{
    uintptr_t descriptor = (uintptr_t)pthread_self();
    return descriptor - (uintptr_t)__builtin_frame_address(0) < size ? descriptor : 0;
}

/* A join leaves -1 in the place of the thread's id, but only in older releases. It also sets a bit
   in the word of cancellation flags, which is 1 in a thread that has cancellation disabled. */
bool memprof_libc_was_joined(const pid_t descriptor[], pid_t own_id)
{
    enum { LAST_PLACE = 256, CANCELLATION_DISABLED = 1, TERMINATED = 0x20 };
    const pid_t *own = (const pid_t *)pthread_self();
    for (size_t i = 0; i < LAST_PLACE; i++)
        if ((own[i] == own_id && descriptor[i] == -1) ||
            (own[i] == CANCELLATION_DISABLED && (descriptor[i] & -TERMINATED) == TERMINATED))
            return true;
    return false;
}

/* At a normal start, libc's own constructor has yet to set environ. */
char **memprof_libc_first_environment(char **argument, bool *is_late)
{
    *is_late = environ;
    return argument;
}

static __thread bool has_stream_list;

void memprof_libc_lock_streams(void)
{
    has_stream_list =
        !memprof_is_single_threaded() && _IO_list_lock && _IO_list_unlock && _IO_list_resetlock;
    if (has_stream_list)
        _IO_list_lock();
}

void memprof_libc_unlock_streams(bool in_child)
{
    if (has_stream_list)
        (in_child ? _IO_list_resetlock : _IO_list_unlock)();
}

static void tell_status(int status, void *handler)
{
    ((void (*)(const int *))handler)(&status);
}

/* What a destructor registers runs after every destructor. */
bool memprof_libc_after_destructors(void (*handler)(const int *status))
{
    return on_exit(tell_status, (void *)handler) == 0;
}

void memprof_libc_run_exit_handlers(void)
{
    __cxa_finalize(NULL);
}

void memprof_libc_close_streams(void)
{
    fcloseall();
}

void memprof_libc_at_quick_exit(void (*handler)(void *))
{
    __cxa_at_quick_exit(handler, NULL);
}

const struct r_debug *memprof_libc_loader(void)
{
    return &_r_debug;
}

bool memprof_libc_names_program(const char *name)
{
    return !*name;
}

/* It reads the dynamic section at every look-up. */
bool memprof_libc_move_symbols(MEMPROF_UNUSED const void *dynamic, MEMPROF_UNUSED const void *from,
                               MEMPROF_UNUSED const void *to)
{
    return true;
}

const bool memprof_libc_malloc_is_simple = true;
const char memprof_libc_own_symbol[] = "gnu_get_libc_version";

/* Other allocators copy the public names, but not this one of malloc.c. */
bool memprof_libc_malloc_is_linked(void)
{
    return __malloc_fork_lock_parent;
}

size_t memprof_libc_bytes_held(void)
{
    if (!malloc_figures)
        return SIZE_MAX;
    struct malloc_figures held = malloc_figures();
    /* Valgrind serves the calls in glibc's name, whose own heap then never starts. */
    return held.arena || held.mapped_bytes ? held.bytes_in_use + held.mapped_bytes : SIZE_MAX;
}

size_t memprof_libc_block_room(void *block)
{
    return malloc_usable_size ? malloc_usable_size(block) : SIZE_MAX;
}

uintptr_t memprof_libc_break(void)
{
    return (uintptr_t)__sbrk(0);
}

/* Nothing public tells where heaps and arenas lie, so they are known by their looks. */
enum {
    WORD = sizeof(uintptr_t),
    HEAP_SIZE = WORD == 8 ? 64 << 20 : 1 << 20,
    LONGEST_HEAP_HEADER = 8 * WORD
};
const size_t memprof_libc_heap_size = HEAP_SIZE;

/* Each arena but the main one follows the header of its first heap. */
static bool could_be_other_arena(uintptr_t address)
{
    return address > HEAP_SIZE && address % HEAP_SIZE - 1 < LONGEST_HEAP_HEADER;
}

bool memprof_libc_is_heap(const uintptr_t header[MEMPROF_LIBC_HEAP_HEADER_WORDS])
{
    enum { ARENA, PREVIOUS, SIZE, WRITABLE_SIZE };
    return could_be_other_arena(header[ARENA]) && header[PREVIOUS] % HEAP_SIZE == 0 &&
           header[SIZE] > 0 && header[SIZE] <= header[WRITABLE_SIZE] &&
           header[WRITABLE_SIZE] <= HEAP_SIZE;
}

uintptr_t memprof_libc_data(void)
{
    return (uintptr_t)_IO_2_1_stderr_;
}

/* Whether the ring of arenas leads from LINK back to ARENA, each link being as far into its own. */
static bool is_ring(uintptr_t arena, const uintptr_t *link, memprof_libc_reader *read_safely)
{
    enum { MOST_ARENAS = 4096 };
    uintptr_t next = *link, offset = (uintptr_t)link - arena;
    for (int i = 0; i < MOST_ARENAS && next != arena && could_be_other_arena(next); i++)
        if (read_safely(&next, next + offset, WORD) != WORD)
            return false;
    return next == arena;
}

/* The main arena points to the headers of free chunks, which begin inside the block before, and
   keeps one such pointer long after the chunk is gone. Its last bin is always empty: two words that
   point just before it. After a bitmap comes the link to the next arena, which may be itself.
   The last words are sizes. */
void memprof_libc_visit_arena(const uintptr_t *words, const uintptr_t *end,
                              memprof_libc_reader *read_safely,
                              MEMPROF_UNUSED bool (*is_block)(uintptr_t address),
                              void (*visit)(uintptr_t start, uintptr_t end))
{
    enum { BIN_WORDS = 2 * 127, MOST_WORDS_BEFORE = 16, LINK = 2 + 16 / WORD, WORDS_FROM_LINK = 5 };
    for (const uintptr_t *bin = words; bin + LINK < end; bin++) {
        if (bin[0] != (uintptr_t)(bin - 2) || bin[1] != bin[0] || bin[2] == (uintptr_t)bin)
            continue;
        const uintptr_t *first_bin = bin + 2 - BIN_WORDS;
        /* Before the bins are the top chunk, the last remainder and, in most versions, fast bins.
         */
        for (int before = 2; before <= MOST_WORDS_BEFORE; before++)
            if (is_ring((uintptr_t)(first_bin - before), bin + LINK, read_safely))
                visit((uintptr_t)(first_bin - before), (uintptr_t)(bin + LINK + WORDS_FROM_LINK));
    }
}

#endif
