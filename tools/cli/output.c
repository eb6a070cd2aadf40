/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "cli/output.h"

#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PRIVATE_MODE = S_IRUSR | S_IWUSR };

static bool fail_to_write(const char *file, GError **error)
{
    return FAIL(error, "cannot write %s: %s", file, g_strerror(errno ? errno : EIO));
}

static bool fill(const char *file, FILE *stream, output_writer *write, void *data, GError **error)
{
    if (!stream)
        return fail_to_write(file, error);
    bool written = write(stream, data, error) &&
                   ((fflush(stream) == 0 && !ferror(stream)) || fail_to_write(file, error));
    if (stream != stdout && fclose(stream) != 0 && written)
        return fail_to_write(file, error);
    return written;
}

/* A file that has no name yet leaves nothing behind if we are killed. Not every file system
   offers that: then it gets the name TEMPORARY, a template, at once. */
static int create(const char *directory, char *temporary, int mode, bool *is_named)
{
    int descriptor = g_file_test("/proc/self/fd", G_FILE_TEST_IS_DIR)
                         ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                         : -1;
    *is_named = descriptor < 0;
    return *is_named ? g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, mode) : descriptor;
}

static bool give_name(int descriptor, const char *name)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool replace(const char *file, int new_mode, output_writer *write, void *data,
                    GError **error)
{
    if (strcmp(file, "-") == 0 || strcmp(file, "/dev/stdout") == 0)
        return fill("the output", stdout, write, data, error);
    struct stat old;
    bool exists = stat(file, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return fill(file, fopen(file, "we"), write, data, error);

    g_autofree char *resolved = realpath(file, NULL);
    const char *target = resolved ? resolved : file;
    g_autofree char *directory = g_path_get_dirname(target);
    g_autofree char *temporary =
        g_strdup_printf("%s/.memprof-%08x-XXXXXX", directory, g_random_int());
    bool is_named;
    int descriptor = create(directory, temporary, exists ? PRIVATE_MODE : new_mode, &is_named);
    if (descriptor < 0)
        return fail_to_write(file, error);
    if (exists)
        fchmod(descriptor, old.st_mode & ACCESSPERMS);
    bool written =
        fill(file, fdopen(dup(descriptor), "w"), write, data, error) &&
        (((is_named || give_name(descriptor, temporary)) && rename(temporary, target) == 0) ||
         fail_to_write(file, error));
    close(descriptor);
    if (!written)
        unlink(temporary);
    return written;
}

bool output_write(const char *file, output_writer *write, void *data, GError **error)
{
    return replace(file, PRIVATE_MODE, write, data, error);
}

bool output_write_shared(const char *file, output_writer *write, void *data, GError **error)
{
    return replace(file, DEFFILEMODE, write, data, error);
}
