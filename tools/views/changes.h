/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The views of memprof diff. */
#ifndef MEMPROF_VIEWS_CHANGES_H
#define MEMPROF_VIEWS_CHANGES_H

#include "model/diff.h"
#include "views/view.h"

struct diff_view {
    const char *name;
    /* The view's profile is not used, and its metric is METRIC_COUNT if none was chosen. */
    void (*show)(struct view *view, const struct matching *matching, const char *heap,
                 const struct diff_view *entry);
    enum metric metric; /* by default; METRIC_COUNT if it shows no one metric */
    bool is_per_heap;
    enum grouping grouping;
};

/* Ends with a null name. The first is the default. */
extern const struct diff_view diff_views[];

/* Fails if a run lacks what the view compares. */
bool diff_view_show(const struct diff_view *entry, struct view settings,
                    const struct matching *matching, GError **error);

/* The paths or sites that grew in the view's metric. */
void show_growth(struct view *view, const struct matching *matching, const char *heap);

#endif
