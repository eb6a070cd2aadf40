/* SPDX-License-Identifier: 0BSD */
#include "record/loaded_object.h"

#include "arch.h"

#include <linux/futex.h>
#include <string.h>

/* Some loaders relocate none of the dynamic section's addresses, and some only a few. */
static uintptr_t missing_bias(const struct memprof_object *object, uintptr_t address)
{
    return address < object->info->dlpi_addr ? object->info->dlpi_addr : 0;
}

static bool open_object(struct memprof_object *object, const struct dl_phdr_info *info)
{
    *object = (struct memprof_object){.info = info};
    const ElfW(Phdr) *segment = memprof_find_segment(object->info, PT_DYNAMIC, 0);
    if (!segment)
        return false;
    object->dynamic = (void *)memprof_segment_start(info, segment);
    for (ElfW(Dyn) *entry = object->dynamic; entry->d_tag; entry++) {
        uintptr_t value = entry->d_un.d_val;
        if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
            object->tags[entry->d_tag] = value;
        else if (entry->d_tag == DT_GNU_HASH)
            object->gnu_hash = (const void *)(value + missing_bias(object, value));
        else if (entry->d_tag == DT_VERSYM)
            object->versions = (const void *)(value + missing_bias(object, value));
        else if (entry->d_tag == DT_RELACOUNT || entry->d_tag == DT_RELCOUNT)
            object->relative_count = value;
        else if (MEMPROF_HAS_IMPLICIT_GOT && entry->d_tag == DT_MIPS_SYMTABNO)
            object->symbol_count = value;
        else if (MEMPROF_HAS_IMPLICIT_GOT && entry->d_tag == DT_MIPS_LOCAL_GOTNO)
            object->first_got_entry = value;
        else if (MEMPROF_HAS_IMPLICIT_GOT && entry->d_tag == DT_MIPS_GOTSYM)
            object->first_got_symbol = value;
    }
    object->table_bias = missing_bias(object, object->tags[DT_STRTAB]);
    object->symbols = memprof_object_table(object, DT_SYMTAB);
    if (!object->gnu_hash && object->tags[DT_HASH])
        object->symbol_count = ((const Elf_Symndx *)memprof_object_table(object, DT_HASH))[1];
    object->is_program = info->dlpi_name == memprof_libc_loader()->r_map->l_name;
    return object->symbols;
}

static void protect_again(struct memprof_object *object)
{
    if (object->open_end)
        mprotect((void *)object->open_start, object->open_end - object->open_start,
                 object->usual_protection);
    object->open_start = object->open_end = 0;
}

bool memprof_visit_object(const struct dl_phdr_info *info, memprof_object_visitor *visit,
                          void *data)
{
    struct memprof_object object;
    bool stops = open_object(&object, info) && visit(&object, data);
    protect_again(&object);
    return stops;
}

struct visit {
    memprof_object_visitor *function;
    void *data;
};

static int visit_one(struct dl_phdr_info *info, MEMPROF_UNUSED size_t size, void *data)
{
    const struct visit *visit = data;
    return memprof_visit_object(info, visit->function, visit->data);
}

bool memprof_visit_objects(memprof_object_visitor *visit, void *data)
{
    return dl_iterate_phdr(visit_one, &(struct visit){visit, data});
}

/* Older releases of musl leave their own RELRO writable on most processors, and put malloc's blocks
   beside it. The call ORs zero into the word, and wakes nobody. */
