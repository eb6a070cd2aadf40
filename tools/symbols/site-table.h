/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A module's site table (sites.h), parsed. Scopes and callees are named by their source
   functions' symbols. */
#ifndef MEMPROF_SYMBOLS_SITE_TABLE_H
#define MEMPROF_SYMBOLS_SITE_TABLE_H

#include "symbols/quota.h"

#include <memprof/sites.h>

struct scope {
    const char *name, *file;
    uint32_t line, parent;
    uint32_t depth; /* 0 for the function itself */
};

struct site {
    const char *file, *callee, *type;
    uint32_t counter, flags, scope, line;
    bool used; /* it was an answer, so it is packed */
};

struct probed_function {
    uint64_t key;
    const char *symbol;
    uint32_t flags;
    uint32_t unit, module;
    uint32_t scope_count, site_count; /* there is always scope 0 */
    struct scope *scopes;
    struct site *sites; /* by counter */
    bool is_derived;    /* GCC made it for the source function that scope 0 names */
    uint32_t number;    /* from 1 among those that ran, else 0; its key when packed */
};

struct site_table {
    GPtrArray *functions; /* in the order of their units */
    GHashTable *by_key;
    GHashTable *excluded; /* by source symbol; with a number if it was an answer */
    GStringChunk *source_symbols;
};

void site_table_init(struct site_table *table);
void site_table_clear(struct site_table *table);

/* Returns false if the bytes are malformed or pass the quota. The table points into them. */
bool site_table_parse(struct site_table *table, struct cursor bytes, uint32_t module,
                      struct quota *quota);

/* Unless it KEEPS_KEYS, each function's number stands for its key. */
void site_table_pack(const struct site_table *table, bool keeps_keys, GByteArray *bytes);

bool site_table_excludes(struct site_table *table, const char *source_symbol);

/* Or null. */
const struct site *probed_function_site(const struct probed_function *function, uint32_t counter);

#endif
