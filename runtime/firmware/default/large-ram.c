/* SPDX-License-Identifier: 0BSD */
/* The RAM of a firmware that keeps all of a kernel's tasks and heaps there, or that has a transport
   and either NuttX or several cores. multilib.mk says how the link chooses.
 */
#define MEMPROF_ENABLE
#define MEMPROF_RAM (4096 * __SIZEOF_POINTER__)
#include <memprof/storage.h>
