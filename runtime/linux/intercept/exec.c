/* SPDX-License-Identifier: 0BSD */
#include "intercept/exec.h"

#include "intercept/interceptor.h"
#include "leak/exit_frames.h"
#include "process/process.h"
#include "record/modules.h"
#include "sample/samples.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* A shell tries each folder of its PATH, and must not pay for a leak check each time. PATH is
   null if it is not known. */
MEMPROF_INLINE bool begin_exec(const char *path)
{
    int error = errno;
    bool is_absent =
        path && faccessat(AT_FDCWD, path, F_OK, 0) != 0 && (errno == ENOENT || errno == ENOTDIR);
    errno = error;
    if (!is_absent) {
        MEMPROF_NOTE_EXIT_FRAME();
        memprof_process_may_end(MEMPROF_REPLACED);
        memprof_exit_frame = 0;
    }
    return !is_absent;
}

static const char *unless_searched(const char *file)
{
    return strchr(file, '/') ? file : NULL;
}

#define EXEC(name, parameters, arguments, path)                                                    \
    MEMPROF_INTERCEPTOR(int, name, parameters)                                                     \
    {                                                                                              \
        bool has_begun = begin_exec(path);                                                         \
        int result = real_##name arguments;                                                        \
        if (has_begun)                                                                             \
            memprof_process_goes_on();                                                             \
        return result;                                                                             \
    }

static void change_user(uid_t user)
{
    if (user != (uid_t)-1 && user != 0 && user != geteuid())
        memprof_process_confining(MEMPROF_NEW_USER);
}

static void change_root(void)
{
    memprof_process_confining(MEMPROF_NEW_ROOT);
}

#define CONFINE(name, parameters, arguments, change)                                               \
    MEMPROF_INTERCEPTOR(int, name, parameters)                                                     \
    {                                                                                              \
        change;                                                                                    \
        return real_##name arguments;                                                              \
    }

/* clang-format off */
EXEC(execve, (const char *path, char *const *words, char *const *settings), (path, words, settings),
     path)
EXEC(execvpe, (const char *file, char *const *words, char *const *settings), (file, words, settings),
     unless_searched(file))
EXEC(fexecve, (int file, char *const *words, char *const *settings), (file, words, settings), NULL)
EXEC(execv, (const char *path, char *const *words), (path, words), path)
EXEC(execvp, (const char *file, char *const *words), (file, words), unless_searched(file))
CONFINE(chroot, (const char *path), (path), change_root())
CONFINE(pivot_root, (const char *path, const char *old), (path, old), change_root())
CONFINE(setuid, (uid_t user), (user), change_user(user))
CONFINE(seteuid, (uid_t user), (user), change_user(user))
CONFINE(setfsuid, (uid_t user), (user), change_user(user))
CONFINE(setreuid, (uid_t real, uid_t user), (real, user), change_user(user))
CONFINE(setresuid, (uid_t real, uid_t user, uid_t saved), (real, user, saved), change_user(user))
#ifdef MEMPROF_SHARED
EXEC(execveat, (int from, const char *path, char *const *words, char *const *settings, int flags),
     (from, path, words, settings, flags), NULL)
#endif
/* clang-format on */

#ifdef SYS_setuid32
#define USER_CALL(name) SYS_##name##32
#else
#define USER_CALL(name) SYS_##name
#endif

bool memprof_note_system_call(long number, const long *words)
{
    if (number == SYS_exit_group)
        memprof_process_exiting();
    else if (number == SYS_chroot || number == SYS_pivot_root)
        change_root();
    else if (number == USER_CALL(setuid) || number == USER_CALL(setfsuid))
        change_user((uid_t)words[0]);
    else if (number == USER_CALL(setreuid) || number == USER_CALL(setresuid))
        change_user((uid_t)words[1]);
    return (number == SYS_execve && begin_exec((const char *)words[0])) ||
           (number == SYS_execveat && begin_exec(NULL));
}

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
