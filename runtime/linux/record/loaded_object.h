/* SPDX-License-Identifier: 0BSD */
/* Reads and changes the dynamic tables of a program or library in memory. */
#ifndef MEMPROF_RECORD_LOADED_OBJECT_H
#define MEMPROF_RECORD_LOADED_OBJECT_H

#include "sys/system.h"

#include <link.h>

struct memprof_object {
    const struct dl_phdr_info *info;
    uintptr_t tags[DT_NUM];
    const uint32_t *gnu_hash;
    const ElfW(Half) * versions;
    size_t relative_count;
    size_t symbol_count;                      /* 0 if only the GNU hash table tells it */
    size_t first_got_entry, first_got_symbol; /* see MEMPROF_HAS_IMPLICIT_GOT */
    ElfW(Sym) * symbols;
    ElfW(Dyn) * symbols_entry; /* DT_SYMTAB */
    uintptr_t table_bias;      /* what the dynamic section's addresses lack */
    bool is_program, is_unrelocated, has_allocator;
    /* The read-only pages that are writable for now. */
    uintptr_t open_start, open_end;
    int usual_protection;
};

/* False if it has no symbols. */
bool memprof_object_open(struct memprof_object *object, const struct dl_phdr_info *info);
/* Protects again what memprof_object_write has made writable. */
void memprof_object_close(struct memprof_object *object);
bool memprof_object_write(struct memprof_object *object, uintptr_t *place, uintptr_t value);
/* Or null. No page of code is made writable, unless the dynamic section is in it too. */
ElfW(Sym) * memprof_object_writable_symbol(struct memprof_object *object, size_t index);
/* Makes a symbol stand for another function. */
bool memprof_object_redefine(struct memprof_object *object, size_t index, uintptr_t function);

/* What a dynamic tag points to, or null. */
void *memprof_object_table(const struct memprof_object *object, int tag);
/* One of this type that holds ADDRESS, or any if that is 0; or null. */
const ElfW(Phdr) *
    memprof_object_segment(const struct memprof_object *object, ElfW(Word) type, uintptr_t address);

MEMPROF_INLINE ElfW(Sym) * memprof_object_symbol(const struct memprof_object *object, size_t index)
{
    return object->symbols + index;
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
