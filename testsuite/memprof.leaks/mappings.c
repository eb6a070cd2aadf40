/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Any memory that the program has written holds roots, and none can stop the search. */
/* { dg-do run } */
/* { dg-require glibc } */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "check.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BOTH = PROT_READ | PROT_WRITE, SIZE = 128 << 10 };

static NOINLINE void *keep(void *pages, size_t size)
{
    CHECK(pages != MAP_FAILED);
    ((void **)pages)[size / sizeof(void *) - 9] = calloc(1, 10);
    return pages;
}

static void *keep_in_file(int file, int sharing)
{
    CHECK(ftruncate(file, SIZE) == 0);
    return keep(mmap(NULL, SIZE, BOTH, sharing, file, 0), SIZE);
}

static int new_file(void)
{
    char name[] = "dataXXXXXX";
    return mkstemp(name);
}

static void *map(size_t size, int sharing)
{
    return mmap(NULL, size, BOTH, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* Nobody will ever fill these pages. */
static void map_with_userfaultfd(void)
{
    int file = (int)syscall(SYS_userfaultfd, 0);
    struct uffdio_register pages = {
        {(size_t)keep(map(SIZE, MAP_PRIVATE), SIZE), SIZE}, UFFDIO_REGISTER_MODE_MISSING, 0};
    if (file >= 0 && ioctl(file, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0)
        ioctl(file, UFFDIO_REGISTER, &pages);
}

static void keep_on_disk_only(void)
{
    int file = new_file();
    void *pages = keep_in_file(file, MAP_SHARED);
    CHECK(msync(pages, SIZE, MS_SYNC) == 0 && madvise(pages, SIZE, MADV_DONTNEED) == 0);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
}

static NOINLINE void lose(void)
{
    KEEP(calloc(1, 100));
}

int main(void)
{
    keep_in_file(memfd_create("ring", 0), MAP_SHARED);
    keep_in_file(new_file(), MAP_SHARED);
    keep_in_file(new_file(), MAP_PRIVATE);
    mprotect(keep_in_file(memfd_create("sealed", 0), MAP_SHARED), SIZE, PROT_READ);
    mprotect(keep(map(4 << 20, MAP_PRIVATE), 4 << 20), 4 << 20, PROT_READ);
    size_t sparse = (size_t)1 << (sizeof(void *) == 8 ? 31 : 27);
    keep(map(sparse, MAP_PRIVATE), sparse);
    keep(map(sparse, MAP_SHARED), sparse);
    int segment = shmget(IPC_PRIVATE, SIZE, 0600);
    keep(shmat(segment, NULL, 0), SIZE);
    shmctl(segment, IPC_RMID, NULL);
    int cut = new_file();
    CHECK(ftruncate(cut, 2 * SIZE) == 0);
    keep(mmap(NULL, 2 * SIZE, BOTH, MAP_SHARED, cut, 0), SIZE);
    CHECK(ftruncate(cut, SIZE) == 0);
    map_with_userfaultfd();
    keep_on_disk_only();
    lose();
    return 0;
}

/* { dg-final { path-is {keep ...} live_blocks 11 lost_blocks 0 } } */
/* { dg-final { heap-is lost_bytes 100 } } */
