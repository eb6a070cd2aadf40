/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "cli/child.h"

#include "cli/input.h"
#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

/* Job control is left alone: it stops and continues both processes. */
static sigset_t relayed_signals(void)
{
    static const int own[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        sigdelset(&signals, own[i]);
    return signals;
}

static int relay_until_end(pid_t child, const sigset_t *signals)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t details;
        int number = sigwaitinfo(signals, &details);
        if (number < 0 || number == SIGCHLD)
            continue;
        /* The terminal has already sent its own to the whole process group. */
        bool from_terminal = details.si_code == SI_KERNEL &&
                             (number == SIGINT || number == SIGQUIT || number == SIGWINCH);
        if (!from_terminal && details.si_pid != child)
            kill(child, number);
    }
    /* What was meant for the program must not interrupt the saving of its capture. */
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
    return status;
}

struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

static void restore_signals(gpointer data)
{
    const struct inheritance *inherited = data;
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
}

/* Returns the child, or -1 with errno set. g_spawn would reset signals that we must pass on. */
static pid_t start(char **argv, struct inheritance *inherited)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0) {
        restore_signals(inherited);
        execvp(argv[0], argv);
        _exit(write(report[1], &errno, sizeof errno) < 0);
    }
    int failure = child < 0 ? errno : 0;
    close(report[1]);
    if (read(report[0], &failure, sizeof failure) > 0)
        waitpid(child, NULL, 0);
    close(report[0]);
    errno = failure;
    return failure ? -1 : child;
}

pid_t child_run(char **argv, int *status)
{
    struct inheritance inherited;
    sigset_t signals = relayed_signals();
    sigprocmask(SIG_BLOCK, &signals, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    pid_t child = start(argv, &inherited);
    if (child > 0) {
        *status = relay_until_end(child, &signals);
    } else {
        *status = W_EXITCODE(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
        GError *error = NULL;
        (void)FAIL(&error, "cannot run %s: %s", argv[0], g_strerror(errno));
        command_fail(error);
    }
    restore_signals(&inherited);
    return child;
}

int child_imitate_end(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    /* Our core would replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return EXIT_SIGNALLED + number;
}
