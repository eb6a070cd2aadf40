/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What one module's binary says, from its ELF files or from a packed capture. It
   remembers its answers, so that packing can store just those. */
#ifndef MEMPROF_SYMBOLS_BINARY_H
#define MEMPROF_SYMBOLS_BINARY_H

#include "symbols/elf-file.h"
#include "symbols/lines.h"
#include "symbols/site-table.h"

struct binary {
    struct site_table sites;
    struct symbol_table symbols;
    bool found;      /* if not, it is empty, or has only the site table of another build */
    bool keeps_keys; /* names are missing, so a packed capture leaves room for the right file */
    Elf *elf, *debug_elf;
    struct lines *lines;
    bool lines_opened;
    GHashTable *answers; /* address to frames */
};

/* An empty one, for one of the three functions below to fill. */
struct binary *binary_new(void);
void binary_free(struct binary *binary);

/* A missing file is no error. With ERROR, a given file of another build is. */
bool binary_read_elf(struct binary *binary, uint32_t index, const struct module_identity *module,
                     const struct binary_search *search, GError **error);
/* Takes the site table of the build that has replaced the module. A key is a hash of all that
   the table says of a function, so the entries for unchanged functions still hold. */
void binary_read_successor(struct binary *binary, uint32_t index,
                           const struct module_identity *module,
                           const struct binary_search *search);
/* Returns false if the tables are damaged or pass the quota. The binary points into them. */
bool binary_unpack(struct binary *binary, uint32_t index, struct cursor sites,
                   struct cursor symbols, struct quota *quota);

void binary_pack(const struct binary *binary, GByteArray *sites, GByteArray *symbols);

/* The source_frames that lines_find gives. DWARF is opened on the first call. */
const GArray *binary_frames(struct binary *binary, const struct symbol *symbol, uint64_t address);

#endif
