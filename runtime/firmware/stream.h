/* SPDX-License-Identifier: 0BSD */
/* The buffer of events, and what the host knows of paths. */
#ifndef MEMPROF_STREAM_H
#define MEMPROF_STREAM_H

#include "frames.h"

#include "core/events.h"

extern struct memprof_stream {
    uint8_t *out;
    /* Below here, an event needs no job. Null while one is at work. */
    uint8_t *quiet_end;
    uint8_t *start;
    uint32_t *count; /* the chunk's, unless that is being sent */
    uint32_t bytes;
    uint32_t spare_count;
    struct memprof_encoder encoder;
} memprof_stream;

MEMPROF_INLINE void memprof_commit_event(uint8_t *end)
{
    memprof_stream.out = end;
    *memprof_stream.count = (uint32_t)(end - memprof_stream.start);
}

/* Returns where to write an event; or null, and counts the loss. */
uint8_t *memprof_reserve_event(void);

#if MEMPROF_MINIMAL
/* Returns the path of CALL, once the host has been told what that index means. */
unsigned memprof_event_path(const struct memprof_allocator_call *call, bool has_failed);
#else
/* Whether the buffer must be sent before a job goes on. */
bool memprof_stream_is_full(void);

/* event-paths.c */
/* A frame that the host has holds its depth there in its path, plus the epoch. */
enum { EPOCH_SPAN = 1 << 20 };

/* A frame's two addresses; or a frame key, and its kind. */
struct memprof_key {
    uintptr_t caller, function;
};

extern struct memprof_known_keys {
    struct memprof_key *slots;
    uintptr_t mask;
    uintptr_t epoch;
    volatile uint32_t changes; /* of slots */
} memprof_known_keys;

MEMPROF_INLINE uintptr_t memprof_slot_of(uintptr_t caller, uintptr_t function)
{
    return (caller + function) * 0x9e3779b1 >> 24 & memprof_known_keys.mask;
}

void memprof_start_paths(void);
/* Makes the path of CALL the host's MEMPROF_STACK_PATH. False if the buffer must be sent first. */
bool memprof_put_path(const struct memprof_allocator_call *call);
void memprof_note_failure(const struct memprof_allocator_call *call);

/* quick-events.c; outside any job. */
enum memprof_outcome { IS_WRITTEN, NEEDS_ANOTHER_TRY, NEEDS_JOB };
enum memprof_outcome memprof_put_quickly(struct memprof_allocator_call *call, uintptr_t address);
#endif

#endif
