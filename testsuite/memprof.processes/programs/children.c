/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a child counts, and what it takes over. */
#include "modes.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <ucontext.h>

static void *volatile small, *volatile large, *volatile moved, *volatile kept, *volatile in_pool;

NOINLINE MEMPROF_ALLOC(1) MEMPROF_HEAP("shelf") static void *shelf_take(size_t size)
{
    static char shelf[4096];
    static size_t used;
    used += size;
    return shelf + used - size;
}

NOINLINE MEMPROF_FREE(1) MEMPROF_HEAP("shelf") static void shelf_give(void *block)
{
    KEEP(block);
}

NOINLINE static void lose(size_t size)
{
    LEAK(size);
}

UNPROBED static void wipe_stack(void)
{
    char bytes[16 << 10];
    explicit_bzero(bytes, sizeof bytes);
}

NOINLINE static void first_target(void) {}

NOINLINE static void through_pointer(void (*target)(void), int times)
{
    while (times-- > 0)
        CALL(target());
}

NOINLINE static void deep(void)
{
    char frame[50000];
    KEEP(frame);
    CALL(first_target());
}

NOINLINE static void spin(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
        continue;
}

NOINLINE static void *in_thread(void *unused)
{
    LEAK(0);
    return unused;
}

NOINLINE static void before_fork(void)
{
    small = malloc(24);
    large = malloc(1000);
    moved = malloc(300);
    kept = malloc(5000);
    in_pool = shelf_take(100);
    KEEP(shelf_take(200));
    lose(70);
    through_pointer(first_target, 10);
    deep();
    memprof_snapshot("parent");
    CALL(spin());
}

NOINLINE static void in_grandchild(void)
{
    free(kept);
    free(moved);
    CALL(lose(9));
}

NOINLINE static void in_child(void)
{
    /* A first block, so that the next free can take the quick way. */
    for (int i = 0; i < 50; i++) {
        void *own = malloc(8);
        KEEP(own);
        free(own);
    }
    free(small);
    small = NULL; /* or it would keep the next block there reachable */
    free(large);
    moved = realloc(moved, 400);
    shelf_give(in_pool);
    KEEP(shelf_take(50));
    lose(33);
    through_pointer(first_target, 3);
    memprof_snapshot("child");
    pid_t child = fork();
    if (child == 0)
        in_grandchild();
    else
        await_success(child);
    KEEP(0);
}

MODE(family)
{
    if (arguments[2])
        join_thread(start_thread(in_thread, NULL));
    memprof_tag_push("request");
    before_fork();
    pid_t child = fork();
    if (child == 0)
        in_child();
    else
        await_success(child);
    CALL(wipe_stack());
}

static void *fork_in_thread(void *unused)
{
    pid_t child = fork();
    if (child == 0) {
        kept = malloc(11);
        _exit(0);
    }
    await_success(child);
    return unused;
}

MODE(from_thread)
{
    kept = malloc(5000);
    join_thread(start_thread(fork_in_thread, NULL));
}

static ucontext_t home, away;

static void in_fiber(void)
{
    for (;;) {
        LEAK(6);
        swapcontext(&away, &home);
    }
}

MODE(with_fiber)
{
    static char stack[64 << 10];
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&away, in_fiber, 0);
    for (int i = 0; i < 3; i++)
        swapcontext(&home, &away);
    pid_t child = fork();
    if (child == 0)
        swapcontext(&home, &away);
    else
        await_success(child);
}

NOINLINE static void descend(int depth)
{
    if (depth > 0)
        CALL(descend(depth - 1));
}

/* With a second argument, it records much of every kind first. */
MODE(after_much)
{
    int scale = arguments[2] ? 100 : 1;
    for (int i = 0; i < 100 * scale; i++) {
        char name[32];
        sprintf(name, "a marker of its own, %d", i);
        memprof_snapshot(name);
    }
    for (int i = 0; i < scale; i++)
        join_thread(start_thread(in_thread, NULL));
    descend(300 * scale);
    spread(arguments[2] ? 13 : 1);
    pid_t child = fork();
    if (child == 0) {
        kept = malloc(1);
        _exit(0);
    }
    await_success(child);
}

static void fork_workers(void)
{
    kept = malloc(5000);
    for (int i = 0; i < 3; i++) {
        if (fork() != 0)
            continue;
        spread(8);
        if (i == 0 && fork() == 0)
            kept = malloc(77);
        while (wait(NULL) > 0)
            continue;
        _exit(0);
    }
    spread(9);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

MODE(as_nobody)
{
    CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    CALL(fork_workers());
}

MODE(in_jail)
{
    CHECK(chroot("jail") == 0 && chdir("/") == 0);
    CALL(fork_workers());
}

MODE(in_closed_folder)
{
    CHECK(chmod(".", 0500) == 0);
    fork_workers();
    CHECK(chmod(".", 0700) == 0);
}

MODE(shuts_children_out)
{
    CHECK(setuid(65534) == 0);
    for (int i = 3; i < 2000; i++)
        close(i);
    pid_t child = fork();
    if (child != 0)
        await_success(child);
}

/* The worker must keep no descriptor of a file that root has mapped. */
MODE(worker_drops_user_in_jail)
{
    struct stat capture, open_file;
    CHECK(stat("memprof.cap", &capture) == 0);
    CHECK(chroot("jail") == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(setuid(65534) == 0);
        for (int i = 0; i < 2000; i++)
            CHECK(fstat(i, &open_file) != 0 || open_file.st_ino != capture.st_ino);
        spread(8);
        _exit(0);
    }
    await_success(child);
}
