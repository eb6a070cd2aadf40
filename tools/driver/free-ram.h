/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef MEMPROF_DRIVER_FREE_RAM_H
#define MEMPROF_DRIVER_FREE_RAM_H

#include <stdbool.h>

/* Whether the firmware at PATH would be faster with a longer table of calls, and is sure to have
   plenty of RAM for that. */
bool has_room_for_more_arcs(const char *path);

#endif
