/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Seeded jumps, switches, signals and unmapped stacks leave stale links everywhere. The runtime
   must not fault on one, nor write through one, and each block must have the depth that its size
   says. */
/* { dg-do run } */
/* { dg-variants {{-O2 SEED=1} {-O2 SEED=2 MEMPROF_SAMPLE_RATE=20000} {-O0 SEED=3} {-Os -static -DALL_COLD SEED=4}} } */
#include "parts/unseen-fiber.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { STEPS = 60000, FIBERS = 6, STACK = 256 << 10, DEEPEST = 12, UNCHECKED = 1000, GAP = 320 };

static struct task {
    struct fiber fiber;
    char *stack;
    jmp_buf *seen_target;
    void **unseen_target;
} tasks[FIBERS + 1], *running = tasks;
static uint64_t seed;
static int steps, checked_blocks, handler_depth;

UNPROBED static unsigned below(unsigned limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 33) % limit;
}

static void step(int depth);

static void take_unchecked(int unused)
{
    (void)unused;
    free(memset(malloc(UNCHECKED), 0, 1 + below(8)));
}

/* Its array keeps whatever records were there before, and nothing may change them. */
UNPROBED static void call_over_leftovers(void (*function)(int), int depth)
{
    volatile unsigned char leftovers[GAP], copy[GAP];
    KEEP(leftovers);
    for (int i = 0; i < GAP; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
        copy[i] = leftovers[i] ^ 0xff;
    function(depth);
    for (int i = 0; i < GAP; i++)
        CHECK((copy[i] ^ 0xff) == leftovers[i]);
}

UNPROBED static void catch_seen_jump(int depth)
{
    jmp_buf target, *outer = running->seen_target;
    void **outer_unseen = running->unseen_target;
    running->seen_target = &target;
    running->unseen_target = NULL;
    if (_setjmp(target) == 0)
        step(depth);
    running->seen_target = outer;
    running->unseen_target = outer_unseen;
    call_over_leftovers(step, depth);
}

/* The runtime cannot know where this jump lands, so the path after it may be any. */
UNPROBED static void catch_unseen_jump(int depth)
{
    void *target[5], **volatile outer = running->unseen_target;
    jmp_buf *volatile outer_seen = running->seen_target;
    running->unseen_target = target;
    running->seen_target = NULL;
    if (__builtin_setjmp(target) == 0)
        step(depth);
    running->unseen_target = outer;
    running->seen_target = outer_seen;
    call_over_leftovers(take_unchecked, 0);
}

UNPROBED static void jump(void)
{
    if (running->seen_target)
        _longjmp(*running->seen_target, 1);
    if (running->unseen_target)
        __builtin_longjmp(running->unseen_target, 1);
}

UNPROBED static void switch_to(struct task *next);

UNPROBED static void run_fiber(void)
{
    while (steps < STEPS)
        step(1);
    switch_to(tasks);
}

UNPROBED static void switch_to(struct task *next)
{
    struct task *own = running;
    if (next != tasks && !next->stack) {
        *next = (struct task){
            .stack = mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
        CHECK(next->stack != MAP_FAILED);
        next->fiber = (struct fiber){.function = run_fiber, .stack_top = next->stack + STACK};
    }
    running = next;
    if (next != own)
        switch_fiber(&own->fiber, &next->fiber);
    /* The top is another stack's here, which may be gone. */
    if (own != tasks && below(2))
        take_unchecked(0);
}

UNPROBED static void drop(struct task *task)
{
    if (task == running || !task->stack)
        return;
    CHECK(below(2) ? munmap(task->stack, STACK) == 0
                   : mprotect(task->stack, STACK, PROT_NONE) == 0);
    task->stack = NULL;
}

static void handler(int signal)
{
    (void)signal;
    LEAK((size_t)handler_depth);
}

NOINLINE static void step(int depth)
{
    while (steps++ < STEPS) {
        unsigned choice = below(depth < DEEPEST ? 20 : 13);
        checked_blocks += choice < 3;
        handler_depth = depth;
        if (choice < 2)
            LEAK((size_t)depth);
        else if (choice < 3)
            raise(SIGUSR1);
        else if (choice < 5)
            switch_to(&tasks[below(FIBERS + 1)]);
        else if (choice < 6 && below(8) == 0)
            drop(&tasks[1 + below(FIBERS)]);
        else if (choice < 8)
            jump();
        else if (choice < 13)
            break;
        else if (choice < 16)
            step(depth + 1);
        else if (choice < 17)
            call_over_leftovers(step, depth + 1);
        else
            (choice < 19 ? catch_seen_jump : catch_unseen_jump)(depth + 1);
    }
    KEEP(0);
}

int main(void)
{
    static char alternate[64 << 10];
    const char *given_seed = getenv("SEED");
    seed = strtoul(given_seed ? given_seed : "5", NULL, 10);
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    while (steps < STEPS) {
        int flags = below(2) ? SA_ONSTACK : 0;
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
        step(1);
    }
    printf("%d", checked_blocks);
    return 0;
}

/* { dg-final { set ::checked {.paths[] | select(.heap == "system") | select(.frames[0].function | . == "step" or . == "handler")} } } */
/* { dg-final { jq-is "\[$::checked | .allocations\] | add" $::case(output) } } */
/* { dg-final { jq-is "\[$::checked | select((.frames | map(select(.function == \"step\")) | length) * .allocations != .bytes_allocated)\] | length" 0 } } */
