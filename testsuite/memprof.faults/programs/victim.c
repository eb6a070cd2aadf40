/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Ends badly, or runs where something is short. */
#include "modes.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { DEPTH = 11 };

static pthread_barrier_t ready;

NOINLINE static void wait_for_ever(void)
{
    pthread_barrier_wait(&ready);
    for (;;)
        pause();
}

static void *bystander(void *unused)
{
    LEAK(100);
    wait_for_ever();
    return unused;
}

static int *volatile nowhere;

NOINLINE static void die(const char *how)
{
    LEAK(20);
    if (strcmp(how, "segv") == 0)
        *nowhere = 1;
    else if (strcmp(how, "abort") == 0)
        abort();
    else if (strcmp(how, "_exit") == 0)
        _exit(3);
    else if (strcmp(how, "term") == 0)
        raise(SIGTERM);
    else if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    CALL(CHECK(system(how) == 0));
}

MODE(ends)
{
    pthread_barrier_init(&ready, NULL, 2);
    pthread_t thread = start_thread(bystander, NULL);
    pthread_barrier_wait(&ready);
    pthread_setname_np(thread, "named late");
    usleep(20000);
    CALL(die(arguments[2]));
}

MODE(grows)
{
    spread(DEPTH);
    CHECK(write(STDOUT_FILENO, "done", 4) == 4);
}

static void *allocate(void *unused)
{
    LEAK(1);
    return unused;
}

static void limit(int resource, rlim_t most)
{
    struct rlimit limits;
    getrlimit(resource, &limits);
    limits.rlim_cur = most < limits.rlim_max ? most : limits.rlim_max;
    CHECK(setrlimit(resource, &limits) == 0);
}

MODE(limited_for_a_while)
{
    join_thread(start_thread(allocate, NULL));
    limit(RLIMIT_FSIZE, 0);
    spread(DEPTH);
    limit(RLIMIT_FSIZE, RLIM_INFINITY);
}

MODE(out_of_descriptors)
{
    limit(RLIMIT_NOFILE, 20);
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
    CALL(spread(DEPTH));
    CHECK(write(STDOUT_FILENO, "done", 4) == 4 && wait(NULL) == -1);
}

MODE(renamed)
{
    CHECK(rename("memprof.cap", "moved.cap") == 0);
    close(creat("memprof.cap", 0600));
    CALL(spread(DEPTH));
}

MODE(reuses_stderr)
{
    close(STDERR_FILENO);
    CHECK(creat("data", 0600) == STDERR_FILENO && unlink("memprof.cap") == 0);
    CALL(spread(DEPTH));
}

MODE(limits_its_memory)
{
    limit(RLIMIT_AS, 256 << 20);
    void *most_of_it = malloc(160 << 20);
    CHECK(most_of_it);
    free(most_of_it);
    join_thread(start_thread(allocate, NULL));
    CALL(spread(DEPTH));
}

MODE(out_of_memory)
{
    limit(RLIMIT_AS, 256 << 20);
    /* The heap and the stack get their pages while there are some. */
    void *room = malloc(100 << 10);
    KEEP(room);
    free(room);
    for (size_t size = 128 << 20; size >= 4096; size /= 2)
        while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
            continue;
    pid_t child = fork();
    spread(DEPTH);
    if (child == 0)
        exit(0);
    await_success(child);
    CHECK(write(STDOUT_FILENO, "done", 4) == 4);
}

MODE(gives_up_root)
{
    CHECK(mkdir("jail", 0700) == 0 && chroot("jail") == 0 && setuid(65534) == 0);
    CALL(spread(DEPTH));
}
