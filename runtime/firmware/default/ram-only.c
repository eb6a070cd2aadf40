/* SPDX-License-Identifier: 0BSD */
/* The recorder of a firmware that has no transport. multilib.mk says how the link chooses. */
#include "../state.h"

MEMPROF_BIND_RECORDER_(totals, __attribute__((weak)))
DEFINE_NO_TRANSPORT

/* no-sender.c asks for this. */
const char memprof_ram_only = 0;

__asm__(".globl memprof_kernel_or_none");
