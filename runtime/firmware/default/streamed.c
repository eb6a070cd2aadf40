/* SPDX-License-Identifier: 0BSD */
/* The recorder of a firmware that has a transport. multilib.mk says how the link chooses. */
#include <memprof/layout.h>

MEMPROF_BIND_RECORDER_(events, __attribute__((weak)))
