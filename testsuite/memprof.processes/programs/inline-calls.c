/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes its system calls in inline assembly: it forks, and then installs a filter if it can. */
#include "check.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static inline long call(long number, long a, long b, long c, long d)
{
#if defined __x86_64__
    long result;
    register long fourth __asm__("r10") = d, fifth __asm__("r8") = 0;
    __asm__ volatile("syscall\n"
                     : "=a"(result)
                     : "0"(number), "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth)
                     : "rcx", "r11", "memory");
    return result;
#else
#if defined __aarch64__
#define INSTRUCTION "svc #0"
#define NUMBER "x8"
#define ARGUMENT "x"
#elif defined __arm__
#define INSTRUCTION "svc 0x0"
#define NUMBER "r7"
#define ARGUMENT "r"
#else
#define INSTRUCTION "ecall"
#define NUMBER "a7"
#define ARGUMENT "a"
#endif
    register long which __asm__(NUMBER) = number, first __asm__(ARGUMENT "0") = a,
                        second __asm__(ARGUMENT "1") = b, third __asm__(ARGUMENT "2") = c,
                        fourth __asm__(ARGUMENT "3") = d, fifth __asm__(ARGUMENT "4") = 0;
    __asm__ volatile(INSTRUCTION
                     : "+r"(first)
                     : "r"(which), "r"(second), "r"(third), "r"(fourth), "r"(fifth)
                     : "memory");
    return first;
#endif
}

static NOINLINE void take(size_t size)
{
    KEEP(malloc(size));
}

/* It forbids what the runtime does at exit. Emulators have no filters. */
static void confine(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_KILL),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof code / sizeof *code, code};
    call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0);
    long result = call(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (long)&program, 0);
    CHECK(result == 0 || result == -EINVAL);
}

int main(void)
{
    errno = EDOM;
    CHECK(call(SYS_execve, (long)"/no/such/file", 0, 0, 0) == -ENOENT && errno == EDOM);
#ifdef SYS_clone3
    /* Programs ask with a bad address whether the kernel has it. */
    CHECK(call(SYS_clone3, 8, 88, 0, 0) < 0 && syscall(SYS_clone3, 8L, 88L) < 0);
#endif
    take(100);
    long child = call(SYS_clone, SIGCHLD, 0, 0, 0);
    if (child == 0) {
        take(7);
        call(SYS_exit_group, 3, 0, 0, 0);
    }
    int status = 0;
    struct rusage usage = {.ru_maxrss = -1};
    CHECK(call(SYS_wait4, child, (long)&status, 0, (long)&usage) == child);
    CHECK(WEXITSTATUS(status) == 3 && usage.ru_maxrss != -1);
    confine();
    return 0;
}
