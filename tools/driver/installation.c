/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/installation.h"

#include <glib.h>
#include <libiberty/libiberty.h>

/* Where a directory named at configure time is now. */
static char *relocate(const char *directory)
{
    g_autofree char *moved = make_relative_prefix("/proc/self/exe", MEMPROF_BINDIR, directory);
    return g_canonicalize_filename(moved ? moved : directory, NULL);
}

char *installation_libdir(void)
{
    return relocate(MEMPROF_LIBDIR);
}

char *installation_include_directory(void)
{
    return relocate(MEMPROF_LIBDIR "/memprof/include");
}

char *installation_plugin(const char *triple, const char *version)
{
    g_autofree char *libdir = installation_libdir();
    g_autofree char *path =
        g_build_filename(libdir, "memprof", triple, version, "memprof.so", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

char *installation_runtime_directory(const char *triple, bool bare_metal)
{
    g_autofree char *libdir = installation_libdir();
    bool native = !bare_metal && g_str_equal(triple, MEMPROF_HOST_TRIPLE);
    g_autofree char *directory =
        g_build_filename(libdir, native ? "" : triple, bare_metal ? "none" : "", NULL);
    g_autofree char *specs = g_build_filename(directory, "memprof.specs", NULL);
    return g_file_test(specs, G_FILE_TEST_EXISTS) ? g_steal_pointer(&directory) : NULL;
}

char *installation_source_directory(void)
{
    return relocate(MEMPROF_DATADIR "/memprof/source");
}
