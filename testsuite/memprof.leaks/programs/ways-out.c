/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Loses 100 bytes, whose address stays all over the dead stack. Holds one block in a frame and one
   in a register, and ends as its argument says. */
#include "lose.h"

#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <argp.h>
#include <error.h>
#include <obstack.h>
#include <ucontext.h>
#endif

static const char *way;
static volatile int status = 1;
#define IS(name) (strcmp(way, name) == 0)

static void exit_from_handler(int signal)
{
    (void)signal;
    if (IS("handler-_exit"))
        _exit(status);
    exit(status);
}

#ifdef __GLIBC__
static struct obstack obstack;

static void *no_memory(size_t size)
{
    (void)size;
    return NULL;
}
#endif

static NOINLINE void end(void)
{
    if (IS("exit"))
        exit(status);
    if (IS("quick_exit"))
        quick_exit(status);
    if (IS("_exit"))
        _exit(status);
    if (IS("exec"))
        execl("/bin/false", "false", NULL);
    if (IS("execv")) {
        char **words = calloc(2, sizeof *words);
        words[0] = strdup("false");
        execv("/bin/false", words);
    }
    if (IS("err"))
        err(status, "bye");
    if (IS("errx"))
        errx(status, "bye");
#ifdef __GLIBC__
    if (IS("error"))
        error(status, 0, "bye");
    if (IS("error_at_line"))
        error_at_line(status, 0, "file", 1, "bye");
    if (IS("argp_failure"))
        argp_failure(NULL, status, 0, "bye");
    if (IS("obstack"))
        obstack_specify_allocation(&obstack, 0, 0, no_memory, free);
#endif
    if (strstr(way, "handler") || IS("alternate-stack"))
        kill(getpid(), SIGUSR1);
}

static NOINLINE void *hold_and_end(void *unused)
{
    void *volatile in_frame = calloc(1, 20);
    void *in_register = calloc(1, 3);
    free(malloc(1));
    lose();
    end();
    KEEP(in_register);
    free(in_register);
    free(in_frame);
    return unused;
}

static void *outlive_main(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    return hold_and_end(NULL);
}

#ifdef __GLIBC__
static void on_fiber(void)
{
    hold_and_end(NULL);
}

static NOINLINE void switch_to_fiber(void)
{
    static ucontext_t scheduler, fiber;
    static char stack[64 << 10];
    void *volatile held = calloc(1, 7);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fiber, on_fiber, 0);
    swapcontext(&scheduler, &fiber);
    free(held);
}
#else
#define switch_to_fiber abort
#endif

static NOINLINE void end_child_deep_down(void)
{
    char room[3000];
    KEEP(room);
    if (vfork() == 0)
        _exit(0);
    KEEP(room);
}

int main(int count, char **words)
{
    static char alternate[64 << 10];
    static pthread_t thread, main_thread;
    CHECK(count == 2);
    way = words[1];
    if (IS("alternate-stack"))
        sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    static struct sigaction action = {.sa_handler = exit_from_handler};
    action.sa_flags = IS("alternate-stack")            ? SA_ONSTACK
                      : IS("handler-with-information") ? SA_SIGINFO
                                                       : 0;
    sigaction(SIGUSR1, &action, NULL);
    if (IS("vfork")) {
        way = "errx";
        end_child_deep_down();
    } else if (IS("fiber")) {
        way = "errx";
        switch_to_fiber();
    } else if (IS("thread")) {
        way = "errx";
        pthread_create(&thread, NULL, hold_and_end, NULL);
        pthread_join(thread, NULL);
    } else if (IS("last-thread")) {
        main_thread = pthread_self();
        pthread_create(&thread, NULL, outlive_main, &main_thread);
        pthread_exit(NULL);
    }
    hold_and_end(NULL);
    return 0;
}
