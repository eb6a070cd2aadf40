/* SPDX-License-Identifier: 0BSD */
#include "intercept/loaded_object.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Some loaders leave the dynamic section's addresses as they were linked. */
static void *pointer(const struct memprof_object *object, uintptr_t address)
{
    uintptr_t bias = object->info->dlpi_addr;
    return (void *)(address && address < bias ? address + bias : address);
}

const ElfW(Phdr) *
    memprof_object_segment(const struct memprof_object *object, ElfW(Word) type, uintptr_t address)
{
    for (size_t i = 0; i < object->info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->info->dlpi_phdr[i];
        if (segment->p_type == type &&
            (!address || address - object->info->dlpi_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    }
    return NULL;
}

bool memprof_object_open(struct memprof_object *object, const struct dl_phdr_info *info)
{
    *object = (struct memprof_object){.info = info};
    const ElfW(Phdr) *segment = memprof_object_segment(object, PT_DYNAMIC, 0);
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

void memprof_object_close(struct memprof_object *object)
{
    if (object->open_end)
        mprotect((void *)object->open_start, object->open_end - object->open_start,
                 object->protection);
    object->open_start = object->open_end = 0;
}

static bool open_pages(struct memprof_object *object, uintptr_t address)
{
    if (address >= object->open_start && address < object->open_end)
        return true;
    const ElfW(Phdr) *segment = memprof_object_segment(object, PT_LOAD, address);
    if (!segment)
        return false;
    int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    bool is_writable = segment->p_flags & PF_W;
    if (is_writable && !(segment = memprof_object_segment(object, PT_GNU_RELRO, address)))
        return true;
    uintptr_t page = (uintptr_t)getpagesize(), start = object->info->dlpi_addr + segment->p_vaddr;
    /* The loader protects only the whole pages of RELRO. */
    uintptr_t end = (start + segment->p_memsz + (is_writable ? 0 : page - 1)) & -page;
    if (address >= end)
        return true;
    memprof_object_close(object);
    start &= -page;
    if (mprotect((void *)start, end - start, protection | PROT_WRITE) != 0)
        return false;
    object->open_start = start;
    object->open_end = end;
    object->protection = protection;
    return true;
}

bool memprof_object_write(struct memprof_object *object, uintptr_t *place, uintptr_t value)
{
    if (!open_pages(object, (uintptr_t)place))
        return false;
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
    return true;
}

void *memprof_object_table(const struct memprof_object *object, int tag)
{
    return pointer(object, object->tags[tag]);
}

ElfW(Sym) * memprof_object_symbol(const struct memprof_object *object, size_t index)
{
    return (ElfW(Sym) *)memprof_object_table(object, DT_SYMTAB) + index;
}

bool memprof_symbol_is_named(const struct memprof_object *object, size_t index, const char *name)
{
    const char *names = memprof_object_table(object, DT_STRTAB);
    return strcmp(names + memprof_object_symbol(object, index)->st_name, name) == 0;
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
    return memprof_object_symbol(object, index)->st_shndx != SHN_UNDEF &&
           memprof_symbol_is_named(object, index, name);
}

size_t memprof_next_definition(const struct memprof_object *object, struct memprof_symbol_name name,
                               size_t after)
{
    const uint32_t *table = object->gnu_hash;
    if (!table) {
        const Elf_Symndx *old_table = memprof_object_table(object, DT_HASH);
        for (size_t index = after + 1; old_table && index < old_table[1]; index++)
            if (defines(object, index, name.text))
                return index;
        return 0;
    }
    /* A chain holds each symbol's hash, but for bit 0, which ends it. */
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(table + 4) + table[2]);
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
