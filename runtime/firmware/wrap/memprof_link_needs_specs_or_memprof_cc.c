/* SPDX-License-Identifier: 0BSD */
#include "wrap.h"

/* Its name is the message of a link that lacks the --wrap options. */
void __wrap_memprof_link_needs_specs_or_memprof_cc(void) {}
