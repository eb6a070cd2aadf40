/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What runs after pthread_exit or cancellation has only the frames that are left. */
/* { dg-do run } */
/* { dg-require c++ } */
#include "hostile.h"

static pthread_key_t key;
static pthread_barrier_t ready;

#define DESTRUCTOR(name, size)                                                                     \
    NOINLINE static void name(void *)                                                              \
    {                                                                                              \
        LARGE_FRAME;                                                                               \
        LEAK(size);                                                                                \
    }
DESTRUCTOR(end_local, 1)
DESTRUCTOR(end_key, 10)
DESTRUCTOR(clean_up, 100)

struct local {
    MEMPROF_EXCLUDE ~local()
    {
        end_local(this);
    }
};

NOINLINE static void leave(bool waits)
{
    if (!waits)
        pthread_exit(&key);
    pthread_barrier_wait(&ready);
    for (;;) {
#ifdef __powerpc__
        /* Under qemu-ppc, unwinding from a signal aborts a static program, with or without probes.
         */
        pthread_testcancel();
        sched_yield();
#else
        pause();
#endif
    }
}

static void *worker(void *waits)
{
    thread_local local object;
    KEEP(&object);
    pthread_setspecific(key, &key);
    pthread_cleanup_push(clean_up, nullptr);
    leave(waits);
    pthread_cleanup_pop(0);
    return nullptr;
}

int main()
{
    pthread_key_create(&key, end_key);
    pthread_barrier_init(&ready, nullptr, 2);
    CHECK(join_thread(start_thread(worker, nullptr)) == &key);
    pthread_t waiter = start_thread(worker, &key);
    pthread_barrier_wait(&ready);
    pthread_cancel(waiter);
    CHECK(join_thread(waiter) == PTHREAD_CANCELED);
    return 0;
}

/* { dg-final { path-is {end_local} allocations 2 live_bytes 2 } } */
/* { dg-final { path-is {end_key} allocations 2 live_bytes 20 } } */
/* { dg-final { path-is {clean_up __pthread_cleanup_class::~__pthread_cleanup_class worker} allocations 2 } } */
/* { dg-final { jq-is {[.threads[].ended]} {[false,true,true]} } } */
