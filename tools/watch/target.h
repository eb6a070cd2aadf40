/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What is being watched: a capture and, if it can be found, the process that writes it. */
#ifndef MEMPROF_WATCH_TARGET_H
#define MEMPROF_WATCH_TARGET_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct target {
    char *capture;
    uint32_t process; /* as this machine numbers it, or 0 */
    bool is_guest;    /* it writes into its parent's capture */
};

/* TEXT names a file or a process. A process without a capture stands for its first descendant that
   has one, with probes if there is such, so the number of 'memprof run' will do. */
bool target_find(struct target *target, const char *text, GError **error);
void target_clear(struct target *target);
typedef struct target Target; /* for g_auto */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

/* A file of /proc/PID, or null. Free it with g_free. */
char *process_file(uint32_t process, const char *name);

struct process_mapping {
    uint64_t start, end, offset, inode;
    char rights[5];
    char *name;
};
/* In order of address; null if they cannot be read. */
GArray *process_mappings(uint32_t process);

#endif
