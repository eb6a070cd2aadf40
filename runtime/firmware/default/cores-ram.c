/* SPDX-License-Identifier: 0BSD */
/* The RAM of a firmware that has a transport and several cores. Each has interrupts of its own, and
   goes on recording while another sends. multilib.mk says how the link chooses. */
#define MEMPROF_ENABLE
#define MEMPROF_RAM (4096 * __SIZEOF_POINTER__)
#include <memprof/storage.h>
