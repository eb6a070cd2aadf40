/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finding and opening the ELF files of a module. */
#ifndef MEMPROF_SYMBOLS_ELF_FILE_H
#define MEMPROF_SYMBOLS_ELF_FILE_H

#include "capture/bytes.h"
#include "symbols/search.h"

#include <gelf.h>

struct module_identity {
    const char *path;     /* as recorded; may be empty */
    const char *build_id; /* in hexadecimal; may be empty */
    bool is_program;
    uint64_t layout_address; /* of memprof_layout, in firmware without a build id; or 0 */
    uint64_t size;           /* of the addresses that a Linux module takes; or 0 */
    bool is_essential;       /* it has probes, or is the program: it is worth a wider search */
};

/* Returns null with an error if the user gave a file for it that is of another build, and null
   without one if there is none. Close it with elf_end. */
Elf *elf_file_find(const struct module_identity *module, const struct binary_search *search,
                   GError **error);

/* Whatever build is at the module's path now, or null. */
Elf *elf_file_find_successor(const struct module_identity *module,
                             const struct binary_search *search);

/* Another file of the same build that has what was stripped from ELF, or null. */
Elf *elf_file_find_debug(Elf *elf, const struct module_identity *module,
                         const struct binary_search *search);

/* Checks that each file given by the user is an ELF file. */
bool elf_file_check_given(const struct binary_search *search, GError **error);

/* A section that has contents, or null. ELF may be null. */
Elf_Scn *elf_file_section(Elf *elf, const char *name);

/* Free it with g_free. */
char *build_id_text(const uint8_t *bytes, size_t size);

/* Null unless PATH is a regular ELF file. */
Elf *elf_file_open(const char *path);

#endif
