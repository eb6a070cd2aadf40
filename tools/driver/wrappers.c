/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "driver/wrappers.h"

#include <fcntl.h>
#include <gelf.h>
#include <memprof/allocators.h>
#include <unistd.h>

static void add_option(GPtrArray *options, const char *first, const char *second)
{
    g_ptr_array_add(options, g_strconcat(first, second, NULL));
}

static GHashTable *wrapped_by(char *const *words)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *words; words++) {
        if (matches_any(*words, PATTERNS("--wrap", "-wrap")) && words[1])
            g_hash_table_add(names, g_strdup(words[1]));
        else if (matches_any(*words, PATTERNS("--wrap=*", "-wrap=*", "%{!r:--wrap=*")))
            g_hash_table_add(names, g_strdup(strchr(*words, '=') + 1));
    }
    return names;
}

void wrappers_init(struct wrappers *wrappers, const struct link *link)
{
    *wrappers = (struct wrappers){
        link, wrapped_by(link->plan->link), g_string_new("#include <memprof/allocators.h>\n"),
        g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
}

void wrappers_clear(struct wrappers *wrappers)
{
    g_hash_table_unref(wrappers->own_wraps);
    g_string_free(wrappers->source, TRUE);
    g_ptr_array_unref(wrappers->options);
    g_ptr_array_unref(wrappers->renames);
}

/* The linker wraps a name only once. So where the user wraps NAME, we wrap the user's call of
   __real_NAME. That leaves no name for the function itself, so this defines memprof_real_NAME.
   GNU's linkers do not wrap a symbol in an object that defines it, even in vain. */
static void wrap_real_name(struct wrappers *wrappers, const char *name)
{
    add_option(wrappers->options, "--wrap=__real_", name);
    add_option(wrappers->options, "--undefined=", name);
    if (any_matches(wrappers->link->plan->link, PATTERNS("-fuse-ld=lld")))
        g_ptr_array_add(wrappers->options,
                        g_strdup_printf("--defsym=memprof_real_%1$s=__real_%1$s", name));
    else
        g_string_append_printf(
            wrappers->source,
            "uintptr_t plain_%1$s MEMPROF_WORDS __asm__(\"%1$s\") __attribute__((weak));\n"
            "uintptr_t plain_%1$s MEMPROF_WORDS { __builtin_trap(); }\n"
            "uintptr_t memprof_real_%1$s MEMPROF_WORDS { return plain_%1$s(a, b, c, d, e, f); }\n",
            name);
}

void wrap_under_own_wraps(struct wrappers *wrappers)
{
    const struct link *link = wrappers->link;
    g_autofree char *file = g_build_filename(link->runtime, "memprof.specs", NULL);
    g_autofree char *specs = NULL;
    if (!link->archives || g_hash_table_size(wrappers->own_wraps) == 0 ||
        !g_file_get_contents(file, &specs, NULL, NULL))
        return;
    g_auto(GStrv) words = g_strsplit(specs, " ", -1);
    g_autoptr(GHashTable) ours = wrapped_by(words);
    g_autoptr(GList) names = g_hash_table_get_keys(ours);
    for (const GList *item = names; item; item = item->next) {
        const char *name = item->data;
        if (!g_hash_table_contains(wrappers->own_wraps, name))
            continue;
        wrap_real_name(wrappers, name);
        g_ptr_array_add(wrappers->renames,
                        g_strdup_printf("--redefine-sym=__wrap_%1$s=__wrap___real_%1$s", name));
        g_ptr_array_add(wrappers->renames,
                        g_strdup_printf("--redefine-sym=__real_%1$s=memprof_real_%1$s", name));
    }
}

/* What a linked file says of the symbols that matter here. */
struct linked_file {
    GHashTable *functions; /* from name to address */
    GHashTable *exported;
    GString *variables; /* statements that visit the allocator's */
    bool has_probed_malloc, has_allocator_probes;
};

static void add_variable(GString *statements, const char *name, const GElf_Sym *symbol)
{
    bool is_thread_local = GELF_ST_TYPE(symbol->st_info) == STT_TLS;
    g_string_append_printf(statements, "{ extern %1$s char %2$s[]; visit(%2$s, %3$zu, %4$d); }\n",
                           is_thread_local ? "__thread __attribute__((tls_model(\"initial-exec\")))"
                                           : "__attribute__((weak))",
                           name, (size_t)symbol->st_size, is_thread_local);
}

static void read_symbols(struct linked_file *file, Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (!name)
            continue;
        file->has_probed_malloc |= g_str_equal(name, MEMPROF_ABI_NAME(own_malloc));
        file->has_allocator_probes |= g_str_equal(name, MEMPROF_ABI_NAME(allocator_begin));
        int type = GELF_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx != SHN_UNDEF && header.sh_type == SHT_SYMTAB &&
            g_strv_contains(PATTERNS(MEMPROF_ALLOCATOR_VARIABLES), name))
            add_variable(file->variables, name, &symbol);
        if (symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
            continue;
        g_hash_table_insert(file->functions, name, GSIZE_TO_POINTER(symbol.st_value));
        if (header.sh_type == SHT_DYNSYM)
            g_hash_table_add(file->exported, name);
    }
}

