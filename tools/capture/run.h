/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One run of a program, as its capture's tables. Events stay in the file. */
#ifndef MEMPROF_CAPTURE_RUN_H
#define MEMPROF_CAPTURE_RUN_H

#include "capture/chunks.h"

struct table {
    uint64_t key; /* the kind, then the owner */
    uint32_t kind, owner;
    GByteArray *bytes; /* without its trailing zeros */
};

struct damage {
    uint64_t missing_chunks, damaged_chunks;
    uint64_t stray_bytes; /* in no chunk */
    uint64_t cut;         /* 1 if the file ends too soon */
};

struct run {
    uint32_t index; /* in its file */
    bool big_endian;
    bool has_mended_chunks;       /* the file has a cut copy before each */
    struct memprof_header header; /* in the host's byte order */
    GHashTable *tables;
    size_t table_bytes;
    uint64_t event_bytes; /* when it was read: a running program goes on adding more */
    uint32_t event_chunks;
    uint32_t trace_chunks; /* of a streamed trace, which stays in the file too */
    struct damage damage;
};

/* Reads the next run. After the last, returns null without an error. */
struct run *run_read(struct chunk_reader *reader, GError **error);
void run_free(struct run *run);

bool run_is_damaged(const struct run *run);

/* Empty if there is no such table. */
struct cursor run_table(const struct run *run, uint32_t kind, uint32_t owner);

/* Its bytes, for a table without an owner that the reader works out. */
GByteArray *run_add_table(struct run *run, uint32_t kind);

/* Of the tables of one kind, in order. */
GArray *run_owners(const struct run *run, uint32_t kind);

/* Free it with g_free. */
char *run_name(const struct run *run, uint32_t name);

/* Passes over a run's events, a chunk at a time. */
struct event_chunks {
    struct chunk_reader *reader; /* at or before the run */
    const struct run *run;
    uint64_t bytes_done;
};
bool event_chunks_next(struct event_chunks *chunks, struct cursor *events, GError **error);

/* Likewise for a streamed trace. */
struct trace_chunks {
    struct chunk_reader *reader;
    const struct run *run;
    uint32_t done;
};
bool trace_chunks_next(struct trace_chunks *chunks, struct cursor *block, GError **error);

#endif
