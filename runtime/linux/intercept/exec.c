/* SPDX-License-Identifier: 0BSD */
/* Calls that change what the process is or what it can reach. */
#include "intercept/interceptor.h"
#include "process/process.h"
#include "record/modules.h"
#include "sample/samples.h"

#include <stdarg.h>
#include <unistd.h>

#define EXEC(name, parameters, arguments)                                                          \
    MEMPROF_INTERCEPTOR(int, name, parameters)                                                     \
    {                                                                                              \
        memprof_process_replacing(true);                                                           \
        int result = real_##name arguments;                                                        \
        memprof_process_replacing(false);                                                          \
        return result;                                                                             \
    }

static bool is_other_user(uid_t user)
{
    return user != (uid_t)-1 && user != 0 && user != geteuid();
}

/* After these the capture may no longer open by its name. */
#define CONFINE(name, parameters, arguments, condition)                                            \
    MEMPROF_INTERCEPTOR(int, name, parameters)                                                     \
    {                                                                                              \
        if (condition)                                                                             \
            memprof_process_confining();                                                           \
        return real_##name arguments;                                                              \
    }

/* clang-format off */
EXEC(execve, (const char *path, char *const *words, char *const *settings), (path, words, settings))
EXEC(execvpe, (const char *file, char *const *words, char *const *settings), (file, words, settings))
EXEC(fexecve, (int file, char *const *words, char *const *settings), (file, words, settings))
EXEC(execv, (const char *path, char *const *words), (path, words))
EXEC(execvp, (const char *file, char *const *words), (file, words))
CONFINE(chroot, (const char *path), (path), true)
CONFINE(setuid, (uid_t user), (user), is_other_user(user))
CONFINE(seteuid, (uid_t user), (user), is_other_user(user))
CONFINE(setreuid, (uid_t real, uid_t user), (real, user), is_other_user(user))
CONFINE(setresuid, (uid_t real, uid_t user, uid_t saved), (real, user, saved), is_other_user(user))
#ifdef MEMPROF_SHARED
EXEC(execveat, (int from, const char *path, char *const *words, char *const *settings, int flags),
     (from, path, words, settings, flags))
#endif
/* clang-format on */

static int exec_list(int (*exec)(const char *, char *const *, char *const *), bool has_settings,
                     const char *file, const char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *words[count];
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    return exec(file, words, has_settings ? va_arg(rest, char *const *) : environ);
}

#define EXEC_LIST(name, exec, has_settings)                                                        \
    MEMPROF_INTERCEPTOR(int, name, (const char *file, const char *first, ...))                     \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, has_settings, file, first, rest);                             \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

EXEC_LIST(execl, wrap_execve, false)
EXEC_LIST(execle, wrap_execve, true)
EXEC_LIST(execlp, wrap_execvpe, false)

#ifdef MEMPROF_SHARED
MEMPROF_INTERCEPTOR(int, dlclose, (void *library))
{
    memprof_samples_settle();
    memprof_modules_closing();
    int result = real_dlclose(library);
    memprof_modules_closed();
    return result;
}
#endif
