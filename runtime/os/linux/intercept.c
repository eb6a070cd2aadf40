/* SPDX-License-Identifier: 0BSD */
/* Installs the hooks in a dynamic program.

   Exporting malloc works only for the first library to do so, and jemalloc or
   a program that loads us with dlopen may come before. So this finds the
   definition that won, and points its symbol at the hook. Later look-ups then
   find the hook; the few that the loader has made already are rewritten. */
#include "hooks.h"
#include "storage.h"

#include <link.h>
#include <memprof/abi.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

extern struct memprof_hook __start_memprof_hooks[] MEMPROF_HIDDEN;
extern struct memprof_hook __stop_memprof_hooks[] MEMPROF_HIDDEN;
extern const char MEMPROF_ABI(own_malloc) __attribute__((weak, visibility("default")));

#define FOR_EACH_HOOK(hook)                                                                        \
    for (struct memprof_hook *hook = __start_memprof_hooks; (hook) < __stop_memprof_hooks; (hook)++)

enum { MOST_HOOKS = 96, HIDDEN_VERSION = 0x8000 };

struct object {
    const struct dl_phdr_info *info;
    uintptr_t tags[DT_NUM];
    const uint32_t *gnu_hash;
    const ElfW(Half) * versions;
    size_t relative_count;
    /* The read-only pages that are writable for now. */
    uintptr_t open_start, open_end;
    int protection;
};

/* Whether the hook's symbol has been met, in the program itself or elsewhere. */
static bool is_settled[MOST_HOOKS];
static bool has_other_new, has_other_delete;
size_t memprof_malloc_spacing;
bool memprof_delete_is_free;
void *(*memprof_malloc_under_new)(size_t size);
static uintptr_t lowest_real = UINTPTR_MAX, highest_real;

/* Some loaders leave the dynamic section's addresses as they were linked. */
static void *pointer(const struct object *object, uintptr_t address)
{
    uintptr_t bias = object->info->dlpi_addr;
    return (void *)(address && address < bias ? address + bias : address);
}

