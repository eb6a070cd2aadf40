/* SPDX-License-Identifier: 0BSD */
/* An exec ends the run, unless it fails. */
#include "intercept/system_calls.h"
#include "leak/exit_frames.h"
#include "process/process.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool may_run(const char *file)
{
    return faccessat(AT_FDCWD, file, X_OK, 0) == 0;
}

/* Without a PATH, only libc knows where to look. */
static MEMPROF_NOINLINE bool may_be_on_path(const char *file)
{
    const char *folder = getenv("PATH");
    for (size_t length, name_size = strlen(file) + 1; folder; folder += length + 1) {
        length = strcspn(folder, ":");
        char path[PATH_MAX];
        if (length + 1 + name_size <= sizeof path) {
            memcpy(path, folder, length);
            path[length] = '/';
            memcpy(path + length + 1, file, name_size);
            if (may_run(length ? path : file))
                return true;
        }
        if (!folder[length])
            return false;
    }
    return true;
}

enum naming { BY_PATH, BY_SEARCH, BY_DESCRIPTOR };

/* A shell tries each folder of its PATH, and must not pay for a leak check each time. */
static bool begin_exec(struct memprof_way_out way, enum naming naming)
{
    int error = errno;
    if (naming == BY_SEARCH && strchr(way.file, '/'))
        naming = BY_PATH;
    way.is_likely_exec = naming == BY_PATH ? may_run(way.file)
                         : naming == BY_SEARCH
                             ? !memprof_is_single_threaded() && may_be_on_path(way.file)
                             : true;
    bool is_absent =
        naming == BY_PATH && !way.is_likely_exec && (errno == ENOENT || errno == ENOTDIR);
    errno = error;
    if (!is_absent) {
        struct memprof_way_out earlier = memprof_way_out;
        memprof_way_out = way;
        memprof_process_may_end(MEMPROF_REPLACED);
        memprof_way_out = earlier;
    }
    return !is_absent;
}

#define EXEC(name, parameters, arguments, naming, ...)                                             \
    MEMPROF_INTERCEPTOR(int, name, parameters)                                                     \
    {                                                                                              \
        MEMPROF_DECLARE_EXIT_WORD();                                                               \
        bool has_begun = begin_exec(                                                               \
            (struct memprof_way_out){(uintptr_t)&exit_word, __VA_ARGS__, false}, naming);          \
        int result = real_##name arguments;                                                        \
        if (has_begun)                                                                             \
            memprof_process_goes_on();                                                             \
        return result;                                                                             \
    }

/* clang-format off */
EXEC(execve, (const char *path, char *const *words, char *const *settings), (path, words, settings),
     BY_PATH, path, words, settings)
EXEC(execvpe, (const char *file, char *const *words, char *const *settings), (file, words, settings),
     BY_SEARCH, file, words, settings)
EXEC(fexecve, (int file, char *const *words, char *const *settings), (file, words, settings),
     BY_DESCRIPTOR, NULL, words, settings)
#if MEMPROF_LIBC_HAS_GNU_NAMES
MEMPROF_IN_NEWER_LIBC(execveat)
EXEC(execveat, (int from, const char *path, char *const *words, char *const *settings, int flags),
     (from, path, words, settings, flags), BY_DESCRIPTOR, path, words, settings)
#endif
EXEC(execv, (const char *path, char *const *words), (path, words), BY_PATH, path, words, NULL)
EXEC(execvp, (const char *file, char *const *words), (file, words),
     BY_SEARCH, file, words, NULL)
/* clang-format on */

bool memprof_note_exec(const struct memprof_call *call)
{
    long number = call->number;
    if (number != SYS_execve && number != SYS_execveat)
        return false;
    const long *words = call->words + (number == SYS_execveat);
    return begin_exec((struct memprof_way_out){0, (const char *)words[0], (char *const *)words[1],
                                               (char *const *)words[2], false},
                      number == SYS_execve ? BY_PATH : BY_DESCRIPTOR);
}

static int exec_list(struct memprof_way_out way, bool searches, bool has_settings,
                     const char *first, va_list rest)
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
    way.words = words;
    way.settings = has_settings ? va_arg(rest, char *const *) : environ;
    bool has_begun = begin_exec(way, searches ? BY_SEARCH : BY_PATH);
    int result = (searches ? real_execvpe : real_execve)(way.file, words, way.settings);
    if (has_begun)
        memprof_process_goes_on();
    return result;
}

#define EXEC_LIST(name, searches, has_settings)                                                    \
    MEMPROF_INTERCEPTOR(int, name, (const char *file, const char *first, ...))                     \
    {                                                                                              \
        MEMPROF_DECLARE_EXIT_WORD();                                                               \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list((struct memprof_way_out){(uintptr_t)&exit_word, .file = file},      \
                               searches, has_settings, first, rest);                               \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

EXEC_LIST(execl, false, false)
EXEC_LIST(execle, false, true)
EXEC_LIST(execlp, true, false)
