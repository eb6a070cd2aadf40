/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Writes the wrappers that one link needs beyond those of the runtime. */
#ifndef MEMPROF_DRIVER_WRAPPERS_H
#define MEMPROF_DRIVER_WRAPPERS_H

#include "driver/link.h"

struct wrappers {
    const struct link *link;
    GHashTable *own_wraps; /* the symbols that the user's command wraps */
    GString *source;       /* C, for an object that comes last in the link */
    GPtrArray *options;    /* for the linker */
    GPtrArray *renames;    /* for objcopy, to be applied to the runtime's archives */
};

void wrappers_init(struct wrappers *wrappers, const struct link *link);
void wrappers_clear(struct wrappers *wrappers);
typedef struct wrappers Wrappers;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wrappers, wrappers_clear)

/* Puts the static runtime's wrappers under the user's own. */
void wrap_under_own_wraps(struct wrappers *wrappers);
/* Wraps the allocators that the linked FILE defines. False if none needs it. */
bool wrap_linked_allocators(struct wrappers *wrappers, const char *file);

#endif
