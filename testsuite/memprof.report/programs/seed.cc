/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A little of everything, for a capture that is small enough to fuzz. With an argument it is
   killed, and leaves its last path. */
#include <check.h>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <memprof.h>
#include <pthread.h>

namespace
{

char pool[64];

MEMPROF_ALLOC(1) MEMPROF_HEAP("pool") NOINLINE void *from_pool(size_t size)
{
    return pool + size;
}

template <typename item> inline void make()
{
    KEEP(new item);
}

NOINLINE void spin()
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;)
        for (int i = 0; i < 100000; i++)
            KEEP(i);
}

NOINLINE void pass_on()
{
    spin();
}

int compare(const void *, const void *)
{
    make<long>();
    pass_on();
    KEEP(0);
    return 0;
}

void *work(void *block)
{
    free(block);
    qsort(pool, 3, 1, compare);
    return nullptr;
}

NOINLINE void *grow(int depth)
{
    void *block = realloc(depth ? grow(depth - 1) : nullptr, size_t{16} << depth);
    KEEP(block);
    return block;
}

} // namespace

int main(int argc, char **)
{
    memprof_snapshot("start");
    memprof_tag_push("tag");
    void *(*volatile indirect)(int) = grow;
    void *block = indirect(3);
    memprof_tag_pop();
    KEEP(from_pool(8));
    KEEP(malloc(PTRDIFF_MAX));
    memprof_snapshot("grown");
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, work, block) == 0 && pthread_join(thread, nullptr) == 0);
    if (argc > 1)
        raise(SIGKILL);
    return 0;
}
