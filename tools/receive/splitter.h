/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Parts the bytes of a console into chunks and text, as they arrive. */
#ifndef MEMPROF_RECEIVE_SPLITTER_H
#define MEMPROF_RECEIVE_SPLITTER_H

#include "capture/chunks.h"

#include <stdio.h>

struct splitter {
    GByteArray *pending;
    size_t next;   /* the first pending byte not yet dealt with */
    size_t debris; /* bytes from there on that a damaged chunk claimed */
    bool ended;    /* no more bytes will come */
    FILE *console;
    bool console_is_terminal;
    struct chunk chunk;
    struct previous_chunk previous;
};

void splitter_feed(struct splitter *splitter, const uint8_t *bytes, size_t length);

/* Writes text to the console up to the next chunk and returns that, sound or
   damaged. Returns null when it needs more bytes. */
const struct chunk *splitter_next(struct splitter *splitter);

#endif
