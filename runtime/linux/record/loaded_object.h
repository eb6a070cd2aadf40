/* SPDX-License-Identifier: 0BSD */
/* Reads and changes the dynamic tables of a program or library in memory. */
#ifndef MEMPROF_RECORD_LOADED_OBJECT_H
#define MEMPROF_RECORD_LOADED_OBJECT_H

#include "sys/segments.h"

struct memprof_object {
    const struct dl_phdr_info *info;
    ElfW(Dyn) * dynamic;
    uintptr_t tags[DT_NUM];
    const uint32_t *gnu_hash;
    const ElfW(Half) * versions;
    size_t relative_count;
    size_t symbol_count;                      /* 0 if only the GNU hash table tells it */
    size_t first_got_entry, first_got_symbol; /* see MEMPROF_HAS_IMPLICIT_GOT */
    ElfW(Sym) * symbols;
    uintptr_t table_bias; /* what the dynamic section's addresses lack */
    bool is_program, is_unrelocated, has_allocator;
    /* The read-only pages that are writable for now. */
    uintptr_t open_start, open_end;
    int usual_protection;
};

/* Returns true to stop. Afterwards, what it has made writable is protected again. */
typedef bool memprof_object_visitor(struct memprof_object *object, void *data);
/* These pass over an object without symbols, and return the latest result. The second takes the
   loader's lock, and begins with the program. */
bool memprof_visit_object(const struct dl_phdr_info *info, memprof_object_visitor *visit,
                          void *data);
bool memprof_visit_objects(memprof_object_visitor *visit, void *data);

bool memprof_object_write(struct memprof_object *object, uintptr_t *place, uintptr_t value);
/* Or null. No page of code is made writable, unless the dynamic section is in it too. */
ElfW(Sym) * memprof_object_writable_symbol(struct memprof_object *object, size_t index);
/* The same for the table DT_RELA of an object that is not relocated yet. */
ElfW(Rela) * memprof_object_writable_relocations(struct memprof_object *object);
/* Makes a symbol stand for another function. */
bool memprof_object_redefine(struct memprof_object *object, size_t index, uintptr_t function);

/* What a dynamic tag points to, or null. */
void *memprof_object_table(const struct memprof_object *object, int tag);

/* Visits the relocations of DT_REL, DT_RELA or DT_JMPREL that name a symbol. */
MEMPROF_INLINE void memprof_visit_relocations(struct memprof_object *object, int table,
                                              void (*visit)(struct memprof_object *object,
                                                            uintptr_t *place,
                                                            const ElfW(Sym) * symbol, void *data),
                                              void *data)
{
    bool is_plt = table == DT_JMPREL;
    bool has_addends = is_plt ? object->tags[DT_PLTREL] == DT_RELA : table == DT_RELA;
    size_t step = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    size_t size = object->tags[is_plt ? DT_PLTRELSZ : has_addends ? DT_RELASZ : DT_RELSZ];
    const char *entries = memprof_object_table(object, table);
    for (size_t at = is_plt ? 0 : object->relative_count * step; entries && at < size; at += step) {
        const ElfW(Rel) *entry = (const void *)(entries + at);
        size_t index = entry->r_info >> (sizeof entry->r_info == 8 ? 32 : 8);
        if (index)
            visit(object, (uintptr_t *)(object->info->dlpi_addr + entry->r_offset),
                  &object->symbols[index], data);
    }
}

/* The entry of a symbol from first_got_symbol on. */
uintptr_t *memprof_object_got_entry(const struct memprof_object *object, size_t index);
const char *memprof_symbol_text(const struct memprof_object *object, const ElfW(Sym) * symbol);

struct memprof_symbol_name {
    const char *text;
    uint32_t hash;
};
struct memprof_symbol_name memprof_symbol_name(const char *text);

/* The index of a definition, of any version, that comes after index AFTER; or 0. */
size_t memprof_next_definition(const struct memprof_object *object, struct memprof_symbol_name name,
                               size_t after);
/* The default version's index, or 0. */
size_t memprof_default_definition(const struct memprof_object *object,
                                  struct memprof_symbol_name name);
/* The default version's address, or 0. */
uintptr_t memprof_object_find(const struct memprof_object *object, const char *text);

#endif
