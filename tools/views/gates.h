/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Limits for CI: on one profile, or on the growth from one to another. */
#ifndef MEMPROF_VIEWS_GATES_H
#define MEMPROF_VIEWS_GATES_H

#include "model/diff.h"
#include "views/view.h"

struct limit {
    bool on_stack; /* the deepest stack of any thread; else the metric */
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
