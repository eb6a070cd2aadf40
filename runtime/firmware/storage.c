/* SPDX-License-Identifier: 0BSD */
/* The RAM of a firmware that does not choose its size. */
#define MEMPROF_ENABLE
#include <memprof/storage.h>

/* For memprof cc, which may then choose default/more-arcs.c. */
__asm__(".globl memprof_with_usual_ram\n.set memprof_with_usual_ram, 1");
