/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Locks its memory, and checks that the kernel has, now and for a later thread. */
#include "hostile.h"

#include <errno.h>
#include <sys/mman.h>

/* The kernel refuses to drop locked pages. */
static int is_locked(void *page)
{
    return madvise(page, 4096, MADV_DONTNEED) != 0 && errno == EINVAL;
}

static void *new_page(void)
{
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *work(void *unused)
{
    LEAK(100);
    return unused;
}

int main(void)
{
    void *earlier = new_page();
    CHECK(!is_locked(earlier) && mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    CHECK(is_locked(earlier) && is_locked(new_page()));
    pthread_attr_t small_stack;
    pthread_t thread;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 64 << 10);
    CHECK(pthread_create(&thread, &small_stack, work, NULL) == 0);
    join_thread(thread);
    return 0;
}