static const ElfW(Phdr) *
    find_segment(const struct object *object, ElfW(Word) type, uintptr_t address)
{
    for (size_t i = 0; i < object->info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->info->dlpi_phdr[i];
        if (segment->p_type == type &&
            (!address || address - object->info->dlpi_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    }
    return NULL;
}

static bool read_object(struct object *object, const struct dl_phdr_info *info)
{
    *object = (struct object){.info = info};
    const ElfW(Phdr) *segment = find_segment(object, PT_DYNAMIC, 0);
    if (!segment)
        return false;
    for (const ElfW(Dyn) *entry = (const void *)(info->dlpi_addr + segment->p_vaddr); entry->d_tag;
         entry++) {
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
            object->tags[entry->d_tag] = entry->d_un.d_val;
        else if (entry->d_tag == DT_GNU_HASH)
            object->gnu_hash = pointer(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_VERSYM)
            object->versions = pointer(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_RELACOUNT || entry->d_tag == DT_RELCOUNT)
            object->relative_count = entry->d_un.d_val;
    }
    return object->tags[DT_SYMTAB];
}

static void close_pages(struct object *object)
{
    if (object->open_end)
        mprotect((void *)object->open_start, object->open_end - object->open_start,
                 object->protection);
    object->open_start = object->open_end = 0;
}

static bool open_pages(struct object *object, uintptr_t address)
{
    if (address >= object->open_start && address < object->open_end)
        return true;
    const ElfW(Phdr) *segment = find_segment(object, PT_LOAD, address);
    if (!segment)
        return false;
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    bool is_writable = segment->p_flags & PF_W;
    if (is_writable && !(segment = find_segment(object, PT_GNU_RELRO, address)))
        return true;
    uintptr_t page = (uintptr_t)getpagesize(), start = object->info->dlpi_addr + segment->p_vaddr;
    /* The loader protects only the whole pages of RELRO. */
    uintptr_t end = (start + segment->p_memsz + (is_writable ? 0 : page - 1)) & -page;
    if (address >= end)
        return true;
    close_pages(object);
    start &= -page;
    if (mprotect((void *)start, end - start, protection | PROT_WRITE) != 0)
        return false;
    object->open_start = start;
    object->open_end = end;
    object->protection = protection;
    return true;
}

static void rewrite(struct object *object, uintptr_t *place, uintptr_t value)
{
    if (open_pages(object, (uintptr_t)place))
        __atomic_store_n(place, value, __ATOMIC_RELEASE);
    else
        memprof_lose(MEMPROF_LOST_HOOKS);
}

static ElfW(Sym) * symbol_at(const struct object *object, size_t index)
{
    return (ElfW(Sym) *)pointer(object, object->tags[DT_SYMTAB]) + index;
}

static bool is_named(const struct object *object, size_t index, const char *name)
{
    const char *names = pointer(object, object->tags[DT_STRTAB]);
    return strcmp(names + symbol_at(object, index)->st_name, name) == 0;
}

/* The run of symbols that may have the name. */
static size_t candidates(const struct object *object, const char *name, size_t *end)
{
    const uint32_t *table = object->gnu_hash;
    if (!table) {
        const Elf_Symndx *old_table = pointer(object, object->tags[DT_HASH]);
        *end = old_table ? old_table[1] : 0;
        return 0;
    }
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
    const uint32_t *chain = buckets + table[0];
    size_t first = *end = buckets[hash % table[0]];
    while (first && !(chain[(*end)++ - table[1]] & 1))
        continue;
    return first;
}

static bool defines(const struct object *object, size_t index, const char *name)
{
    return symbol_at(object, index)->st_shndx != SHN_UNDEF && is_named(object, index, name);
}

/* The default version's index, or 0. */
static size_t find_definition(const struct object *object, const char *name)
{
    size_t end, index = candidates(object, name, &end);
    while (index < end && (!defines(object, index, name) ||
                           (object->versions && object->versions[index] & HIDDEN_VERSION)))
        index++;
    return index < end ? index : 0;
}

/* The C++ library's own operators only call malloc, free or one another. */
static bool is_standard_operator(const struct object *object, const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 && find_definition(object, "__cxa_begin_catch");
}

static bool is_delete(const struct memprof_hook *hook)
{
    return strncmp(hook->symbol, "_Zd", 3) == 0;
}

static void redirect(struct object *object, struct memprof_hook *hook, bool is_program)
{
    size_t end, index = find_definition(object, hook->symbol);
    if (!index)
        return;
    bool is_standard = !is_program && is_standard_operator(object, hook->symbol);
    has_other_new |= !is_standard && strncmp(hook->symbol, "_Zn", 3) == 0;
    /* The program's own free has probes, which see the caller better than a hook above them. */
    has_other_delete |=
        is_delete(hook) ? !is_standard : is_program && !strcmp(hook->symbol, "free");
    is_settled[hook - __start_memprof_hooks] = true;
    if (is_standard && is_delete(hook) && has_other_delete)
        return;
    uintptr_t bias = object->info->dlpi_addr, real = bias + symbol_at(object, index)->st_value;
    /* The program calls its own definition directly, so only probes can see it. */
    if (is_program || ELF32_ST_TYPE(symbol_at(object, index)->st_info) != STT_FUNC) {
        if (strcmp(hook->symbol, "malloc") == 0 && !(is_program && &MEMPROF_ABI(own_malloc)))
            memprof_lose(is_program ? MEMPROF_LOST_OWN_MALLOC : MEMPROF_LOST_HOOKS);
        return;
    }
    *hook->real = real;
    if (strcmp(hook->symbol, "malloc") == 0 && find_definition(object, "gnu_get_libc_version"))
        memprof_malloc_spacing = MEMPROF_GLIBC_SPACING;
    lowest_real = real < lowest_real ? real : lowest_real;
    highest_real = real > highest_real ? real : highest_real;
    for (index = candidates(object, hook->symbol, &end); index < end; index++) {
        ElfW(Sym) *symbol = symbol_at(object, index);
        if (bias + symbol->st_value == real && defines(object, index, hook->symbol))
            rewrite(object, (uintptr_t *)&symbol->st_value, (uintptr_t)hook->wrapper - bias);
    }
}

static int redirect_symbols(struct dl_phdr_info *info, size_t size, void *data)
{
    bool *is_program = data;
    struct object object;
    (void)size;
    if (read_object(&object, info)) {
        FOR_EACH_HOOK(hook)
        if (!is_settled[hook - __start_memprof_hooks])
            redirect(&object, hook, *is_program);
        close_pages(&object);
    }
    *is_program = false;
    return 0;
}

/* SYMBOL 0 takes any hook. Several names may share one address. */
static void rebind(struct object *object, uintptr_t *place, size_t symbol)
{
    if ((uintptr_t)place % sizeof *place || *place < lowest_real || *place > highest_real)
        return;
    FOR_EACH_HOOK(hook)
    if (*hook->real == *place && (!symbol || is_named(object, symbol, hook->symbol)))
        rewrite(object, place, (uintptr_t)hook->wrapper);
}

static void rebind_relocations(struct object *object, int table, int size, bool has_addends)
{
    size_t step = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    const char *entries = pointer(object, object->tags[table]);
    for (size_t at = table == DT_JMPREL ? 0 : object->relative_count * step;
         entries && at < object->tags[size]; at += step) {
        const ElfW(Rel) *entry = (const void *)(entries + at);
        size_t symbol = entry->r_info >> (sizeof entry->r_info == 8 ? 32 : 8);
        if (symbol)
            rebind(object, (uintptr_t *)(object->info->dlpi_addr + entry->r_offset), symbol);
    }
}

static int rebind_references(struct dl_phdr_info *info, size_t size, void *data)
{
    struct object object;
    (void)size;
    (void)data;
    if (!read_object(&object, info))
        return 0;
    rebind_relocations(&object, DT_RELA, DT_RELASZ, true);
    rebind_relocations(&object, DT_REL, DT_RELSZ, false);
    rebind_relocations(&object, DT_JMPREL, DT_PLTRELSZ, object.tags[DT_PLTREL] == DT_RELA);
    /* The loader keeps its own pointers to the allocator, with no relocations. */
    const ElfW(Phdr) *constants = find_segment(&object, PT_GNU_RELRO, 0);
    if (constants && info->dlpi_addr == _r_debug.r_ldbase) {
        uintptr_t *words = (uintptr_t *)(info->dlpi_addr + constants->p_vaddr);
        for (size_t i = 0; i < constants->p_memsz / sizeof *words; i++)
            rebind(&object, &words[i], 0);
    }
    close_pages(&object);
    return 0;
}

/* 0 if it is not hooked. */
static uintptr_t real_function(const char *symbol)
{
    FOR_EACH_HOOK(hook)
    if (strcmp(hook->symbol, symbol) == 0)
        return *hook->real;
    return 0;
}

/* Going straight to malloc and free saves a second hook, and the operators' own jumps. */
static void bypass_standard_operators(void)
{
    if (!has_other_new)
        memprof_malloc_under_new = (void *(*)(size_t))real_function("malloc");
    uintptr_t real_free = real_function("free");
    if (has_other_delete || !real_free)
        return;
    FOR_EACH_HOOK(hook)
    if (is_delete(hook))
        __atomic_store_n(hook->real, real_free, __ATOMIC_RELAXED);
    memprof_delete_is_free = true;
}

void memprof_hooks_install(void)
{
    /* At a normal start, libc's own constructor has yet to set this. */
    if (environ)
        memprof_header->flags |= MEMPROF_JOINED_LATE;
    if (__stop_memprof_hooks - __start_memprof_hooks > MOST_HOOKS) {
        memprof_lose(MEMPROF_LOST_HOOKS);
        return;
    }
    dl_iterate_phdr(redirect_symbols, &(bool){true});
    dl_iterate_phdr(rebind_references, NULL);
    bypass_standard_operators();
}
