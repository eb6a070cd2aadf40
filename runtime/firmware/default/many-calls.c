/* SPDX-License-Identifier: 0BSD */
/* The plugin asks for this in a file that alone has more call sites than the usual table of arcs
   has places. multilib.mk says how the link then chooses. */
#include <memprof/layout.h>

const struct memprof_layout *const memprof_with_many_calls = &memprof_layout;
