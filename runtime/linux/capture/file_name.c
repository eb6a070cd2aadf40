/* SPDX-License-Identifier: 0BSD */
#include "capture/file_name.h"

#include "sys/system.h"

#include <errno.h>
#include <limits.h>
#include <memprof/capture.h>
#include <memprof/run.h>
#include <string.h>
#include <sys/auxv.h>

#define SETTING "MEMPROF_OUTPUT="
enum { NO_REPLACE = 1, EXCHANGE = 2, MOST_COLLISIONS = 100000 };

/* Names are cut off at a length that no system call accepts. */
enum { PATTERN, WANTED, PATH, TRIED, INHERITED, NAMES };
static char bytes[NAMES][PATH_MAX + sizeof SETTING + 1];
static struct memprof_text pattern = MEMPROF_TEXT_IN(bytes[PATTERN]),
                           wanted = MEMPROF_TEXT_IN(bytes[WANTED]),
                           path = MEMPROF_TEXT_IN(bytes[PATH]);
atomic_bool memprof_is_preloaded;
static bool pattern_has_pid, replaces_any, has_launchers;
static uint64_t version_to_replace;
static unsigned process;
static uint64_t inherited_run_start;

const char *memprof_capture_name_wanted(void)
{
    return wanted.bytes;
}

const char *memprof_capture_name(void)
{
    return path.bytes;
}

void memprof_capture_name_may_replace(bool any, uint64_t version)
{
    replaces_any = any;
    version_to_replace = version;
}

void memprof_capture_name_has_launchers(void)
{
    has_launchers = true;
}

static bool may_replace_old_file(void)
{
    struct stat64 old;
    return replaces_any || (version_to_replace && lstat64(wanted.bytes, &old) == 0 &&
                            memprof_file_version(old.st_ino, old.st_mtim) == version_to_replace);
}

/* "%{START}" adds nothing to a name. Returns its last byte, or null if AT has something else. */
static const char *read_run_start(const char *at)
{
    if (at[0] != '%' || at[1] != '{')
        return NULL;
    at += 2;
    uint64_t start = memprof_take_digits(&at, 10);
    if (*at != '}' || start == 0)
        return NULL;
    inherited_run_start = start;
    return at;
}

void memprof_capture_name_renew(void)
{
    memprof_capture_name_may_replace(false, 0);
    process = (unsigned)getpid();
    wanted.length = 0;
    for (const char *at = pattern.bytes; *at; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            memprof_text_add_number(&wanted, process, 10);
            pattern_has_pid = true;
            at++;
            continue;
        }
        const char *last = read_run_start(at);
        if (last) {
            at = last;
            continue;
        }
        memprof_text_add_byte(&wanted, *at);
        at += at[0] == '%' && at[1] == '%';
    }
}

char *memprof_capture_name_choose(const char *given, uint64_t *run_start)
{
    const char *name = given && *given ? given : "memprof.%p.cap";
    if (*name != '/' && getcwd(path.bytes, path.size)) {
        for (const char *at = path.bytes; *at; at++)
            memprof_text_add(&pattern, *at == '%' ? "%%" : (char[]){*at, '\0'});
        memprof_text_add_byte(&pattern, '/');
    }
    memprof_text_add(&pattern, name);
    memprof_capture_name_renew();
    if (inherited_run_start)
        *run_start = inherited_run_start;
    if (pattern_has_pid || (has_launchers && memprof_is_preloaded))
        return NULL;
    /* A descendant may start after this process has ended, and nothing else
       would then tell it from a new run, or a new run's descendant from it. */
    struct memprof_text inherited = MEMPROF_TEXT_IN(bytes[INHERITED]);
    memprof_text_add(&inherited, SETTING);
    memprof_text_add(&inherited, pattern.bytes);
    memprof_text_add(&inherited, "%{");
    memprof_text_add_number(&inherited, *run_start, 10);
    memprof_text_add(&inherited, "}.%p");
    return inherited.bytes;
}

/* A set-uid program must not put files where its user could not, nor give them
   a file whose pages it has mapped. */
static int create_for_other_user(char *name, int flags)
{
    char *slash = strrchr(name, '/');
    errno = EPERM;
    if (!slash || geteuid() == getuid())
        return -1;
    char first = slash[1];
    slash[1] = '\0';
    int directory = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC), file = -1;
    slash[1] = first;
    if (directory < 0)
        return -1;
    if (faccessat(directory, ".", W_OK, 0) == 0)
        file = openat64(directory, slash + 1, flags, S_IRUSR | S_IWUSR);
    close(directory);
    return file;
}

int memprof_capture_name_create(void)
{
    struct memprof_text tried = MEMPROF_TEXT_IN(bytes[TRIED]);
    int descriptor = -1;
    for (unsigned collisions = 0; collisions < MOST_COLLISIONS; collisions++) {
        tried.length = 0;
        memprof_text_add(&tried, wanted.bytes);
        if (!pattern_has_pid) {
            memprof_text_add_byte(&tried, '.');
            memprof_text_add_number(&tried, process, 10);
        }
        if (collisions > 0) {
            memprof_text_add_byte(&tried, '.');
            memprof_text_add_number(&tried, collisions, 10);
        }
        int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
        descriptor = getauxval(AT_SECURE) ? create_for_other_user(tried.bytes, flags)
                                          : open(tried.bytes, flags, S_IRUSR | S_IWUSR);
        if (descriptor >= 0 || errno != EEXIST)
            break;
    }
    if (descriptor >= 0)
        memprof_capture_name_changed(tried.bytes);
    return descriptor;
}

static bool exchange_names(void)
{
    return syscall(SYS_renameat2, AT_FDCWD, path.bytes, AT_FDCWD, wanted.bytes, EXCHANGE) == 0;
}

/* OLD has the wanted name. A launcher follows its capture to the new one. */
static bool displace_launcher(int old)
{
    struct {
        struct memprof_chunk frame;
        struct memprof_process_header header;
    } start;
    struct stat64 opened, moved;
    if (!has_launchers || memprof_is_preloaded || read(old, &start, sizeof start) != sizeof start ||
        !(start.header.flags & MEMPROF_PRELOADED) || !exchange_names())
        return false;
    /* Another may have been quicker. */
    return (fstat64(old, &opened) == 0 && lstat64(path.bytes, &moved) == 0 &&
            memprof_same_file(&opened, &moved)) ||
           !exchange_names();
}

/* A run locks its capture before it takes the name, and its mappings keep the
   lock until it ends. A symbolic link is replaced, never followed. */
static bool take_wanted_name(void)
{
    if (syscall(SYS_renameat2, AT_FDCWD, path.bytes, AT_FDCWD, wanted.bytes, NO_REPLACE) == 0)
        return true;
    bool may_replace = may_replace_old_file();
    int old = open(wanted.bytes, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (old < 0)
        return (errno == ENOENT || may_replace) && rename(path.bytes, wanted.bytes) == 0;
    struct stat64 locked, named;
    bool taken = may_replace && (flock(old, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
                 fstat64(old, &locked) == 0 && lstat64(wanted.bytes, &named) == 0 &&
                 memprof_same_file(&locked, &named) && rename(path.bytes, wanted.bytes) == 0;
    taken = taken || displace_launcher(old);
    close(old);
    return taken;
}

void memprof_capture_name_claim(void)
{
    if (!pattern_has_pid && take_wanted_name())
        memprof_capture_name_changed(wanted.bytes);
}

void memprof_capture_name_changed(const char *name)
{
    path.length = 0;
    memprof_text_add(&path, name);
}
