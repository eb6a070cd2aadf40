/* SPDX-License-Identifier: 0BSD */
/* What the runtime must know of the C library, and no standard tells. One file implements this for
   each library. Each answer is checked where it is given, and a failed check gives the answer
   that costs a feature rather than the one that gives a wrong result. */
#ifndef MEMPROF_LIBC_LIBC_H
#define MEMPROF_LIBC_LIBC_H

#include "core/compiler.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- What must be known at compile time ---- */

/* The signals are two of the kernel's first real-time ones, which libc keeps for itself. Its
   handler for the second must bear an alternate stack. */
#ifdef __GLIBC__

enum { MEMPROF_FIRST_SIGNAL = 32, MEMPROF_SECOND_SIGNAL = 33 };
/* Such as mmap64, on_exit and __libc_malloc. A wrapper for a name that libc lacks would break a
   static link, or mislead a configure script. */
#define MEMPROF_LIBC_HAS_GNU_NAMES 1
/* The first constructor of a static program. */
#define MEMPROF_LIBC_START_SECTION ".preinit_array"
#define MEMPROF_JUMP_STACK_WORD MEMPROF_GLIBC_JUMP_STACK_WORD
/* About how much stack longjmp takes. */
#define MEMPROF_JUMP_STACK_BYTES 96

#else /* musl, which has no macro of its own */

/* Those of setuid and of cancellation. A timer of the program's can make the third one fatal. */
enum { MEMPROF_FIRST_SIGNAL = 34, MEMPROF_SECOND_SIGNAL = 33 };
#define MEMPROF_LIBC_HAS_GNU_NAMES 0
#define MEMPROF_LIBC_START_SECTION ".init_array.00000"
#define MEMPROF_JUMP_STACK_WORD MEMPROF_MUSL_JUMP_STACK_WORD
#define MEMPROF_JUMP_STACK_BYTES 0

/* Its types all have 64 bits. Older releases have the other names as macros. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#undef fstat64
#undef ftruncate64
#undef getrlimit64
#undef lstat64
#undef mmap64
#undef openat64
#undef pwrite64
#undef pwritev64
#ifndef stat64
#define off64_t off_t
#define rlimit64 rlimit
#define stat64 stat
#endif

static inline int ftruncate64(int file, off_t size)
{
    return ftruncate(file, size);
}

/* On 32-bit processors it has renamed the system calls that take a short time_t. */
#include <sys/syscall.h>
#ifdef SYS_timer_settime32
#define SYS_timer_settime SYS_timer_settime32
#define SYS_clock_getres SYS_clock_getres_time32
#endif

#endif

/* ---- Threads ---- */

/* Points to true until the process starts a thread; always to false if libc does not say. */
const char *memprof_libc_single_threaded(void);
/* False if there may be another thread now. */
bool memprof_is_single_threaded(void);

/* Whether the program can neither handle nor block the two signals. */
bool memprof_libc_reserves_signals(void);
/* Given the first bytes of the descriptor of a thread that has ended. False if there is no telling.
   Hold the guard. */
enum { MEMPROF_LIBC_DESCRIPTOR_SIZE = 4096 };
bool memprof_libc_was_joined(const pid_t descriptor[], pid_t own_id);

/* Above the main thread's outermost frame. */
uintptr_t memprof_libc_main_stack_top(void);
/* The top of the calling thread's stack, which is SIZE bytes long and has just started; or 0. */
uintptr_t memprof_libc_thread_stack_top(size_t size);

/* ---- Processes ---- */

/* Takes a constructor's third argument, which libc may not have set. IS_LATE: code other than
   constructors has run. */
char **memprof_libc_first_environment(char **argument, bool *is_late);

/* Keeps other threads from opening and closing streams. fork takes this lock after its handlers,
   and its holder may be allocating. */
void memprof_libc_lock_streams(void);
void memprof_libc_unlock_streams(bool in_child);
/* Call it from the last destructor, or earlier if the program has on_exit. HANDLER runs after that
   one, and gets the exit status; or null, and then it must return. False if there is no room. */
bool memprof_libc_after_destructors(void (*handler)(const int *status));
/* Runs the handlers that atexit still has. */
void memprof_libc_run_exit_handlers(void);
/* Does now what exit does to streams after its last handler. */
void memprof_libc_close_streams(void);
void memprof_libc_at_quick_exit(void (*handler)(void *));

/* The loader's list of objects, and its own address. */
const struct r_debug *memprof_libc_loader(void);
/* Whether dl_iterate_phdr gives this very NAME to the program. It may be a script's, or a link's.
 */
bool memprof_libc_names_program(const char *name);
/* The object with this DYNAMIC section has its symbols elsewhere, as DT_SYMTAB says by now. False
   if the loader cannot be told. */
bool memprof_libc_move_symbols(const void *dynamic, const void *from, const void *to);

/* ---- Its malloc ---- */

/* Whether it keeps its blocks this far apart, and calls no other allocator function. */
extern const bool memprof_libc_malloc_is_simple;
enum { MEMPROF_LIBC_SPACING = 4 * sizeof(size_t) };
/* In a shared library, a symbol that only libc defines. */
extern const char memprof_libc_own_symbol[];
/* In a static link, whether its malloc is there, and simple. */
bool memprof_libc_malloc_is_linked(void);
/* At least the bytes of all its live blocks, or SIZE_MAX. Its lists must be at rest. */
size_t memprof_libc_bytes_held(void);
/* The bytes that a program may use of one of its blocks, or SIZE_MAX. */
size_t memprof_libc_block_room(void *block);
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
/* Visits malloc's own pointers and free space, which are no roots of the program, other than those
   heaps. WORDS to END is that data. IS_BLOCK tells whether a counted block starts at an address. */
void memprof_libc_visit_arena(const uintptr_t *words, const uintptr_t *end,
                              memprof_libc_reader *read_safely, bool (*is_block)(uintptr_t address),
                              void (*visit)(uintptr_t start, uintptr_t end));

#endif
