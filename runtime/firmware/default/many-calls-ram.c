/* SPDX-License-Identifier: 0BSD */
/* The RAM of a firmware that has a transport, many calls and no tasks. What it has beyond the usual
   doubles the table of arcs. multilib.mk says how the link chooses. */
#define MEMPROF_ENABLE
#define MEMPROF_RAM (2880 * __SIZEOF_POINTER__ + 4096)
#define MEMPROF_ARCS_ (2 * MEMPROF_ARCS_IN(MEMPROF_RAM))
#include <memprof/storage.h>
