/* SPDX-License-Identifier: GPL-3.0-or-later */
/* usage: confined HOW ACTION allow|deny CALL... [-- PROGRAM...]
   Installs a seccomp filter, and then works or runs PROGRAM. */
#include <check.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <seccomp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *how;
static scmp_filter_ctx rules;
static struct sock_filter code[BPF_MAXINSNS];
static struct sock_fprog program = {.filter = code};
static atomic_bool is_confined, has_worked;

static bool is(const char *text, const char *other)
{
    return strcmp(text, other) == 0;
}

/* 511 allocations, each on a path of its own. */
static NOINLINE void branch(int depth)
{
    void *block = malloc(24);
    KEEP(block);
    free(block);
    if (depth > 0) {
        branch(depth - 1);
        KEEP(block);
        branch(depth - 1);
        KEEP(block);
    }
}

static NOINLINE void compute(void)
{
    for (int turn = 0; turn < 100000000; turn++)
        __asm__ volatile("");
}

static NOINLINE void work(void)
{
    branch(8);
    compute();
    CHECK(write(STDOUT_FILENO, "worked\n", 7) == 7);
}

static void compile(const char *action, bool allows, char **calls)
{
    uint32_t refusal = is(action, "kill")      ? SCMP_ACT_KILL_PROCESS
                       : is(action, "trap")    ? SCMP_ACT_TRAP
                       : is(action, "pretend") ? SCMP_ACT_ERRNO(0)
                                               : SCMP_ACT_ERRNO(EACCES);
    rules = seccomp_init(allows ? refusal : SCMP_ACT_ALLOW);
    for (; *calls && !is(*calls, "--"); calls++) {
        uint32_t verdict = allows ? SCMP_ACT_ALLOW : refusal;
        if (is(*calls, "shared-mmap"))
            CHECK(!seccomp_rule_add(rules, verdict, SCMP_SYS(mmap), 1,
                                    SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_SHARED, MAP_SHARED)));
        else if (is(*calls, "write-to-output"))
            CHECK(!seccomp_rule_add(rules, verdict, SCMP_SYS(write), 1, SCMP_A0(SCMP_CMP_LE, 2)));
        else
            CHECK(!seccomp_rule_add(rules, verdict, seccomp_syscall_resolve_name(*calls), 0));
    }
    int file = memfd_create("filter", MFD_CLOEXEC);
    CHECK(seccomp_export_bpf(rules, file) == 0);
    program.len = (unsigned short)((size_t)pread(file, code, sizeof code, 0) / sizeof *code);
}

static void install(void)
{
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 4096) == -1 && errno == EFAULT);
    if (is(how, "library"))
        CHECK(seccomp_load(rules) == 0);
    else if (is(how, "strict"))
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    else if (is(how, "prctl"))
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    else
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                      is(how, "all-threads") ? SECCOMP_FILTER_FLAG_TSYNC : 0, &program) == 0);
    is_confined = true;
}

static void *other_thread(void *unused)
{
    if (is(how, "one-thread")) {
        install();
    } else {
        while (!is_confined) {
            void *block = malloc(1);
            KEEP(block);
            free(block);
        }
        work();
        has_worked = true;
    }
    for (;;)
        compute();
    return unused;
}

int main(int count, char **arguments)
{
    CHECK(count >= 4);
    how = arguments[1];
    compile(arguments[2], is(arguments[3], "allow"), arguments + 4);
    if (strstr(how, "thread")) {
        pthread_t thread;
        if (is(how, "new-thread"))
            install();
        CHECK(pthread_create(&thread, NULL, other_thread, NULL) == 0);
        compute();
        if (is(how, "all-threads"))
            install();
        while (!(is(how, "one-thread") ? is_confined : has_worked))
            continue;
        if (is(how, "one-thread"))
            work();
        return 0;
    }
    install();
    for (char **word = arguments; *word; word++)
        if (is(*word, "--"))
            return execv(word[1], word + 1);
    int status = 0;
    if (is(how, "fork") && fork() > 0)
        return wait(&status) < 0 || status != 0;
    work();
    if (is(how, "strict"))
        syscall(SYS_exit, 0);
}
