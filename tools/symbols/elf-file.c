/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "symbols/elf-file.h"

#include "failure.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <memprof/capture.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

char *build_id_text(const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    size = MIN(size, sizeof((struct memprof_module *)0)->build_id);
    char *text = g_malloc0(2 * size + 1);
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = digits[bytes[i] / 16];
        text[2 * i + 1] = digits[bytes[i] % 16];
    }
    return text;
}

static char *build_id_of(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return build_id_text(bytes, size > 0 ? (size_t)size : 0);
}

/* A capture may name any path, so neither wait for it nor touch a device. */
static Elf *open_elf(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    int descriptor = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0))
        g_clear_pointer(&elf, elf_end);
    close(descriptor);
    return elf;
}

bool elf_file_check_given(const struct binary_search *search, GError **error)
{
    for (const GSList *link = search->elf_files; link; link = link->next) {
        errno = 0;
        Elf *elf = open_elf(link->data);
        if (!elf)
            return FAIL(error, "--elf %s: %s", (const char *)link->data,
                        errno ? g_strerror(errno) : "not an ELF file");
        elf_end(elf);
    }
    return true;
}

/* Keeps the first mismatch in ERROR. */
static Elf *open_build(const char *path, const char *wanted, GError **error)
{
    Elf *elf = open_elf(path);
    if (!elf)
        return NULL;
    g_autofree char *found = build_id_of(elf);
    if (!*wanted || strcmp(found, wanted) == 0)
        return elf;
    if (error && !*error)
        (void)FAIL(error,
                   "%s does not match the capture: its build id is %s, not %s; "
                   "name the binary that ran with --elf, or record again",
                   path, *found ? found : "missing", wanted);
    elf_end(elf);
    return NULL;
}

static Elf *open_in_tree(const char *root, const char *directory, const char *build_id)
{
    g_autofree char *path =
        g_strdup_printf("%s%s/.build-id/%.2s/%s.debug", root, directory, build_id, build_id + 2);
    return open_build(path, build_id, NULL);
}

static Elf *open_by_build_id(const char *build_id, const struct binary_search *search)
{
    if (!*build_id)
        return NULL;
    Elf *elf = NULL;
    for (const GSList *link = search->debug_directories; link && !elf; link = link->next)
        elf = open_in_tree("", link->data, build_id);
    if (!elf && search->sysroot)
        elf = open_in_tree(search->sysroot, SYSTEM_DEBUG_DIRECTORY, build_id);
    return elf ? elf : open_in_tree("", SYSTEM_DEBUG_DIRECTORY, build_id);
}

static bool same_base_name(const char *left, const char *right)
{
    g_autofree char *a = g_path_get_basename(left), *b = g_path_get_basename(right);
    return strcmp(a, b) == 0;
}

static bool is_library(const char *path)
{
    return g_str_has_suffix(path, ".so") || strstr(path, ".so.");
}

static bool has_other_layout(Elf *elf, uint64_t address)
{
    Elf_Scn *section = elf_file_section(elf, ".symtab");
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;
    GElf_Sym entry;
    if (address == 0 || !data || !gelf_getshdr(section, &header))
        return false;
    for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &entry); i++)
        if (g_strcmp0(elf_strptr(elf, header.sh_link, entry.st_name), "memprof_layout") == 0)
            return entry.st_value != address;
    return true;
}

/* A given file is a module's if its build id says so. If it has the module's name, or
   is no library and the module is the program, it was meant to be. */
static Elf *open_given(const struct module_identity *module, const struct binary_search *search,
                       GError **mismatch)
{
    for (const GSList *link = search->elf_files; link; link = link->next) {
        bool meant = same_base_name(link->data, module->path) ||
                     (module->is_program && !is_library(link->data));
        Elf *elf = meant || *module->build_id
                       ? open_build(link->data, module->build_id, meant ? mismatch : NULL)
                       : NULL;
        if (elf && !has_other_layout(elf, module->layout_address))
            return elf;
        if (elf && !*mismatch)
            (void)FAIL(mismatch, "%s does not match the capture: it is laid out differently",
                       (const char *)link->data);
        elf_end(elf);
    }
    return NULL;
}

static Elf *open_recorded(const struct module_identity *module, const struct binary_search *search,
                          GError **mismatch)
{
    Elf *elf = NULL;
    if (search->sysroot) {
        g_autofree char *path = g_build_filename(search->sysroot, module->path, NULL);
        elf = open_build(path, module->build_id, mismatch);
    }
    if (!elf)
        elf = open_build(module->path, module->build_id, mismatch);
    return elf ? elf : open_by_build_id(module->build_id, search);
}

Elf *elf_file_find(const struct module_identity *module, const struct binary_search *search,
                   GError **error)
{
    g_autoptr(GError) mismatch = NULL;
    Elf *elf = open_given(module, search, &mismatch);
    if (!elf && !mismatch)
        elf = open_recorded(module, search, &mismatch);
    if (!elf && mismatch)
        g_propagate_error(error, g_steal_pointer(&mismatch));
    return elf;
}

Elf *elf_file_find_debug(Elf *elf, const struct module_identity *module,
                         const struct binary_search *search)
{
    g_autofree char *build_id = build_id_of(elf);
    Elf *debug = open_by_build_id(build_id, search);
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    if (debug || !link || !*build_id)
        return debug;
    g_autofree char *directory = g_path_get_dirname(module->path);
    static const char *const subdirectories[] = {"", ".debug"};
    for (size_t i = 0; i < G_N_ELEMENTS(subdirectories) && !debug; i++) {
        g_autofree char *path = g_build_filename(search->sysroot ? search->sysroot : "", directory,
                                                 subdirectories[i], link, NULL);
        debug = open_build(path, build_id, NULL);
    }
    return debug;
}

Elf_Scn *elf_file_section(Elf *elf, const char *name)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0)
            return section;
    }
    return NULL;
}
