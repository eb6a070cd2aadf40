/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Usage: crowd threads|fibers|killed|exits|churn|large COUNT
   That many threads or fibers are alive at once, each with a deep frame and a signal handler. */
#include "../parts/fiber.h"

#include <limits.h>
#include <memprof/abi.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>

enum { STACK = 64 << 10, SHORT_THREADS = 3000 };

static sem_t arrived, released;
static ucontext_t *running;

static void handler(int signal)
{
    LEAK(signal == SIGUSR1 ? 3 : 0);
}

NOINLINE static void *go_deep(void)
{
    char frame[20000];
    KEEP(frame);
    void *block = malloc(40);
    KEEP(block);
    return block;
}

NOINLINE static void wait_for_all(void)
{
    if (running) {
        CALL(swapcontext(running, &scheduler));
        return;
    }
    sem_post(&arrived);
    while (sem_wait(&released) != 0)
        continue;
}

NOINLINE void leave(void *block)
{
    CALL(free(block));
}

static void *member(void *unused)
{
    pthread_setname_np(pthread_self(), "member");
    void *block = go_deep();
    raise(SIGUSR1);
    wait_for_all();
    leave(block);
    return unused;
}

static void *passer_by(void *unused)
{
    LEAK(5);
    return unused;
}

static void run_fibers(size_t count)
{
    ucontext_t *fibers = calloc(count, sizeof *fibers);
    for (size_t i = 0; i < count; i++)
        MAKE_FIBER(&fibers[i], malloc(STACK), STACK, &scheduler, member, 1, NULL);
    for (size_t i = 0; i < 2 * count; i++)
        swapcontext(&scheduler, running = &fibers[i % count]);
}

static void run_threads(size_t count, const char *meanwhile)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN + STACK);
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], &attributes, member, NULL) == 0);
    for (size_t i = 0; i < count; i++)
        sem_wait(&arrived);
    if (strcmp(meanwhile, "killed") == 0)
        raise(SIGKILL);
    for (int i = 0; i < SHORT_THREADS && strcmp(meanwhile, "churn") == 0; i++)
        join_thread(start_thread(passer_by, NULL));
    /* As if a function with 2 MiB of counters ran. */
    static struct memprof_function_descriptor large = {.offset = MEMPROF_NOT_YET,
                                                       (2 << 20) / MEMPROF_COUNTER_SIZE};
    if (strcmp(meanwhile, "large") == 0)
        MEMPROF_ABI(enter)(&large);
    if (strcmp(meanwhile, "exits") == 0)
        exit(0);
    for (size_t i = 0; i < count; i++)
        sem_post(&released);
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
    free(threads);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    sem_init(&arrived, 0, 0);
    sem_init(&released, 0, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    size_t count = strtoul(argv[2], NULL, 10);
    if (strcmp(argv[1], "fibers") == 0)
        run_fibers(count);
    else
        run_threads(count, argv[1]);
    return 0;
}
