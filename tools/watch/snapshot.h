/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef MEMPROF_WATCH_SNAPSHOT_H
#define MEMPROF_WATCH_SNAPSHOT_H

#include "watch/target.h"

/* Adds a snapshot to the capture of a running program. NAME may be null. Returns a sentence that
   says what was done, to be freed with g_free; or null. */
char *snapshot_take(const struct target *target, const char *name, GError **error);

#endif
