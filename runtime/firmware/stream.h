/* SPDX-License-Identifier: 0BSD */
/* What events.c shares with a port that writes the usual events in assembly. */
#ifndef MEMPROF_STREAM_H
#define MEMPROF_STREAM_H

#include "state.h"

/* The path of a frame that the host has is its mark: its depth there, plus the epoch. */
enum { EPOCH_SPAN = 1 << 20 };

/* A frame's two addresses; or a frame key, and its kind. */
struct memprof_key {
    uintptr_t caller, function;
};

/* Assembly loads several of these at once. */
extern struct memprof_stream {
    uint8_t *out;
    uint8_t *quiet_end; /* below here, an event needs no job; null while one is at work */
    /* What this chunk has told the host. */
    uintptr_t owner, page;
    volatile uintptr_t definitions; /* of keys, so far */
    struct memprof_key *keys;
    uintptr_t mask; /* of keys and of blocks */
    uint8_t *start;
    uint32_t *count; /* the chunk's, unless that is being sent */
    uintptr_t epoch;
    /* Some live blocks. A free of one of these is no fault, so it needs no path. */
    uintptr_t *blocks;
    uintptr_t salt;      /* changes to forget them */
    uintptr_t has_clock; /* nearer than HAS_CLOCK */
    uint32_t bytes;
    uint64_t time; /* that this chunk has told the host */
    uint32_t spare_count;
} memprof_stream;

/* All are called outside any job. */

/* These write the call's event, close the call if that is an allocation, and send what is due. They
   return the call's address. The first tries to do without a job. */
void *memprof_record_event(struct memprof_allocator_call *call);
void *memprof_record_event_by_job(struct memprof_allocator_call *call);

/* These tell the host what an event needs first. They return false if that takes a job. */
bool memprof_define_key(uintptr_t caller, uintptr_t function, uintptr_t slot);
bool memprof_prepare_event(const struct memprof_allocator_call *call);

/* Under the lock. These return the byte after those that they wrote. */
uint8_t *memprof_encode_great_depth(uint8_t *out, uintptr_t depth);
/* The arena or the old block of an allocation. */
uint8_t *memprof_encode_block(uint8_t *out, const struct memprof_allocator_call *call);

#endif
