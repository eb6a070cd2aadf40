/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Builds this unit's part of the site table of <memprof/sites.h>, one function at a time.
   Strings are copied, and may be null. */
#ifndef MEMPROF_PLUGIN_SITE_TABLE_H
#define MEMPROF_PLUGIN_SITE_TABLE_H

#include <memprof/sites.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct source_place {
    const char *file;
    unsigned line;
};

/* UNIT tells a static function from its namesakes. */
void site_table_begin(const char *symbol, unsigned flags, const char *unit);
/* Both return the new entry's index in its function. */
unsigned site_table_add_scope(unsigned parent, const char *name, struct source_place place);
unsigned site_table_add_site(unsigned counter, unsigned flags, unsigned scope,
                             struct source_place place, const char *callee, const char *type);
/* A hash of all that was said of the function so far. */
uint64_t site_table_key(void);
/* For what is learnt after the key is in the code. */
void site_table_flag_function(unsigned flags);
void site_table_flag_site(unsigned site, unsigned flags);

void site_table_write(FILE *assembly);

#ifdef __cplusplus
}
#endif

#endif
