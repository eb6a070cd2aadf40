/* SPDX-License-Identifier: 0BSD */
/* Comes first in each file of the static runtime, so that a report can tell the runtime's static
   functions from the program's. */
#ifndef MEMPROF_LINK_FILE_SYMBOL_H
#define MEMPROF_LINK_FILE_SYMBOL_H

#ifndef __ASSEMBLER__
__asm__(".file \"(memprof)\"");
#endif

#endif
