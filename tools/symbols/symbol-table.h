/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A module's function symbols, by address and by name, and a firmware's variables by address. */
#ifndef MEMPROF_SYMBOLS_SYMBOL_TABLE_H
#define MEMPROF_SYMBOLS_SYMBOL_TABLE_H

#include "symbols/quota.h"

#include <gelf.h>

/* Stands for all the code that shares its addresses with other code. */
#define OVERLAY_SYMBOL "(overlay)"

struct symbol {
    const char *name;
    const char *file; /* the base name of a static function's source, or empty */
    uint64_t start, size;
    unsigned obscurity; /* among aliases, the lowest is the name that people know */
    bool used;          /* it was an answer, so it is packed */
    bool has_namesake;
    struct symbol *namesake; /* the next */
};

struct symbol_table {
    GArray *symbols; /* by address */
    GHashTable *by_name;
};

void symbol_table_init(struct symbol_table *table);
void symbol_table_clear(struct symbol_table *table);

/* Add symbols in either way, then index them. The table points into ELF or BYTES. */
void symbol_table_read_elf(struct symbol_table *table, Elf *elf, Elf_Scn *section);
/* Adds the functions that the index of unwind tables lists, with empty names. */
void symbol_table_read_frame_index(struct symbol_table *table, Elf *elf, Elf_Scn *section);
void symbol_table_unpack(struct symbol_table *table, struct cursor *bytes, struct quota *quota);
void symbol_table_index(struct symbol_table *table);

void symbol_table_pack(const struct symbol_table *table, GByteArray *bytes);

/* Or null. FILE tells static functions of one name apart. */
const struct symbol *symbol_table_at(struct symbol_table *table, uint64_t address);
const struct symbol *symbol_table_variable_at(struct symbol_table *table, uint64_t address);
const struct symbol *symbol_table_named(struct symbol_table *table, const char *name,
                                        const char *file);

/* The symbol at the same address whose name is a key of NAMES; or else SYMBOL itself. */
const struct symbol *symbol_table_alias(struct symbol_table *table, const struct symbol *symbol,
                                        GHashTable *names);

const char *base_name(const char *path);

#endif
