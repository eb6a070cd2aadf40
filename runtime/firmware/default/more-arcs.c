/* SPDX-License-Identifier: 0BSD */
/* The RAM of a firmware that has a transport and no tasks. It keeps little else, so arcs get more,
   and fewer are sent. multilib.mk says how the link chooses. */
#define MEMPROF_ENABLE
#define MEMPROF_ARCS_ (2 * MEMPROF_ARCS_IN(MEMPROF_RAM))
#include <memprof/storage.h>
