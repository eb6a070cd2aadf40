/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler forks, often in the middle of a heap operation. The child then uses a pool. */
#include <memprof.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t children, is_child;

__attribute__((noipa)) MEMPROF_ALLOC(1) void *take(size_t size)
{
    static char room[64];
    return size <= sizeof room ? room : NULL;
}

static void fork_once(int signal)
{
    (void)signal;
    is_child = _Fork() == 0;
    if (!is_child)
        wait(NULL);
    children++;
}

int main(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_once}, NULL);
    for (int round = 0; round < 8 && !is_child; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1000}}, NULL);
        while (children == round) {
            void *volatile block = malloc(8);
            if (!is_child)
                free(block);
        }
    }
    if (is_child) {
        take(24);
        memprof_mark("taken");
    }
    _exit(0);
}
