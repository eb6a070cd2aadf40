/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The bounds of a program's stacks, and what a run measured of them. */
#ifndef MEMPROF_BOUND_REPORT_H
#define MEMPROF_BOUND_REPORT_H

#include "bound/program.h"
#include "json-writer.h"
#include "model/profile.h"
#include "symbols/search.h"

enum entry_kind {
    ENTRY_MAIN,
    ENTRY_START, /* the code that runs first, and calls main */
    ENTRY_TASK,
    ENTRY_HANDLER,
    ENTRY_FUNCTION
};
extern const char *const entry_kind_names[];

struct reason {
    char *text;
    char *rule; /* the line that would settle it, or null */
};

/* A function at which a stack, or an interrupt's part of one, begins. */
struct entry {
    struct routine *routine;
    char *name;
    enum entry_kind kind;
    int64_t bound;
    GArray *frames;  /* of bound_frames, outermost first; empty without a bound */
    GArray *reasons; /* why there is none */

    const struct thread *thread;       /* the deepest of a run that began here, or null */
    const struct bound_frame *untaken; /* the first frame whose call the run never made, or null */
};

struct unforeseen_call {
    struct routine *caller, *callee;
};

struct stack_report {
    struct program *program;
    GArray *entries;
    unsigned handler_count;   /* how many may be active at once */
    int64_t nested_bytes;     /* what they then add */
    struct routine *unmasker; /* lets a handler interrupt itself, so they have no bound; or null */
    GArray *unforeseen;       /* null without a capture */
};

/* ---- entries.c ---- */

/* Takes IMAGE over; a null one is an error that has been set. NAMES chooses the entries, and null
   finds them. PROFILE may be null. It and RULES must outlive the report. */
struct stack_report *stack_report_new(struct image *image, const struct rules *rules, GSList *names,
                                      const struct profile *profile, GError **error);
void stack_report_free(struct stack_report *report);
typedef struct stack_report StackReport; /* for g_autoptr */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackReport, stack_report_free)

#define ENTRY(report, index) (&g_array_index((report)->entries, struct entry, index))
#define FRAME(entry, index) (&g_array_index((entry)->frames, struct bound_frame, index))

/* ---- reasons.c ---- */

/* Free it with g_free. */
char *routine_name(const struct routine *routine);
void find_reasons(struct program *program, struct routine *routine, GArray *reasons);

/* ---- measured.c ---- */

/* Adds to the graph the calls that the run made and that it lacks, and returns them. */
GArray *add_unforeseen_calls(struct program *program, const struct profile *profile);
/* By the outermost frames of its peak. Null if none is an entry. */
struct entry *entry_of_thread(const struct stack_report *report, const struct profile *profile,
                              const struct thread *thread);
/* For the program that ran. Null if that is not at hand, or is large. */
struct stack_report *stack_report_of_run(const struct profile *profile,
                                         const struct binary_search *search,
                                         const struct rules *rules);
bool is_run_of_other_program(struct program *program, const struct profile *profile);
void match_threads(struct stack_report *report, const struct profile *profile);

/* ---- print.c ---- */

/* BASELINE, the report on an older build, may be null. */
void stack_report_print(struct stack_report *report, const struct stack_report *baseline,
                        bool json);
/* The members of its object in "memprof stack --json". */
void json_entry_bound(struct json *json, struct program *program, const struct entry *entry);
/* The entry of that name, or null. */
const struct entry *matching_entry(const struct stack_report *report, const struct entry *like);

#endif
