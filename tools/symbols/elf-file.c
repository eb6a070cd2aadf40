/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "symbols/elf-file.h"

#include "failure.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <memprof/capture.h>
#include <memprof/sites.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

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
Elf *elf_file_open(const char *path)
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
        Elf *elf = elf_file_open(link->data);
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
    Elf *elf = elf_file_open(path);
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
        if (elf && mismatch && !*mismatch)
            (void)FAIL(mismatch, "%s does not match the capture: it is laid out differently",
                       (const char *)link->data);
        elf_end(elf);
    }
    return NULL;
}

/* Without a build id, this is the only sign of another build that is not in the site table. */
static bool has_other_size(Elf *elf, const struct module_identity *module)
{
    uint64_t start = UINT64_MAX, end = 0;
    GElf_Phdr segment;
    for (int i = 0; i < INT_MAX && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            start = MIN(start, segment.p_vaddr);
            end = MAX(end, segment.p_vaddr + segment.p_memsz);
        }
    }
    return !*module->build_id && module->size != 0 && end - start != module->size;
}

static Elf *open_module(const char *path, const struct module_identity *module)
{
    Elf *elf = open_build(path, module->build_id, NULL);
    if (elf && has_other_size(elf, module))
        g_clear_pointer(&elf, elf_end);
    return elf;
}

static unsigned wealth_of(Elf *elf)
{
    return 4U * (elf_file_section(elf, MEMPROF_SITES_SECTION) != NULL) +
           2U * (elf_file_section(elf, ".debug_info") != NULL) +
           (elf_file_section(elf, ".symtab") != NULL);
}

struct build {
    unsigned wealth;
    char path[];
};

/* From each build id in DIRECTORY to the file that has the most names. */
static GHashTable *index_builds(const char *directory)
{
    GHashTable *builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        struct stat status;
        /* The kernel's own files have no size, and some change when they are read. */
        Elf *elf = stat(path, &status) == 0 && status.st_size > 0 ? elf_file_open(path) : NULL;
        if (!elf)
            continue;
        g_autofree char *build_id = build_id_of(elf);
        const struct build *known = g_hash_table_lookup(builds, build_id);
        if (!known || known->wealth < wealth_of(elf)) {
            struct build *build = g_malloc(sizeof *build + strlen(path) + 1);
            build->wealth = wealth_of(elf);
            memcpy(build->path, path, strlen(path) + 1);
            g_hash_table_replace(builds, g_steal_pointer(&build_id), build);
        }
        elf_end(elf);
    }
    return builds;
}

static char *under_sysroot(const struct binary_search *search, const char *path)
{
    return g_build_filename(search->sysroot ? search->sysroot : "", path, NULL);
}

/* A build that was renamed or copied, such as app.old or app.unstripped, is known by its id. */
static Elf *open_neighbour(const struct module_identity *module, const struct binary_search *search)
{
    static GHashTable *directories; /* each is read once, however many builds are missing */
    if (!module->is_essential || !*module->build_id || !*module->path)
        return NULL;
    if (!directories)
        directories = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *path = under_sysroot(search, module->path);
    g_autofree char *directory = g_path_get_dirname(path);
    GHashTable *builds = g_hash_table_lookup(directories, directory);
    if (!builds)
        g_hash_table_insert(directories, g_strdup(directory), builds = index_builds(directory));
    const struct build *build = g_hash_table_lookup(builds, module->build_id);
    return build ? open_build(build->path, module->build_id, NULL) : NULL;
}

static Elf *open_recorded(const struct module_identity *module, const struct binary_search *search)
{
    g_autofree char *path = under_sysroot(search, module->path);
    Elf *elf = open_module(path, module);
    if (!elf && search->sysroot)
        elf = open_module(module->path, module);
    if (!elf)
        elf = open_by_build_id(module->build_id, search);
    return elf ? elf : open_neighbour(module, search);
}

Elf *elf_file_find(const struct module_identity *module, const struct binary_search *search,
                   GError **error)
{
    g_autoptr(GError) mismatch = NULL;
    Elf *elf = open_given(module, search, error ? &mismatch : NULL);
    if (!elf && mismatch) {
        g_propagate_error(error, g_steal_pointer(&mismatch));
        return NULL;
    }
    return elf ? elf : open_recorded(module, search);
}

Elf *elf_file_find_successor(const struct module_identity *module,
                             const struct binary_search *search)
{
    g_autofree char *path = under_sysroot(search, module->path);
    return elf_file_open(path);
}

static bool has_checksum(Elf *elf, GElf_Word checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

/* Where gdb looks for the file that .gnu_debuglink names. */
static Elf *open_debug_link(Elf *elf, const char *build_id, const char *module_path,
                            const struct binary_search *search)
{
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug"}, {SYSTEM_DEBUG_DIRECTORY, ""}};
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    g_autofree char *directory = g_path_get_dirname(module_path);
    for (size_t i = 0; link && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path =
            g_build_filename(search->sysroot ? search->sysroot : "", places[i].before, directory,
                             places[i].after, link, NULL);
        Elf *debug = open_build(path, build_id, NULL);
        if (debug && (*build_id || has_checksum(debug, checksum)))
            return debug;
        elf_end(debug);
    }
    return NULL;
}

/* Keeps the one that has more names than ELF and the other; closes the rest. */
static Elf *wealthier(Elf *elf, Elf *best, Elf *candidate)
{
    bool is_better = candidate && wealth_of(candidate) > wealth_of(best ? best : elf);
    elf_end(is_better ? best : candidate);
    return is_better ? candidate : best;
}

Elf *elf_file_find_debug(Elf *elf, const struct module_identity *module,
                         const struct binary_search *search)
{
    g_autofree char *build_id = build_id_of(elf);
    Elf *debug = NULL;
    for (const GSList *link = search->elf_files; link && *build_id; link = link->next)
        debug = wealthier(elf, debug, open_build(link->data, build_id, NULL));
    if (!debug)
        debug = open_by_build_id(build_id, search);
    if (!debug)
        debug = open_debug_link(elf, build_id, module->path, search);
    if (!debug &&
        (!elf_file_section(elf, ".symtab") || !elf_file_section(elf, MEMPROF_SITES_SECTION)))
        debug = wealthier(elf, NULL, open_neighbour(module, search));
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
