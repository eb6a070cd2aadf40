/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/preload.h"

#include "capture/processes.h"
#include "driver/installation.h"
#include "symbols/elf-file.h"
#include "symbols/symbol-table.h"

#include <fcntl.h>
#include <limits.h>
#include <memprof/run.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define REBUILD "rebuild it with 'memprof cc'"

struct program {
    GElf_Ehdr header; /* zeros for a script */
    bool has_runtime, has_loader, has_musl;
};

static bool needs_runtime(Elf *elf)
{
    Elf_Scn *section = elf_file_section(elf, ".dynamic");
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getshdr(section, &header) && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED &&
            g_strcmp0(elf_strptr(elf, header.sh_link, entry.d_un.d_val), MEMPROF_SONAME) == 0)
            return true;
    return false;
}

static struct program examine(const char *path)
{
    static const char sign_of_runtime[] = "MEMPROF_OUTPUT=", sign_of_musl[] = "ld-musl";
    struct program program = {0};
    size_t size;
    Elf *elf = path ? elf_file_open(path) : NULL;
    const char *bytes = elf && gelf_getehdr(elf, &program.header) ? elf_rawfile(elf, &size) : NULL;
    GElf_Phdr segment;
    for (int i = 0; bytes && i < INT_MAX && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_INTERP || segment.p_offset > size)
            continue;
        program.has_loader = true;
        program.has_musl =
            memmem(bytes + segment.p_offset, MIN(segment.p_filesz, size - segment.p_offset),
                   sign_of_musl, sizeof sign_of_musl - 1);
    }
    program.has_runtime = bytes && (program.has_loader ? needs_runtime(elf)
                                                       : memmem(bytes, size, sign_of_runtime,
                                                                sizeof sign_of_runtime) != NULL);
    elf_end(elf);
    return program;
}

static bool is_launcher(const char *path)
{
    static const char *const names[] = {"sh",    "bash",  "dash",  "ksh",   "zsh", "make",
                                        "gmake", "ninja", "cmake", "ctest", NULL};
    char start[2];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    bool is_script = file && fread(start, sizeof start, 1, file) && memcmp(start, "#!", 2) == 0;
    if (file)
        fclose(file);
    return is_script || g_strv_contains(names, base_name(path));
}

bool preload_is_needless(char **command, const char *output)
{
    /* A launcher may fail before it starts its program, whose last capture must then stay. */
    struct capture_origin old;
    bool had_probes = capture_read_origin(output, &old) && !old.is_preloaded;
    for (; *command; command++) {
        g_autofree char *path = g_find_program_in_path(*command);
        if (examine(path ? path : *command).has_runtime ||
            (had_probes && path && is_launcher(path)))
            return true;
    }
    return false;
}

static void add_to_list(const char *variable, const char *item, bool comes_first)
{
    const char *old = g_getenv(variable);
    g_autofree char *list =
        old && *old ? g_strjoin(":", comes_first ? item : old, comes_first ? old : item, NULL)
                    : g_strdup(item);
    g_setenv(variable, list, TRUE);
}

