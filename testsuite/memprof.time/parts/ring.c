/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Waits for many pairs of timers through io_uring, and then computes for 100 ms. */
#include "../spin.h"

#include <linux/io_uring.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

static long enter(long ring, long submitted, long awaited, long flags)
{
#if defined BY_INSTRUCTION && defined __x86_64__
    long result = SYS_io_uring_enter;
    __asm__ volatile("mov %4, %%r10; xor %%r8d, %%r8d; xor %%r9d, %%r9d; syscall"
                     : "+a"(result)
                     : "D"(ring), "S"(submitted), "d"(awaited), "r"(flags)
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
    return result;
#else
    return syscall(SYS_io_uring_enter, ring, submitted, awaited, flags, NULL, 0L);
#endif
}

static NOINLINE void compute(void)
{
    SPIN_IN_USER_TIME(100);
}

int main(int count, char **arguments)
{
    struct io_uring_params setup = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 2, &setup), cut_short = 0;
    CHECK(count == 2 && ring >= 0);
    char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    _Atomic unsigned *submitted = (void *)(queues + setup.sq_off.tail);
    _Atomic unsigned *completed = (void *)(queues + setup.cq_off.tail);
    const int timers[] = {timerfd_create(CLOCK_MONOTONIC, 0), timerfd_create(CLOCK_MONOTONIC, 0)};
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--) {
        for (unsigned i = 0; i < 2; i++) {
            struct itimerspec delay = {.it_value.tv_nsec = i ? 150000 : 50000};
            CHECK(timerfd_settime(timers[i], 0, &delay, NULL) == 0);
            entry[i] = (struct io_uring_sqe){
                .opcode = IORING_OP_POLL_ADD, .fd = timers[i], .poll_events = POLLIN};
            ((unsigned *)(queues + setup.sq_off.array))[i] = i;
        }
        *submitted += 2;
        CHECK(enter(ring, 2, 2, IORING_ENTER_GETEVENTS) == 2);
        for (; *completed != *submitted; cut_short++)
            enter(ring, 0, 2, IORING_ENTER_GETEVENTS);
        *(_Atomic unsigned *)(queues + setup.cq_off.head) += 2;
    }
    compute();
    printf("cut short: %d\n", cut_short);
}
