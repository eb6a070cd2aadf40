/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each way to make, replace or detach a process. */
#include "modes.h"

#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static volatile int stopping;

NOINLINE static int in_child(void *unused)
{
    LEAK(200);
    exit(unused != NULL);
}

NOINLINE static void around(pid_t (*make_child)(void))
{
    LEAK(1);
    pid_t child = make_child();
    if (child == 0)
        in_child(NULL);
    LEAK(30);
    await_success(child);
}

UNPROBED static pid_t call_clone(void)
{
    static _Alignas(16) char stack[256 << 10];
    return clone(in_child, stack + sizeof stack, SIGCHLD, NULL);
}

UNPROBED static pid_t call_kernel(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L);
}

MODE(by_fork)
{
    around(fork);
}

MODE(by_clone)
{
    around(call_clone);
}

MODE(by_syscall)
{
    around(call_kernel);
}

/* Its capture has a relative name, which must keep its meaning for it and for its child. */
MODE(moves_away)
{
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    for (int i = 0; i < 2000; i++)
        close(i);
    spread(10);
    CALL(around(fork));
}

MODE(successor)
{
    LEAK(500);
}

NOINLINE static void become_successor(void)
{
    execl(arguments[0], arguments[0], "successor", NULL);
    _exit(1);
}

MODE(by_vfork)
{
    /* NOLINTBEGIN(clang-analyzer-unix.Vfork): real programs call functions there. */
    pid_t child = vfork();
    if (child == 0)
        become_successor();
    /* NOLINTEND(clang-analyzer-unix.Vfork) */
    LEAK(30);
    await_success(child);
}

MODE(by_spawn)
{
    pid_t child;
    char *words[] = {arguments[0], "successor", NULL};
    CHECK(posix_spawn(&child, words[0], NULL, NULL, words, environ) == 0);
    LEAK(30);
    await_success(child);
}

MODE(by_exec)
{
    execl("absent", "absent", NULL);
    LEAK(30);
    become_successor();
}

/* It keeps descriptor 3 until it ends, for the test to wait on. */
MODE(as_daemon)
{
    CHECK(daemon(0, 0) == 0);
    for (int i = 0; i < 2000; i++)
        if (i != 3)
            close(i);
    spread(10);
    CHECK(open("/dev/null", O_RDONLY) == 0);
}

static int allocate_in_loader(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info;
    (void)data;
    void *block = malloc(size);
    KEEP(block);
    free(block);
    return 0;
}

static void *use_loader(void *unused)
{
    while (!stopping)
        dl_iterate_phdr(allocate_in_loader, NULL);
    return unused;
}

static void *read_lines(void *stream)
{
    while (!stopping) {
        char *line = NULL;
        rewind(stream);
        CHECK(getline(&line, &(size_t){0}, stream) > 0);
        free(line);
    }
    return NULL;
}

static void *flush_streams(void *unused)
{
    while (!stopping)
        fflush(NULL);
    return unused;
}

/* The other threads allocate while they hold locks that fork or the child needs. */
MODE(among_threads)
{
    static char text[100000];
    memset(text, 'x', sizeof text);
    pthread_t threads[] = {start_thread(use_loader, NULL), start_thread(flush_streams, NULL),
                           start_thread(read_lines, fmemopen(text, sizeof text, "r"))};
    for (int i = 0; i < 25; i++)
        around(fork);
    stopping = 1;
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        join_thread(threads[i]);
}

NOINLINE static void descend(int depth)
{
    if (depth > 1)
        CALL(descend(depth - 1));
    else
        LEAK(7);
}

static void *descend_far(void *unused)
{
    descend(1000000);
    return unused;
}

MODE(a_million_deep)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 20);
    CHECK(pthread_create(&thread, &attributes, descend_far, NULL) == 0);
    join_thread(thread);
}
