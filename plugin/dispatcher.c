/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What -fplugin=memprof.so loads. A plugin fits one compiler only, so this finds the build
   for the compiler at hand, in memprof/TRIPLE/VERSION beside itself, and hands over to it.
   It serves every GCC, so it includes none of GCC's headers. */
#include "config.h"

#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As in gcc-plugin.h, unchanged since GCC 4.5. */
struct plugin_name_args;
struct plugin_gcc_version {
    const char *basever, *datestamp, *devphase, *revision, *configuration_arguments;
};
typedef int plugin_init_function(struct plugin_name_args *, struct plugin_gcc_version *);
const char *default_plugin_dir_name(void);

int plugin_is_GPL_compatible;
plugin_init_function plugin_init;

/* What the compiler's -dumpmachine prints. */
static void find_triple(const struct plugin_gcc_version *version, char *triple, size_t size)
{
    static const char option[] = " --target=";
    const char *target = strstr(version->configuration_arguments, option);
    if (target) {
        target += strlen(option);
        snprintf(triple, size, "%.*s", (int)strcspn(target, " "), target);
        return;
    }
    char directory[PATH_MAX]; /* ends in TRIPLE/VERSION/plugin */
    snprintf(directory, sizeof directory, "%s", default_plugin_dir_name());
    snprintf(triple, size, "%s", basename(dirname(dirname(directory))));
}

static int load_and_init(const char *path, struct plugin_name_args *arguments,
                         struct plugin_gcc_version *version)
{
    /* Lazily, so that a build for another compiler gets as far as its version check. */
    void *plugin = dlopen(path, RTLD_LAZY);
    plugin_init_function *init = plugin ? dlsym(plugin, "plugin_init") : NULL;
    if (!init) {
        fprintf(stderr,
                "memprof: %s\nmemprof: that plugin does not fit this compiler, GCC %s; "
                "put 'memprof cc' before the compiler, and it builds one\n",
                dlerror(), version->basever);
        return 1;
    }
    return init(arguments, version);
}

int plugin_init(struct plugin_name_args *arguments, struct plugin_gcc_version *version)
{
    Dl_info self;
    char location[PATH_MAX];
    if (!dladdr((void *)find_triple, &self) || !realpath(self.dli_fname, location)) {
        fputs("memprof: cannot tell where memprof.so is installed\n", stderr);
        return 1;
    }
    const char *libdir = dirname(location);

    char triple[NAME_MAX];
    char path[2 * PATH_MAX];
    find_triple(version, triple, sizeof triple);
    snprintf(path, sizeof path, "%s/memprof/%s/%s/memprof.so", libdir, triple, version->basever);
    if (access(path, F_OK) == 0)
        return load_and_init(path, arguments, version);

    fprintf(stderr, "memprof: no plugin is installed for this compiler, GCC %s for %s\n",
            version->basever, triple);
    glob_t builds;
    snprintf(path, sizeof path, "%s/memprof/*/*/memprof.so", libdir);
    if (glob(path, 0, NULL, &builds) == 0) {
        for (size_t i = 0; i < builds.gl_pathc; i++) {
            char *directory = dirname(builds.gl_pathv[i]);
            const char *release = basename(directory);
            fprintf(stderr, "memprof: there is one for GCC %s for %s\n", release,
                    basename(dirname(directory)));
        }
        globfree(&builds);
    }
    fputs("memprof: put 'memprof cc' before the compiler, and it builds the plugin\n", stderr);
    return 1;
}
