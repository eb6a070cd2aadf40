/* SPDX-License-Identifier: 0BSD */
/* What the runtime must know of the C library, and no standard tells. One file implements this for
   each library. Each answer is checked where it is given, and a failed check gives the answer
   that costs a feature rather than the one that gives a wrong result. */
#ifndef MEMPROF_LIBC_LIBC_H
#define MEMPROF_LIBC_LIBC_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Threads ---- */

/* Points to true until the process starts a thread; always to false if libc does not say. */
const char *memprof_libc_single_threaded(void);
#define memprof_is_single_threaded() (*memprof_libc_single_threaded() != 0)

/* The kernel's first two real-time signals, with which libc cancels threads and changes user. */
enum { MEMPROF_CANCEL_SIGNAL = 32, MEMPROF_SETXID_SIGNAL };
/* Whether the program can neither handle nor block those two. */
bool memprof_libc_reserves_signals(void);

/* Above the main thread's outermost frame. */
uintptr_t memprof_libc_main_stack_top(void);
/* The top of the calling thread's stack, which is SIZE bytes long and has just started; or 0. */
uintptr_t memprof_libc_thread_stack_top(size_t size);

/* ---- Processes ---- */

/* Keeps other threads from opening and closing streams. fork takes this lock after its handlers,
   and its holder may be allocating. */
void memprof_libc_lock_streams(void);
void memprof_libc_unlock_streams(bool in_child);
/* Runs the handlers that atexit still has. */
void memprof_libc_run_exit_handlers(void);
/* Does now what exit does to streams after its last handler. */
void memprof_libc_close_streams(void);
void memprof_libc_at_quick_exit(void (*handler)(void *));

/* The loader's list of objects, and its own address. */
const struct r_debug *memprof_libc_loader(void);

/* ---- Its malloc ---- */

/* It keeps its blocks this far apart, and calls no other allocator function. */
enum { MEMPROF_LIBC_SPACING = 4 * sizeof(size_t) };
/* In a shared library, a symbol that only libc defines. */
extern const char memprof_libc_own_symbol[];
/* In a static link, whether its malloc is there. */
bool memprof_libc_malloc_is_linked(void);
/* At least the bytes of all its live blocks, or SIZE_MAX. Its lists must be at rest. */
size_t memprof_libc_bytes_held(void);
/* The end of the data segment, past any sbrk of the program's own. */
uintptr_t memprof_libc_break(void);

/* It maps heaps for threads unseen. Each has this size and alignment, and starts with a header. */
extern const size_t memprof_libc_heap_size;
enum { MEMPROF_LIBC_HEAP_HEADER_WORDS = 4 };
bool memprof_libc_is_heap(const uintptr_t header[MEMPROF_LIBC_HEAP_HEADER_WORDS]);
/* An address in libc's writable data. */
uintptr_t memprof_libc_data(void);
/* Copies what can be read, and returns its size. */
typedef size_t memprof_libc_reader(void *to, uintptr_t from, size_t size);
/* Visits malloc's own pointers among the words of that data, which are no roots of the program. */
void memprof_libc_visit_arena(const uintptr_t *words, const uintptr_t *end,
                              memprof_libc_reader *read_safely,
                              void (*visit)(uintptr_t start, uintptr_t end));

#endif
