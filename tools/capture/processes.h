/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The processes behind a capture file: whether they still write to it, which run they belong to,
   and the guests, which could not make a file of their own. */
#ifndef MEMPROF_CAPTURE_PROCESSES_H
#define MEMPROF_CAPTURE_PROCESSES_H

#include "capture/source.h"

/* Whether the process that made the file is still at it. */
bool capture_host_is_running(int descriptor);

/* Notes who is writing. If there are guests, FILE becomes a copy that has their runs at its end. */
bool capture_file_find_writers(struct capture_file *file, GError **error);

/* Moves each guest to PATH.PID, and adds those names to FILES. Does nothing while any may write. */
bool capture_move_guests_out(const char *path, GPtrArray *files, GError **error);

struct capture_origin {
    uint32_t process;
    uint64_t run_start; /* nanoseconds since 1970 */
    bool is_preloaded;
};
/* False unless PATH is a regular file that starts with a header. */
bool capture_read_origin(const char *path, struct capture_origin *origin);

/* PROCESS has exited. The runtime cannot see that if it was by a direct system call, as in Go. Any
   other process's capture is left alone. */
void capture_note_exit(const char *path, uint32_t process);

#endif
