/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lets gcov's data travel in a bare-metal capture. */
#include "firmware.h"

#include <memprof/compact.h>

/* Draws the runtime's writer of .gcda data into the link, and libgcov's half of it, which
   the linker meets first. It has no memory for value profiles. */
void ask_for_coverage(void *, void *)
{
    if (user_options.bare_metal && has_profile_info_section() && profile_arc_flag &&
        !flag_profile_values && !in_lto_p)
        ask_link_for(MEMPROF_ABI_NAME(send_coverage) ", __gcov_info_to_gcda");
}
