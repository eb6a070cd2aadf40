/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Pairs of malloc and free beneath a given number of real frames, in each thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 16, FIXED_FRAMES = 2, SIZE_STEP = 16, SIZES = 8, DECIMAL = 10 };

static long depth, pairs;

#ifdef DECLARED_POOL
#include <memprof.h>

/* It has one block, which is all that one thread of the loop needs. */
__attribute__((noipa)) MEMPROF_ALLOC(1) static void *take(size_t size)
{
    static char block[SIZE_STEP * SIZES];
    return size <= sizeof block ? block : NULL;
}

__attribute__((noipa)) MEMPROF_FREE(1) static void give_back(void *block)
{
    (void)block;
}
#else
#define take malloc
#define give_back free
#endif

__attribute__((noinline)) static void churn(void)
{
    for (long i = 0; i < pairs; i++) {
        void *block = take(SIZE_STEP * (((size_t)i % SIZES) + 1));
        __asm__ volatile("" : : "r"(block) : "memory"); /* or the pair is optimised away */
        give_back(block);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): the frames are the point. */
__attribute__((noinline)) static void descend(long frames)
{
    if (frames > 1)
        descend(frames - 1);
    else
        churn();
    __asm__ volatile("" : : : "memory"); /* no tail call */
}

static void *work(void *unused)
{
    descend(depth - FIXED_FRAMES);
    return unused;
}

static int usage(void)
{
    (void)fputs("usage: malloc-loop THREADS(1-16) DEPTH(3-) PAIRS_PER_THREAD\n", stderr);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return usage();
    const long threads = strtol(argv[1], NULL, DECIMAL);
    depth = strtol(argv[2], NULL, DECIMAL);
    pairs = strtol(argv[3], NULL, DECIMAL);
    if (threads < 1 || threads > MAX_THREADS || depth <= FIXED_FRAMES || pairs < 1)
        return usage();

    if (threads == 1) {
        work(NULL);
    } else {
        pthread_t workers[MAX_THREADS];
        for (long i = 0; i < threads; i++)
            if (pthread_create(&workers[i], NULL, work, NULL) != 0)
                return 1;
        for (long i = 0; i < threads; i++)
            pthread_join(workers[i], NULL);
    }
    printf("%ld pairs\n", threads * pairs);
    return 0;
}
