/* SPDX-License-Identifier: 0BSD */
/* The recorder of a firmware that has no transport. multilib.mk says how the link chooses. */
#include "../state.h"

MEMPROF_BIND_RECORDER_(totals, __attribute__((weak)))
DEFINE_NO_TRANSPORT

__asm__(".globl memprof_kernel_or_none");