static bool is_left_writable(const struct memprof_object *object, uintptr_t address)
{
    return object->info->dlpi_addr == memprof_libc_loader()->r_ldbase &&
           syscall(SYS_futex, address, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                   FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

static bool open_pages(struct memprof_object *object, uintptr_t address)
{
    if (address >= object->open_start && address < object->open_end)
        return true;
    const ElfW(Phdr) *segment = memprof_find_segment(object->info, PT_LOAD, address);
    if (!segment)
        return true; /* our copy of the symbols */
    bool is_writable = segment->p_flags & PF_W;
    int protection = PROT_READ | (!is_writable && segment->p_flags & PF_X ? PROT_EXEC : 0);
    /* Where the dynamic section is among the code, as on MIPS, the symbols cannot be moved. */
    if (protection & PROT_EXEC &&
        segment != memprof_find_segment(object->info, PT_LOAD, (uintptr_t)object->dynamic))
        return false;
    if (is_writable && (object->is_unrelocated ||
                        !(segment = memprof_find_segment(object->info, PT_GNU_RELRO, address))))
        return true;
    uintptr_t page = (uintptr_t)getpagesize(), start = memprof_segment_start(object->info, segment);
    /* The loader protects only the whole pages of RELRO. */
    uintptr_t end = (start + segment->p_memsz + (is_writable ? 0 : page - 1)) & -page;
    if (address >= end || (is_writable && is_left_writable(object, address)))
        return true;
    protect_again(object);
    start &= -page;
    if (mprotect((void *)start, end - start, protection | PROT_WRITE) != 0)
        return false;
    object->usual_protection = protection;
    object->open_start = start;
    object->open_end = end;
    return true;
}

bool memprof_object_write(struct memprof_object *object, uintptr_t *place, uintptr_t value)
{
    if (!open_pages(object, (uintptr_t)place))
        return false;
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
    return true;
}

static const uint32_t *buckets_of(const uint32_t *gnu_hash)
{
    return (const uint32_t *)((const ElfW(Addr) *)(gnu_hash + 4) + gnu_hash[2]);
}

/* The object has a definition, so its hash table is not empty. */
static size_t symbol_count(const struct memprof_object *object)
{
    const uint32_t *table = object->gnu_hash;
    if (!table)
        return object->symbol_count;
    const uint32_t *chains = buckets_of(table) + table[0], *bucket = chains - 1;
    while (!*bucket)
        bucket--;
    size_t last = *bucket;
    while (!(chains[last - table[1]] & 1))
        last++;
    return last + 1;
}

/* The object has that TAG. */
static bool point_tag_at(struct memprof_object *object, int tag, uintptr_t table)
{
    ElfW(Dyn) *entry = object->dynamic;
    while (entry->d_tag != tag)
        entry++;
    if (!memprof_object_write(object, (uintptr_t *)&entry->d_un.d_ptr, table - object->table_bias))
        return false;
    object->tags[tag] = entry->d_un.d_ptr;
    return true;
}

/* Most targets keep the tables among the code. Returns the copy, or null. */
static void *move_table(struct memprof_object *object, int tag, size_t size)
{
    void *copy = memprof_map(size, PROT_READ | PROT_WRITE);
    if (!copy)
        return NULL;
    memcpy(copy, memprof_object_table(object, tag), size);
    return point_tag_at(object, tag, (uintptr_t)copy) ? copy : NULL;
}

static bool move_symbols(struct memprof_object *object)
{
    ElfW(Sym) *copy = move_table(object, DT_SYMTAB, symbol_count(object) * sizeof *copy);
    if (!copy || !memprof_libc_move_symbols(object->dynamic, object->symbols, copy))
        return false;
    object->symbols = copy;
    return true;
}

ElfW(Sym) * memprof_object_writable_symbol(struct memprof_object *object, size_t index)
{
    return open_pages(object, (uintptr_t)&object->symbols[index]) || move_symbols(object)
               ? &object->symbols[index]
               : NULL;
}

/* The table may end with the relocations of the PLT, which the loader tells by their address. */
static bool move_relocations(struct memprof_object *object)
{
    size_t size = object->tags[DT_RELASZ], plt = object->tags[DT_JMPREL] - object->tags[DT_RELA];
    char *copy = move_table(object, DT_RELA, size);
    return copy && (plt >= size || point_tag_at(object, DT_JMPREL, (uintptr_t)copy + plt));
}

ElfW(Rela) * memprof_object_writable_relocations(struct memprof_object *object)
{
    return open_pages(object, (uintptr_t)memprof_object_table(object, DT_RELA)) ||
                   move_relocations(object)
               ? memprof_object_table(object, DT_RELA)
               : NULL;
}

bool memprof_object_redefine(struct memprof_object *object, size_t index, uintptr_t function)
{
    ElfW(Sym) *symbol = memprof_object_writable_symbol(object, index);
    if (!symbol)
        return false;
    symbol->st_info = (unsigned char)ELF32_ST_INFO(ELF32_ST_BIND(symbol->st_info), STT_FUNC);
    __atomic_store_n(&symbol->st_value, function - object->info->dlpi_addr, __ATOMIC_RELEASE);
    /* The loader takes an entry that differs from its symbol for a stub, and does not look it up.
     */
    if (MEMPROF_HAS_IMPLICIT_GOT && object->is_unrelocated && index >= object->first_got_symbol)
        *memprof_object_got_entry(object, index) = symbol->st_value;
    return true;
}

uintptr_t *memprof_object_got_entry(const struct memprof_object *object, size_t index)
{
    return (uintptr_t *)memprof_object_table(object, DT_PLTGOT) + object->first_got_entry +
           (index - object->first_got_symbol);
}

void *memprof_object_table(const struct memprof_object *object, int tag)
{
    return object->tags[tag] ? (void *)(object->tags[tag] + object->table_bias) : NULL;
}

const char *memprof_symbol_text(const struct memprof_object *object, const ElfW(Sym) * symbol)
{
    return (const char *)memprof_object_table(object, DT_STRTAB) + symbol->st_name;
}

struct memprof_symbol_name memprof_symbol_name(const char *text)
{
    struct memprof_symbol_name name = {text, 5381};
    for (; *text; text++)
        name.hash = name.hash * 33 + (unsigned char)*text;
    return name;
}

static bool defines(const struct memprof_object *object, size_t index, const char *name)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && strcmp(memprof_symbol_text(object, symbol), name) == 0;
}

size_t memprof_next_definition(const struct memprof_object *object, struct memprof_symbol_name name,
                               size_t after)
{
    const uint32_t *table = object->gnu_hash;
    if (!table) {
        for (size_t index = after + 1; index < object->symbol_count; index++)
            if (defines(object, index, name.text))
                return index;
        return 0;
    }
    /* A chain holds each symbol's hash, but for bit 0, which ends it. */
    const uint32_t *buckets = buckets_of(table);
    const uint32_t *chains = buckets + table[0];
    for (size_t index = buckets[name.hash % table[0]]; index; index++) {
        uint32_t hash = chains[index - table[1]];
        if (index > after && (hash ^ name.hash) <= 1 && defines(object, index, name.text))
            return index;
        if (hash & 1)
            break;
    }
    return 0;
}

size_t memprof_default_definition(const struct memprof_object *object,
                                  struct memprof_symbol_name name)
{
    enum { HIDDEN_VERSION = 0x8000 };
    size_t index = 0;
    do
        index = memprof_next_definition(object, name, index);
    while (index && object->versions && object->versions[index] & HIDDEN_VERSION);
    return index;
}

uintptr_t memprof_object_find(const struct memprof_object *object, const char *text)
{
    size_t index = memprof_default_definition(object, memprof_symbol_name(text));
    return index ? object->info->dlpi_addr + object->symbols[index].st_value : 0;
}
