/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Writes a capture again: compressed, and with the names that it needs. */
#ifndef MEMPROF_LOAD_PACK_H
#define MEMPROF_LOAD_PACK_H

#include "load/load.h"

#include <stdio.h>

struct pack_options {
    struct load_options load;
    bool in_place;    /* so refuse a capture that its process may still be writing */
    bool drop_events; /* unless the totals depend on them */
    void (*inspect)(const struct profile *packed); /* or null */
};

/* Packed captures written one after another make a merged capture. */
bool pack_capture(const char *file, const struct pack_options *options, FILE *stream,
                  GError **error);

#endif