static bool has_family(const struct linked_file *file,
                       const struct memprof_allocator_family *family)
{
    return g_hash_table_contains(file->functions, family->signs[0]) ||
           g_hash_table_contains(file->functions, family->signs[1]);
}

static bool needs_wrappers(const struct link *link, const struct linked_file *file,
                           const struct memprof_allocator_family *family)
{
    if (!has_family(file, family))
        return false;
    if (!family->is_standard)
        return true;
    if (link->archives)
        return false;
    /* Such an allocator's standard names may be aliases of its own, which get no probes. */
    for (size_t i = 0; i < MEMPROF_ALLOCATOR_FAMILIES; i++)
        if (!memprof_allocator_families[i].is_standard &&
            has_family(file, &memprof_allocator_families[i]))
            return true;
    if (file->has_probed_malloc)
        return false;
    /* Without a malloc beside it, operator new has probes or is the C++ library's, as a rule. */
    return family->list != MEMPROF_CXX_NAMES || g_hash_table_contains(file->functions, "malloc") ||
           !(file->has_allocator_probes ||
             g_hash_table_contains(file->functions, "_ZSt15get_new_handlerv"));
}

static char *wrapper_name(const struct wrappers *wrappers, const char *name)
{
    bool is_own = g_hash_table_contains(wrappers->own_wraps, name);
    return g_strconcat("__wrap_", is_own ? "__real_" : "", name, NULL);
}

/* FIRST_NAMES has the first wrapper of each address, so that pointers to aliases stay equal. */
static void wrap(struct wrappers *wrappers, const struct linked_file *file, const char *name,
                 struct memprof_signature signature, GHashTable *first_names, GString *list)
{
    bool is_own = g_hash_table_contains(wrappers->own_wraps, name);
    if (is_own) {
        wrap_real_name(wrappers, name);
    } else {
        add_option(wrappers->options, "--wrap=", name);
        add_option(wrappers->options, "--undefined=", name);
    }
    void *address = g_hash_table_lookup(file->functions, name);
    const char *first = g_hash_table_lookup(first_names, address);
    if (first && wrappers->link->archives && !is_own) {
        g_ptr_array_add(wrappers->options, g_strdup_printf("--defsym=__wrap_%s=%s", name, first));
        return;
    }
    bool is_library = wrappers->link->is_library;
    if (!is_library && g_hash_table_contains(file->exported, name))
        add_option(wrappers->options, "--export-dynamic-symbol=", name);
    g_autofree char *wrapper = wrapper_name(wrappers, name);
    g_string_append_printf(wrappers->source,
                           "uintptr_t wrapper_%1$s MEMPROF_WORDS __asm__(\"%2$s\") "
                           "__attribute__((visibility(\"%3$s\")))",
                           name, wrapper, is_library ? "hidden" : "default");
    if (first && !wrappers->link->archives) {
        g_string_append_printf(wrappers->source, " __attribute__((alias(\"%s\")));\n", first);
        return;
    }
    g_hash_table_insert(first_names, address, g_steal_pointer(&wrapper));
    bool visits = signature.effect == MEMPROF_DESTROYS_HEAP;
    if (visits)
        add_option(wrappers->options, "--undefined=", MEMPROF_HEAP_VISITOR);
    /* Weak, since what the file defines may be a static function. */
    g_string_append_printf(
        wrappers->source,
        ";\nvoid real_%1$s(void) __asm__(\"%2$s_real_%1$s\") __attribute__((weak));\n"
        "static const struct memprof_allocator allocator_%1$s = "
        "{real_%1$s, %3$s, {%4$d, %5$d, %6$d, %7$d}};\n"
        "uintptr_t wrapper_%1$s MEMPROF_WORDS MEMPROF_FORWARD_TO(&allocator_%1$s)\n",
        name, is_own ? "memprof" : "_", visits ? MEMPROF_HEAP_VISITOR : "0", signature.effect,
        signature.block, signature.size, signature.count);
    bool has_plain = is_own && !any_matches(wrappers->link->plan->link, PATTERNS("-fuse-ld=lld"));
    g_string_append_printf(list, "{(void (*)(void))%2$s_%1$s, (void (*)(void))wrapper_%1$s},\n",
                           name, has_plain ? "plain" : "real");
}

