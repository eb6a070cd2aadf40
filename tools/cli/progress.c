/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "cli/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

void show_progress(uint64_t done, uint64_t total)
{
    enum { WIDTH = 30, PATIENCE = G_USEC_PER_SEC / 2, INTERVAL = G_USEC_PER_SEC / 10 };
    static gint64 next_drawing;
    static bool drawn;
    gint64 now = g_get_monotonic_time();
    if (done >= total) {
        if (drawn)
            fprintf(stderr, "\r%*s\r", WIDTH + 20, "");
        drawn = false;
        next_drawing = 0;
    } else if (next_drawing == 0) {
        next_drawing = now + PATIENCE;
    } else if (now >= next_drawing && isatty(STDERR_FILENO)) {
        g_autofree char *bar = g_strnfill(done * WIDTH / total, '#');
        fprintf(stderr, "\rReading [%-*s] %2u%%", WIDTH, bar, (unsigned)(done * 100 / total));
        drawn = true;
        next_drawing = now + INTERVAL;
    }
}
