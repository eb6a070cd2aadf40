/* SPDX-License-Identifier: 0BSD */
/* The plugin asks for this with cores=2 or more. multilib.mk says how the link then chooses. */
#include <memprof/layout.h>

const struct memprof_layout *const memprof_with_several_cores = &memprof_layout;
