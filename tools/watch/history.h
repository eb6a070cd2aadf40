/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What each path has held, over many readings of one capture. Paths are numbered afresh in each
   reading, so they go by their frames here. */
#ifndef MEMPROF_WATCH_HISTORY_H
#define MEMPROF_WATCH_HISTORY_H

#include "model/profile.h"
#include "model/trend.h"

struct history *history_new(void);
void history_free(struct history *history);
typedef struct history History; /* for g_autoptr */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* Adds a reading. Returns the trend of each of its paths, to be freed with g_free. */
struct trend *history_add(struct history *history, const struct profile *profile, uint64_t time);

#endif