static bool wrap_families(struct wrappers *wrappers, const struct linked_file *file,
                          char size_letter)
{
    g_autoptr(GHashTable) first_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GString) list = g_string_new(NULL);
    g_string_append(wrappers->source,
                    "void " MEMPROF_HEAP_VISITOR "(void) __attribute__((weak));\n");
    for (const char *const *name = PATTERNS("malloc", "calloc", "realloc", "free");
         wrappers->link->archives && *name; name++)
        if (!g_hash_table_contains(wrappers->own_wraps, *name))
            g_hash_table_insert(first_names, g_hash_table_lookup(file->functions, *name),
                                wrapper_name(wrappers, *name));
    for (size_t i = 0; i < MEMPROF_ALLOCATOR_FAMILIES; i++) {
        const struct memprof_allocator_family *family = &memprof_allocator_families[i];
        if (!needs_wrappers(wrappers->link, file, family))
            continue;
        for (const struct memprof_allocator_name *entry = memprof_first_allocator(family);
             entry->name[0]; entry++) {
            char name[MEMPROF_ALLOCATOR_SYMBOL_SIZE];
            memprof_allocator_symbol(name, family, entry, size_letter);
            if (g_hash_table_contains(file->functions, name))
                wrap(wrappers, file, name, entry->signature, first_names, list);
        }
    }
    /* A static link has wrapped a malloc that is not glibc's, but LTO may have bound it first. */
    if (list->len == 0)
        return wrappers->link->archives && !file->has_probed_malloc &&
               any_matches(wrappers->link->plan->options, PATTERNS("-flto*")) &&
               !g_hash_table_contains(file->functions, "__libc_malloc");
    if (wrappers->link->archives)
        add_option(wrappers->options, "--undefined=", MEMPROF_ABI_NAME(call_allocator));
    else if (!wrappers->link->is_library)
        g_string_append_printf(wrappers->source,
                               "const struct memprof_wrapper MEMPROF_ABI(wrappers)[] = {%s{0}};\n",
                               list->str);
    if (!wrappers->link->is_library)
        g_string_append_printf(wrappers->source,
                               "void MEMPROF_ABI(visit_allocator_variables)"
                               "(memprof_variable_visitor *visit) {\n%s}\n",
                               file->variables->str);
    return true;
}

bool wrap_linked_allocators(struct wrappers *wrappers, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) exported = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) variables = g_string_new(NULL);
    struct linked_file file = {functions, exported, variables, false, false};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        read_symbols(&file, elf, section);
    bool needs_any =
        wrap_families(wrappers, &file, g_hash_table_contains(functions, "_Znwj") ? 'j' : 'm');
    elf_end(elf);
    close(descriptor);
    return needs_any;
}
