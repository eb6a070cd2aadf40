/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A profile's events, streamed from its file in the order of the run. */
#ifndef MEMPROF_MODEL_EVENTS_H
#define MEMPROF_MODEL_EVENTS_H

#include "model/profile.h"

struct block {
    uint64_t address, size;
    uint64_t birth;        /* the time of its allocation */
    uint32_t path, thread; /* that allocated it; the path gives the heap */
};

enum event_kind {
    EVENT_ALLOCATE,
    EVENT_FREE, /* always of a block whose allocation was seen */
    EVENT_MARKER,
    EVENT_FAULT /* the block has the address and size asked for; its path gives the kind */
};

struct event {
    enum event_kind kind;
    /* A realloc is a free and then at once an allocation, both with this set. */
    bool reallocation;
    uint32_t thread;
    uint32_t marker; /* for EVENT_MARKER */
    uint64_t time;   /* never goes back */
    struct block block;
};

static inline bool changes_heap(const struct event *event)
{
    return event->kind == EVENT_ALLOCATE || event->kind == EVENT_FREE;
}

/* What to add to the live bytes, modulo 2^64. */
static inline uint64_t heap_change(const struct event *event)
{
    return event->kind == EVENT_ALLOCATE ? event->block.size : -event->block.size;
}

/* Returns false to stop early, which is no error. */
typedef bool event_visitor(const struct event *event, void *data);

/* Visits the events that pass the profile's filter. May be called many times, and
   never changes the profile. Without events, the error says how to record them. */
bool profile_replay(const struct profile *profile, event_visitor *visit, void *data,
                    GError **error);

#endif
