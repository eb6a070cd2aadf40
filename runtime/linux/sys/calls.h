/* SPDX-License-Identifier: 0BSD */
/* In the runtime, libc's names for system calls lead through sys/gate.h. So none is a cancellation
   point or reaches a function of the program's. A test refuses any that is missing here. */
#ifndef MEMPROF_SYS_CALLS_H
#define MEMPROF_SYS_CALLS_H

#include "libc/libc.h"
#include "sys/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Older headers lack these. */
#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif

/* Some processors have a second form of the calls on users, for numbers of 32 bits. */
#ifdef SYS_getuid32
#define MEMPROF_USER_CALL(name) SYS_##name##32
#else
#define MEMPROF_USER_CALL(name) SYS_##name
#endif

/* The size of the kernel's set of signals. */
enum { MEMPROF_MASK_SIZE = _NSIG / 8 };

/* These two work under any filter. */
pid_t memprof_process_id(void);
pid_t memprof_thread_id(void);
/* 0 if it has ended. */
pid_t memprof_thread_number(pthread_t thread);
/* Before a filter may forbid getpid. */
void memprof_note_process(void);

bool memprof_filter_allows_mmap(const struct memprof_filter *filter, int flags, int file);
bool memprof_filter_allows_pwrite(const struct memprof_filter *filter, int file);

/* Set while the kernel locks every new mapping. The runtime's own are to stay out of that. */
extern atomic_bool memprof_locks_new_mappings MEMPROF_HIDDEN;

/* Those that differ with the size of a word. */
void *memprof_mmap(void *address, size_t size, int protection, int flags, int file, off64_t offset);
int memprof_munmap(void *pages, size_t size);
int memprof_fstat(int file, struct stat64 *status);
int memprof_fstatat(int directory, const char *path, struct stat64 *status, int flags);
int memprof_ftruncate(int file, off64_t size);
ssize_t memprof_pwritev(int file, const struct iovec *pieces, int count, off64_t offset);
ssize_t memprof_pwrite(int file, const void *bytes, size_t size, off64_t offset);

static inline char *memprof_getcwd(char *path, size_t size)
{
    return memprof_syscall(SYS_getcwd, path, size) > 0 && *path == '/' ? path : NULL;
}

struct memprof_kernel_action;
static inline bool memprof_swap_action(int signal, const struct memprof_kernel_action *action,
                                       struct memprof_kernel_action *old)
{
    return memprof_syscall(SYS_rt_sigaction, signal, action, old, MEMPROF_MASK_SIZE) == 0;
}

/* sigismember and its like refuse libc's own signals. */
static inline bool memprof_mask_has(const void *mask, int signal)
{
    return ((const unsigned long *)mask)[(signal - 1) / LONG_BIT] >> (signal - 1) % LONG_BIT & 1;
}

static inline void memprof_mask_set(void *mask, int signal, bool is_member)
{
    unsigned long *word = (unsigned long *)mask + (signal - 1) / LONG_BIT,
                  bit = 1UL << (signal - 1) % LONG_BIT;
    *word = is_member ? *word | bit : *word & ~bit;
}

/* A result that may go unused, as a cast's may not. */
static inline int memprof_as_int(long result)
{
    return (int)result;
}

#define MEMPROF_INT_CALL(name, ...) memprof_as_int(memprof_syscall(SYS_##name, __VA_ARGS__))

#define syscall(...) memprof_syscall(__VA_ARGS__)

#define close(...) MEMPROF_INT_CALL(close, __VA_ARGS__)
#define faccessat(...) MEMPROF_INT_CALL(faccessat, __VA_ARGS__)
#define fchmod(...) MEMPROF_INT_CALL(fchmod, __VA_ARGS__)
#define fcntl(...) MEMPROF_INT_CALL(fcntl, __VA_ARGS__)
#define flock(...) MEMPROF_INT_CALL(flock, __VA_ARGS__)
#define fstat64(...) memprof_fstat(__VA_ARGS__)
#define ftruncate64(...) memprof_ftruncate(__VA_ARGS__)
#define getcwd(...) memprof_getcwd(__VA_ARGS__)
#define lstat64(path, status) memprof_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW)
#define open(...) openat64(AT_FDCWD, __VA_ARGS__)
#define openat64(directory, path, ...)                                                             \
    MEMPROF_INT_CALL(openat, directory, path, O_LARGEFILE | __VA_ARGS__)
#define pipe2(...) MEMPROF_INT_CALL(pipe2, __VA_ARGS__)
#define pwrite64(...) memprof_pwrite(__VA_ARGS__)
#define pwritev64(...) memprof_pwritev(__VA_ARGS__)
#define read(...) memprof_syscall(SYS_read, __VA_ARGS__)
#define readlink(...) memprof_syscall(SYS_readlinkat, AT_FDCWD, __VA_ARGS__)
#ifdef SYS_renameat
#define rename(old, new) MEMPROF_INT_CALL(renameat, AT_FDCWD, old, AT_FDCWD, new)
#else
#define rename(old, new) MEMPROF_INT_CALL(renameat2, AT_FDCWD, old, AT_FDCWD, new)
#endif
#define unlink(path) MEMPROF_INT_CALL(unlinkat, AT_FDCWD, path)
#define write(...) memprof_syscall(SYS_write, __VA_ARGS__)
#define writev(...) memprof_syscall(SYS_writev, __VA_ARGS__)

#define madvise(...) MEMPROF_INT_CALL(madvise, __VA_ARGS__)
#define mincore(...) MEMPROF_INT_CALL(mincore, __VA_ARGS__)
#define mmap(...) memprof_mmap(__VA_ARGS__)
#define mprotect(...) MEMPROF_INT_CALL(mprotect, __VA_ARGS__)
#define mremap(...) ((void *)memprof_syscall(SYS_mremap, __VA_ARGS__))
#define msync(...) MEMPROF_INT_CALL(msync, __VA_ARGS__)
#define munlock(...) MEMPROF_INT_CALL(munlock, __VA_ARGS__)
#define munmap(...) memprof_munmap(__VA_ARGS__)

#define geteuid() ((uid_t)memprof_syscall(MEMPROF_USER_CALL(geteuid)))
#define getuid() ((uid_t)memprof_syscall(MEMPROF_USER_CALL(getuid)))
#define getpid() memprof_process_id()
#define getppid() MEMPROF_INT_CALL(getppid, 0)
#define getrlimit64(resource, limit) MEMPROF_INT_CALL(prlimit64, 0, resource, NULL, limit)
#define getrusage(...) MEMPROF_INT_CALL(getrusage, __VA_ARGS__)
#define kill(...) MEMPROF_INT_CALL(kill, __VA_ARGS__)
#define prctl(...) MEMPROF_INT_CALL(prctl, __VA_ARGS__)
#define sigtimedwait(...) MEMPROF_INT_CALL(rt_sigtimedwait, __VA_ARGS__, MEMPROF_MASK_SIZE)
#define waitpid(...) MEMPROF_INT_CALL(wait4, __VA_ARGS__)
/* The child is libc's to start. It ends with exit, and must be waited for. */
#define clone(function, stack, flags, argument)                                                    \
    (memprof_may_call(SYS_clone, flags, stack) && memprof_may_call(SYS_exit) &&                    \
             memprof_may_call(SYS_wait4)                                                           \
         ? clone(function, stack, flags, argument)                                                 \
         : -1)

#endif
