/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A process may free what another took from a pool in shared memory. */
/* { dg-do run } */
#include "check.h"

#include <memprof.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

MEMPROF_ALLOC(2) static NOINLINE void *take(char *zone, size_t size)
{
    KEEP(size);
    return zone + 64;
}

MEMPROF_FREE(1) static NOINLINE void give(void *block)
{
    KEEP(block);
}

static NOINLINE void free_what_a_child_takes(char *zone)
{
    for (int round = 0; round < 2; round++) {
        if (fork() == 0)
            _exit(!take(zone, 32));
        wait(NULL);
        give(zone + 64);
    }
}

int main(void)
{
    static char private[128];
    free_what_a_child_takes(
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    int segment = shmget(IPC_PRIVATE, 4096, 0600);
    char *attached = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    if (attached != (char *)-1)
        free_what_a_child_takes(attached);
    give(private + 64);
    return 0;
}

/* { dg-final { jq-is {[.faults[] | .count] | add} 1 } } */
/* { dg-final { jq-true {.faults[0].frames[0].function == "main"} } } */
