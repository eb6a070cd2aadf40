/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The exporters, and what they share. */
#ifndef MEMPROF_EXPORT_EXPORT_H
#define MEMPROF_EXPORT_EXPORT_H

#include "model/events.h"
#include "model/numbering.h"

#include <stdio.h>

struct export_job {
    const struct profile *profile;     /* from framed_profile_new */
    uint32_t heap;                     /* for formats that hold only one */
    enum metric metric;                /* folded */
    const char *module;                /* gmon: a glob, or null for the program */
    uint64_t from, until;              /* trace */
    uint64_t size_limit;               /* trace */
    const struct profile *base;        /* html: another run to compare with, or null */
    const struct stack_report *bounds; /* html: or null */
    bool all_frames;                   /* html: runs of frames in libraries are spelt out */
};

typedef bool exporter(FILE *stream, const struct export_job *job, GError **error);
exporter export_callgrind, export_folded, export_gmon, export_html, export_massif, export_mtuner,
    export_pprof, export_trace;

/* A path's share of what is exported. Time belongs to no heap. */
static inline uint64_t export_value(const struct export_job *job, const struct path *path,
                                    enum metric metric)
{
    return path->heap == job->heap || metric_descriptions[metric].source == FROM_CLOCK
               ? path->metrics[metric]
               : 0;
}

/* Tells the user, on stderr, of something that the file leaves out. */
G_GNUC_PRINTF(1, 2) void export_note(const char *format, ...);

/* Writes TEXT so that it stays on its line and cannot command a terminal. */
void write_line_safe(FILE *stream, const char *text);

/* Writes PREFIX and a sentence on a line, for each reason why the capture is incomplete. */
void write_problems(FILE *stream, const struct profile *profile, const char *prefix);

#endif
