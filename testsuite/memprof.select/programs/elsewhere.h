/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <memprof.h>

void by_name(void (*callback)(void));
MEMPROF_EXCLUDE void marked(void);
MEMPROF_INCLUDE void by_attribute_included(void);
