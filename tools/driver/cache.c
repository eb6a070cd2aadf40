/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/cache.h"

#include "driver/compiler.h"
#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The second serves where the first is full or cannot be written, as in many containers. */
enum root { USER_ROOT, TEMPORARY_ROOT, ROOT_COUNT };
enum outcome { BUILT, ROOT_UNUSABLE, BUILD_FAILED };
enum { DIRECTORY_MODE = 0755, FILE_MODE = 0644 };
#define UNFINISHED "unfinished-"

static char *root_path(enum root root)
{
    if (root == TEMPORARY_ROOT) {
        g_autofree char *name = g_strdup_printf("memprof-cache-%u", (unsigned)geteuid());
        g_autofree char *directory = g_canonicalize_filename(g_get_tmp_dir(), NULL);
        return g_build_filename(directory, name, NULL);
    }
    /* The XDG specification says to ignore a relative path. */
    return g_path_is_absolute(g_get_user_cache_dir())
               ? g_build_filename(g_get_user_cache_dir(), "memprof", NULL)
               : g_build_filename(g_get_home_dir(), ".cache", "memprof", NULL);
}

/* Anyone can make a directory in /tmp, and what is in ours runs inside the compiler. */
static bool is_trusted(enum root root, const char *path)
{
    struct stat status;
    return root == USER_ROOT ||
           (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & (S_IWGRP | S_IWOTH)));
}

char *cache_find(const char *name)
{
    for (enum root root = 0; root < ROOT_COUNT; root++) {
        g_autofree char *path = root_path(root);
        g_autofree char *entry = g_build_filename(path, name, NULL);
        g_autofree char *mark = g_build_filename(entry, "contents", NULL);
        g_autofree char *contents = NULL;
        if (!g_file_get_contents(mark, &contents, NULL, NULL) || !is_trusted(root, path))
            continue;
        /* Programs that clean caches remove single files. */
        g_auto(GStrv) files = g_strsplit(contents, "\n", -1);
        bool is_whole = true;
        for (GStrv file = files; *file && is_whole; file++) {
            g_autofree char *member = g_build_filename(entry, *file, NULL);
            is_whole = access(member, R_OK) == 0;
        }
        if (is_whole)
            return g_steal_pointer(&entry);
    }
    return NULL;
}

static int remove_one(const char *path, const struct stat *status G_GNUC_UNUSED,
                      int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    (void)remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    enum { OPEN_DIRECTORIES = 8 };
    nftw(path, remove_one, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

/* Under the lock, these can only be from builds that were interrupted. */
static void remove_unfinished(const char *root)
{
    g_autoptr(GDir) directory = g_dir_open(root, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(root, name, NULL);
        if (g_str_has_prefix(name, UNFINISHED))
            remove_tree(path);
    }
}

static enum outcome unusable(const char *root, const char *cause, GError **error)
{
    (void)FAIL(error, "cannot use the cache in %s: %s", root, cause);
    return ROOT_UNUSABLE;
}

static enum outcome explain_failure(const char *root, const struct cache_job *job,
                                    const char *messages, GError **error)
{
    static const char *const causes[] = {"No space left on device", "Disk quota exceeded",
                                         "Read-only file system",
                                         "failed to map segment from shared object" /* noexec */};
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        if (strstr(messages, causes[i]))
            return unusable(root, causes[i], error);
    g_autofree char *start = first_lines(messages);
    (void)FAIL(error, "cannot build %s:\n%s", job->description, start);
    return BUILD_FAILED;
}

static enum outcome fill(const char *root, const char *work, const struct cache_job *job,
                         GError **error)
{
    g_autofree char *messages = NULL;
    int status;
    if (!g_spawn_sync(work, job->command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &messages, &status, error))
        return BUILD_FAILED;
    if (status != 0)
        return explain_failure(root, job, messages, error);
    g_autofree char *entry = g_build_filename(root, job->name, NULL);
    remove_tree(entry);
    return rename(work, entry) == 0 ? BUILT : unusable(root, g_strerror(errno), error);
}

static void announce(const GArray *jobs, guint first, const char *purpose, const char *root)
{
    g_autoptr(GString) what = g_string_new(NULL);
    for (guint i = first; i < jobs->len; i++)
        g_string_append_printf(what, "%s%s", i > first ? " and " : "",
                               g_array_index(jobs, struct cache_job, i).description);
    g_printerr("memprof: first use: building %s for %s, in %s\n", what->str, purpose, root);
}

static enum outcome build_locked(const char *root, const GArray *jobs, const char *purpose,
                                 GError **error)
{
    remove_unfinished(root);
    bool is_announced = false;
    enum outcome outcome = BUILT;
    for (guint i = 0; i < jobs->len && outcome == BUILT; i++) {
        const struct cache_job *job = &g_array_index(jobs, struct cache_job, i);
        g_autofree char *present = cache_find(job->name);
        if (present)
            continue;
        /* A new name each time, as the children of a killed build may still be writing. */
        g_autofree char *work = g_build_filename(root, UNFINISHED "XXXXXX", NULL);
        if (!g_mkdtemp_full(work, DIRECTORY_MODE))
            return unusable(root, g_strerror(errno), error);
        if (!is_announced)
            announce(jobs, i, purpose, root);
        is_announced = true;
        outcome = fill(root, work, job, error);
        remove_tree(work);
    }
    return outcome;
}

/* One lock is enough: a build keeps every core busy. */
static enum outcome build_in(enum root root, const GArray *jobs, const char *purpose,
                             GError **error)
{
    g_autofree char *path = root_path(root);
    if (g_mkdir_with_parents(path, DIRECTORY_MODE) != 0)
        return unusable(path, g_strerror(errno), error);
    if (!is_trusted(root, path))
        return unusable(path, "it is not yours alone", error);
    g_autofree char *lock_path = g_build_filename(path, "lock", NULL);
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (lock < 0)
        return unusable(path, g_strerror(errno), error);
    enum outcome outcome = flock(lock, LOCK_EX) == 0 ? build_locked(path, jobs, purpose, error)
                                                     : unusable(path, g_strerror(errno), error);
    close(lock);
    return outcome;
}

bool cache_build(const GArray *jobs, const char *purpose, GError **error)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    for (enum root root = 0; root < ROOT_COUNT; root++) {
        g_autoptr(GError) cause = NULL;
        enum outcome outcome = build_in(root, jobs, purpose, &cause);
        if (outcome == BUILT)
            return true;
        if (outcome == BUILD_FAILED)
            return FAIL(error, "%s", cause->message);
        g_string_append_printf(causes, "%s\n", cause->message);
    }
    return FAIL(error, "%sSet XDG_CACHE_HOME to a directory that has room.", causes->str);
}
