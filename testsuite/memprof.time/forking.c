/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The time that the kernel takes to fork belongs to the caller of fork. */
/* { dg-do run } */
/* { dg-require native } */
#include "spin.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAPPINGS = 20000 };

static NOINLINE void spawn(void)
{
    pid_t child = fork();
    if (child == 0)
        raise(SIGKILL);
    CHECK(waitpid(child, NULL, 0) == child);
}

int main(void)
{
    /* Neighbours differ, so each stays a mapping that fork must copy. */
    for (int i = 0; i < MAPPINGS; i++)
        CHECK(mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    FOR_MILLISECONDS(300) spawn();
}

/* { dg-final { jq-true {.functions[] | select(.name == "spawn").total_seconds > 0.15} } } */
