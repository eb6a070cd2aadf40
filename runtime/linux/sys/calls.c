/* SPDX-License-Identifier: 0BSD */
#include "sys/own_mappings.h"
#include "sys/system.h"

#include <errno.h>

pid_t memprof_thread_number(pthread_t thread)
{
    /* The kernel's number for a thread is in that of its clock. */
    clockid_t clock;
    return pthread_getcpuclockid(thread, &clock) == 0 ? ~clock >> 3 : 0;
}

pid_t memprof_thread_id(void)
{
    /* libc's is out of date after a fork that went round it. */
    long id = memprof_may_call(SYS_gettid) ? syscall(SYS_gettid) : -1;
    return id > 0 ? (pid_t)id : memprof_thread_number(pthread_self());
}

static _Atomic pid_t without_page, *noted_process = &without_page;

void memprof_note_process(void)
{
    pid_t process = getpid();
    void *page = noted_process == &without_page ? memprof_map(1, PROT_READ | PROT_WRITE) : NULL;
    if (page && madvise(page, 1, MADV_WIPEONFORK) == 0)
        noted_process = page;
    *noted_process = process;
}

pid_t memprof_process_id(void)
{
    long id = memprof_may_call(SYS_getpid) ? syscall(SYS_getpid) : -1;
    /* The first to ask in a new process is its first thread, which has the same number. */
    if (id < 0 && !*noted_process)
        *noted_process = memprof_thread_id();
    return id < 0 ? *noted_process : (pid_t)id;
}

#ifdef SYS_mmap2
enum { MMAP = SYS_mmap2, OFFSET_UNIT = 4096 };
#else
enum { MMAP = SYS_mmap, OFFSET_UNIT = 1 };
#endif

bool memprof_filter_allows_mmap(const struct memprof_filter *filter, int flags, int file)
{
    return memprof_filter_allows(filter, MMAP, 0, 1 << 20, PROT_READ | PROT_WRITE, flags, file);
}

bool memprof_filter_allows_pwrite(const struct memprof_filter *filter, int file)
{
    return memprof_filter_allows(filter, SYS_pwritev, file) ||
           (sizeof(long) == sizeof(off64_t) && memprof_filter_allows(filter, SYS_pwrite64, file));
}

static void *map(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
    return (void *)syscall(MMAP, address, size, protection, flags, file,
                           (long)(offset / OFFSET_UNIT));
}

atomic_bool memprof_locks_new_mappings;

/* A mapping that grows from one unlocked page is not locked, and not weighed against the limit. */
static void *map_unlocked(void *address, size_t size, int protection, int flags, int file,
                          off64_t offset)
{
    size_t page = memprof_whole_pages(1);
    void *seed = map(NULL, page, protection, flags & ~MAP_FIXED, file, offset);
    if (seed == MAP_FAILED)
        return seed;
    munlock(seed, page);
    void *pages =
        mremap(seed, page, size, MREMAP_MAYMOVE | (flags & MAP_FIXED ? MREMAP_FIXED : 0), address);
    if (pages == MAP_FAILED)
        syscall(SYS_munmap, seed, page);
    return pages;
}

void *memprof_mmap(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
    void *pages = memprof_locks_new_mappings
                      ? map_unlocked(address, size, protection, flags, file, offset)
                      : MAP_FAILED;
    if (pages == MAP_FAILED)
        pages = map(address, size, protection, flags, file, offset);
    if (pages != MAP_FAILED && !(flags & MAP_FIXED))
        memprof_own_mapping_add(pages, size);
    return pages;
}

int memprof_munmap(void *pages, size_t size)
{
    memprof_own_mapping_remove(pages, size);
    return MEMPROF_INT_CALL(munmap, pages, size);
}

#ifdef SYS_fstat64
enum { FSTAT = SYS_fstat64, FSTATAT = SYS_fstatat64 };
#else
enum { FSTAT = SYS_fstat, FSTATAT = SYS_newfstatat };
#endif

int memprof_fstatat(int directory, const char *path, struct stat64 *status, int flags)
{
    return (int)syscall(FSTATAT, directory, path, status, flags);
}

/* libc has used both, and a filter may know only one. */
int memprof_fstat(int file, struct stat64 *status)
{
    return memprof_may_call(FSTAT, file, status) ? (int)syscall(FSTAT, file, status)
                                                 : memprof_fstatat(file, "", status, AT_EMPTY_PATH);
}

/* Where an offset takes two words, only libc knows which. */
int memprof_ftruncate(int file, off64_t size)
{
#ifdef SYS_ftruncate64
    return memprof_may_call(SYS_ftruncate64, file) ? (ftruncate64)(file, size) : -1;
#else
    return (int)syscall(SYS_ftruncate, file, size);
#endif
}

ssize_t memprof_pwritev(int file, const struct iovec *pieces, int count, off64_t offset)
{
    const long low = (long)offset, high = (long)(offset >> 32);
    if (memprof_may_call(SYS_pwritev, file, pieces, count, low, high))
        return syscall(SYS_pwritev, file, pieces, count, low, high);
    /* It may write less than all, in any case. */
    errno = EPERM;
    return sizeof low == sizeof offset
               ? syscall(SYS_pwrite64, file, pieces->iov_base, pieces->iov_len, low)
               : -1;
}

ssize_t memprof_pwrite(int file, const void *bytes, size_t size, off64_t offset)
{
    return memprof_pwritev(file, &(struct iovec){(void *)bytes, size}, 1, offset);
}
