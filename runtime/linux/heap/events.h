/* SPDX-License-Identifier: 0BSD */
/* Writes every operation, for MEMPROF_RECORD=events. Hold the heap lock. */
#ifndef MEMPROF_HEAP_EVENTS_H
#define MEMPROF_HEAP_EVENTS_H

#include "thread/context.h"

extern bool memprof_records_events MEMPROF_HIDDEN;

/* What an event does not take is ignored. */
struct memprof_event_record {
    enum memprof_event event;
    uint32_t heap;
    uint32_t index; /* a path's or a marker's */
    const void *block;
    size_t size;
};

void memprof_events_write(const struct memprof_context *context,
                          struct memprof_event_record record);
/* The chunk in hand was the parent's. */
void memprof_events_after_fork(void);

#endif
