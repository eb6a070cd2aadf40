/* SPDX-License-Identifier: 0BSD */
/* Sets aside the RAM of the minimal build, -lmemprof-minimal. To choose the
   sizes, define them in one C file of the firmware, then include this header. */
#if !defined MEMPROF_MINIMAL_H && (defined __MEMPROF__ || defined MEMPROF_ENABLE)
#define MEMPROF_MINIMAL_H

#define MEMPROF_MINIMAL 1
#include <memprof/layout.h>

#ifndef MEMPROF_EVENT_BYTES
#define MEMPROF_EVENT_BYTES 256
#endif
/* The deepest nesting of calls, with that of interrupts on top. */
#ifndef MEMPROF_MAX_FRAMES
#define MEMPROF_MAX_FRAMES 16
#endif
#if MEMPROF_EVENT_BYTES < 128 || MEMPROF_EVENT_BYTES > 8 << 20
#error "MEMPROF_EVENT_BYTES must be from 128 to 8 MiB"
#endif
#if MEMPROF_MAX_FRAMES < 1 || MEMPROF_MAX_FRAMES > 32000
#error "MEMPROF_MAX_FRAMES must be from 1 to 32000"
#endif

static struct {
    struct {
        struct memprof_chunk header_chunk;
        struct memprof_header header;
        struct memprof_chunk events_chunk;
        uint32_t events[(MEMPROF_EVENT_BYTES / 4 + 2) / 2 * 2];
    } capture;
    struct memprof_minimal_frame frames[MEMPROF_MAX_FRAMES + 2];
} memprof_minimal_storage;

const struct memprof_layout memprof_layout = {
    .capture = (uint8_t *)&memprof_minimal_storage.capture,
    .capture_bytes = sizeof memprof_minimal_storage.capture,
    .header = &memprof_minimal_storage.capture.header,
    .frames = &memprof_minimal_storage.frames[0].probed,
    .event_bytes = MEMPROF_EVENT_BYTES / 4 * 4,
    .max_frames = MEMPROF_MAX_FRAMES};

#endif
