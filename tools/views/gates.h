/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Limits for CI: on one profile, or on the growth from one to another. */
#ifndef MEMPROF_VIEWS_GATES_H
#define MEMPROF_VIEWS_GATES_H

#include "model/diff.h"
#include "views/view.h"

enum limit_subject {
    ON_METRIC,
    ON_STACK, /* the deepest of any thread */
    ON_RESIDENT_PEAK,
    ON_RESIDENT_END
};

/* ON_METRIC unless NAME is that of another. */
enum limit_subject limit_subject_named(const char *name);

struct limit {
    enum limit_subject subject;
    enum metric metric;
    bool relative; /* to the old profile or, without one, to the size of each stack */
    double percent;
    uint64_t amount;
};

struct gate {
    struct view view;                           /* its profile is not used */
    const struct profile *profiles[SIDE_COUNT]; /* the old one is null for a check */
    const GArray *limits;
};

/* Fails if a limit is on something that was not measured, which must not pass unnoticed. */
bool gate_can_judge(const struct gate *gate, GError **error);

/* Shows each limit's verdict and the guilty paths. An incomplete profile never passes. */
bool gate_passes(struct gate *gate);

#endif
