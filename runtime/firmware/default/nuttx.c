/* SPDX-License-Identifier: 0BSD */
/* NuttX's rules call this. Its calls are many and deep, so with a transport this also leads the
   link to large-ram.c, as multilib.mk says. */
#include <memprof/layout.h>

void *nxsched_self(void);

const struct memprof_layout *const memprof_with_nuttx = &memprof_layout;

void *memprof_nuttx_task(void)
{
    return nxsched_self();
}
