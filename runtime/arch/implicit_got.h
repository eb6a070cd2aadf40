/* SPDX-License-Identifier: 0BSD */
/* On MIPS the loader fills the GOT with no relocations: its last entries stand for the last of the
   dynamic symbols, in their order. Three dynamic tags describe that. */
#ifndef MEMPROF_ARCH_IMPLICIT_GOT_H
#define MEMPROF_ARCH_IMPLICIT_GOT_H

#include <elf.h>

#ifdef __mips__
enum { MEMPROF_HAS_IMPLICIT_GOT = 1 };
#else
enum { MEMPROF_HAS_IMPLICIT_GOT = 0 };
#endif

enum {
    MEMPROF_DT_FIRST_GOT_ENTRY = DT_MIPS_LOCAL_GOTNO,
    MEMPROF_DT_FIRST_GOT_SYMBOL = DT_MIPS_GOTSYM,
    MEMPROF_DT_SYMBOL_COUNT = DT_MIPS_SYMTABNO
};

#endif
