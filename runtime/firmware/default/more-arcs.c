/* SPDX-License-Identifier: 0BSD */
/* The usual RAM, and a table of arcs twice as long. memprof cc links again with this if it finds
   that a large firmware has plenty of RAM left. */
#define MEMPROF_ENABLE
#define MEMPROF_RAM (2880 * __SIZEOF_POINTER__ + 4096)
#define MEMPROF_ARCS_ (2 * MEMPROF_ARCS_IN(MEMPROF_RAM))
#include <memprof/storage.h>

/* What -lmemprof-arcs asks for, to bring this file in. */
const char memprof_arcs = 0;
