/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Loses 100 bytes, and holds one block in a mapping that it makes later. In between it shuts itself
   in, in the way that its argument says. */
#include "lose.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOT_POSSIBLE_HERE = 77 };

#define JUDGE(name, verdict)                                                                       \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, verdict)
#define ALLOW(name) JUDGE(name, SECCOMP_RET_ALLOW)
#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))

static struct sock_filter no_open[] = {LOAD_NUMBER, JUDGE(openat, SECCOMP_RET_KILL),
                                       BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
static struct sock_filter few_calls[] = {
    LOAD_NUMBER,  ALLOW(read),           ALLOW(write),      ALLOW(lseek),
    ALLOW(brk),   ALLOW(mmap),           ALLOW(munmap),     ALLOW(rt_sigreturn),
    ALLOW(close), ALLOW(rt_sigprocmask), ALLOW(exit_group), BPF_STMT(BPF_RET, SECCOMP_RET_KILL)};

static int install(struct sock_filter *code, size_t size)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){(unsigned short)(size / sizeof *code), code});
}

/* The numbers are the same on all common processors. */
static int forbid_files(void)
{
    enum { CREATE_RULESET = 444, RESTRICT_SELF = 446, WRITE_FILE = 2, READ_FILE = 4 };
    unsigned long long handled = WRITE_FILE | READ_FILE;
    long rules = syscall(CREATE_RULESET, &handled, sizeof handled, 0);
    return rules < 0 ? -1 : (int)syscall(RESTRICT_SELF, rules, 0);
}

static int confine(const char *way)
{
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (strcmp(way, "no-descriptors") == 0)
        return setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    if (strcmp(way, "no-growth") == 0)
        return setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
    if (strcmp(way, "no-open") == 0)
        return install(no_open, sizeof no_open);
    if (strcmp(way, "few-calls") == 0)
        return install(few_calls, sizeof few_calls);
    if (strcmp(way, "landlock") == 0)
        return forbid_files();
    mkdir("jail", 0700);
    return geteuid() == 0 || unshare(CLONE_NEWUSER) == 0 ? chroot("jail") : -1;
}

int main(int count, char **words)
{
    CHECK(count == 2);
    lose();
    if (confine(words[1]) != 0)
        return NOT_POSSIBLE_HERE;
    void *volatile *page =
        mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = malloc(30);
    return 0;
}
