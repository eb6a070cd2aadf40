/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the sound chunks in a capture, and counts what lies between them. */
#ifndef MEMPROF_CAPTURE_CHUNKS_H
#define MEMPROF_CAPTURE_CHUNKS_H

#include "capture/bytes.h"
#include "capture/source.h"

#include <memprof/capture.h>
#include <stddef.h>

/* The tables that make a capture readable without its binaries. */
enum host_chunk_kind {
    HOST_DAMAGE = MEMPROF_FIRST_HOST_KIND, /* of the capture that was packed */
    HOST_SITES,                            /* the owner is a module */
    HOST_SYMBOLS,                          /* likewise */
    HOST_PLAIN_PEAKS                       /* of a firmware's stacks */
};

/* Added to a kind: the payload is a whole table, which compresses far better with the first
   byte of every record, then every second byte and so on, each less the one in the record
   before. The chunk's offset is the size of a record. */
enum { HOST_IN_COLUMNS = 0x8000 };

struct chunk {
    uint32_t kind, sequence, owner, offset;
    uint32_t run; /* a file may hold several; each starts again at sequence 0 */
    bool damaged; /* there is no payload */
    bool suspect; /* the payload is cut short, or is a header that fails its checksum */
    bool mends;   /* it is the whole of the one before, which was damaged */
    uint64_t stray_bytes_before;
    struct cursor payload; /* valid until the next chunk is read */
};

struct previous_chunk {
    bool exists, damaged;
    uint32_t sequence;
};

struct chunk_reader {
    struct source source;
    struct chunk chunk;
    struct previous_chunk previous;
    uint64_t chunks_seen;
    uint64_t stray_bytes;  /* since the last chunk */
    uint64_t wasted_bytes; /* checksummed in vain */
    bool sealed;
    bool trusting;      /* an earlier pass found every payload sound */
    bool gives_guests;  /* rather than pass over their chunks */
    bool lost_last_run; /* it had no header */
    bool unread;        /* set to get the same chunk again */
};

/* Returns null at the end, or with an error. */
const struct chunk *chunk_next(struct chunk_reader *reader, GError **error);

/* The events in an EVENTS chunk. */
struct cursor chunk_events(const struct chunk *chunk);

uint32_t chunk_checksum(const uint8_t *bytes, size_t length);

/* What a frame holds besides the fields of a chunk. */
struct chunk_frame {
    uint8_t version, flags;
    uint32_t length, payload_checksum;
};

/* Returns whether the frame's own checksum holds. */
bool chunk_decode_frame(const uint8_t *bytes, struct chunk_frame *frame, struct chunk *chunk);

/* A frame's own checksum ends here. One that was cut later seems sound, and has the next one's
   first bytes. */
enum { SURE_FRAME_SIZE = offsetof(struct memprof_chunk, payload_checksum) };

/* Sets whether CHUNK mends PREVIOUS, which it then becomes. Returns false if it only repeats a
   whole one. */
bool chunk_is_news(struct chunk *chunk, const struct chunk_frame *frame,
                   struct previous_chunk *previous);

/* Appends a chunk's frame to BYTES, for the payload that is to follow. */
void chunk_put_frame(GByteArray *bytes, const struct chunk *chunk);

#endif