static bool changes_user(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 &&
           ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

/* A descendant that is linked with musl would die of a runtime for glibc. Only glibc's loader
   expands $LIB, and musl's passes over a file that it cannot find. */
static char *hidden_from_musl(const char *runtime)
{
    bool can_hide = !strstr(MEMPROF_HOST_TRIPLE, "musl") && g_path_is_absolute(runtime) &&
                    g_file_test("/usr/lib", G_FILE_TEST_IS_DIR);
    return g_strconcat(can_hide ? "/usr/$LIB/../../.." : "", runtime, NULL);
}

char *preload_runtime(const char *name)
{
    g_autofree char *directory = installation_runtime_directory(MEMPROF_HOST_TRIPLE, false);
    g_autofree char *runtime = directory ? g_build_filename(directory, MEMPROF_SONAME, NULL) : NULL;
    g_autofree char *path = g_find_program_in_path(name);
    struct program program = examine(path), library = examine(runtime);
    bool is_elf = program.header.e_machine != EM_NONE;
    if (library.header.e_machine == EM_NONE)
        return g_strdup(MEMPROF_SONAME " is not installed for this machine, so only programs "
                                       "built with 'memprof cc' are recorded");
    if (is_elf && (program.header.e_machine != library.header.e_machine || program.has_musl ||
                   program.header.e_ident[EI_CLASS] != library.header.e_ident[EI_CLASS]))
        return g_strdup_printf("%s is for another processor or C library than the installed "
                               "runtime; to record it, " REBUILD,
                               name);
    /* Nothing escapes a space in LD_PRELOAD. */
    bool has_space = strchr(runtime, ' ');
    if (has_space)
        add_to_list("LD_LIBRARY_PATH", directory, false);
    g_autofree char *hidden = hidden_from_musl(runtime);
    add_to_list("LD_PRELOAD", has_space ? MEMPROF_SONAME : hidden, false);
    /* AddressSanitizer would refuse to start after any other library. */
    add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", true);
    if (is_elf && !program.has_loader && !program.has_runtime &&
        !g_str_has_prefix(base_name(path), "ld-"))
        return g_strdup_printf("%s is statically linked, so the runtime cannot be loaded into it; "
                               "to record it, link it without -static, or " REBUILD,
                               name);
    return is_elf && changes_user(path)
               ? g_strdup_printf("%s runs as another user or group, so the runtime cannot be "
                                 "loaded into it; to record it, run a copy of it, or " REBUILD,
                                 name)
               : NULL;
}

/* The name that FILE wanted, if a launcher had that; or null. */
static char *freed_name(GHashTable *freed, const char *file, const char *output)
{
    g_autofree char *shorter = g_strndup(file, (size_t)(strrchr(file, '.') - file));
    g_autofree char *name = g_path_get_basename(output);
    g_autofree char *directory = g_strndup(file, (size_t)(base_name(file) - file));
    g_autofree char *first = g_strconcat(directory, name, NULL);
    return g_hash_table_remove(freed, first)     ? g_steal_pointer(&first)
           : g_hash_table_remove(freed, shorter) ? g_steal_pointer(&shorter)
                                                 : NULL;
}

/* A process that ran several programs, as env does, gives its first name to the last of them. */
static void put_last_programs_first(const GPtrArray *files)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < files->len; i++) {
        struct capture_origin origin;
        if (!capture_read_origin(files->pdata[i], &origin))
            continue;
        const char *first = g_hash_table_lookup(names, GUINT_TO_POINTER(origin.process));
        if (first)
            renameat2(AT_FDCWD, files->pdata[i], AT_FDCWD, first, RENAME_EXCHANGE);
        else
            g_hash_table_insert(names, GUINT_TO_POINTER(origin.process), files->pdata[i]);
    }
}

bool preload_drop_launchers(GPtrArray *files, const char *output)
{
    g_autoptr(GHashTable) freed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* A process that is just starting, or could not, has no header yet. */
    struct capture_origin origin;
    bool has_probes = false;
    for (uint32_t i = 0; i < files->len; i++) {
        if (!capture_read_origin(files->pdata[i], &origin))
            continue;
        has_probes |= !origin.is_preloaded;
        if (origin.is_preloaded)
            g_hash_table_add(freed, g_strdup(files->pdata[i]));
    }
    if (!has_probes) {
        put_last_programs_first(files);
        return true;
    }
    for (uint32_t i = files->len; i-- > 0;) {
        if (g_hash_table_contains(freed, files->pdata[i])) {
            unlink(files->pdata[i]);
            g_ptr_array_remove_index(files, i);
        }
    }
    for (uint32_t i = 0; i < files->len; i++) {
        g_autofree char *name =
            strchr(files->pdata[i], '.') && capture_read_origin(files->pdata[i], &origin)
                ? freed_name(freed, files->pdata[i], output)
                : NULL;
        if (name && rename(files->pdata[i], name) == 0) {
            g_free(files->pdata[i]);
            files->pdata[i] = g_steal_pointer(&name);
        }
    }
    return false;
}
