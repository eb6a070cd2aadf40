/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The description of a capture, for memprof info. */
#include "config.h"

#include "views/view.h"

static G_GNUC_PRINTF(3, 4) void show_field(struct view *view, const char *label, const char *format,
                                           ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!*text)
        return;
    put(view->terminal, STYLE_DIM, "%-11s", label);
    put_name(view->terminal, STYLE_PLAIN, text, 0);
    end_line(view->terminal);
}

void view_info(struct view *view)
{
    const struct profile *profile = view->profile;
    show_field(view, "Command", "%s", profile->command);
    if (profile->process)
        show_field(view, "Process", "%u, child of %u", profile->process, profile->parent_process);
    show_field(view, "Target", "%s%s%u-bit, %s-endian", profile->target,
               *profile->target ? ", " : "", 8 * profile->word_size,
               profile->big_endian ? "big" : "little");
    show_field(view, "Toolchain", "%s", profile->toolchain);
    g_autoptr(GDateTime) date =
        g_date_time_new_from_unix_utc((gint64)MIN(profile->start_date, UINT32_MAX));
    g_autofree char *date_text = g_date_time_format_iso8601(date);
    show_field(view, "Started", "%s", profile->start_date ? date_text : "");
    show_field(view, "Duration", "%s",
               profile->has_clock ? DURATION(profile->duration) : "no clock");
    show_field(view, "State", "%s, %s", profile->state,
               profile->complete ? "complete" : "incomplete");
    show_field(view, "Recorded", "totals%s%s%s%s", profile->has_events ? ", events" : "",
               profile->has_calls ? ", calls" : "", profile->has_time ? ", time" : "",
               profile->leaks_checked ? ", leak check" : "");
    show_field(view, "Runs", "%s", NUMBER(profile->run_count));
    show_field(view, "Threads", "%s", NUMBER(profile->thread_count));
    show_field(view, "Paths", "%s, with %s distinct frames", NUMBER(profile->path_count - 1),
               NUMBER(profile->node_count - 1));
    show_field(view, "Markers", "%s", NUMBER(profile->marker_count));
    for (uint32_t i = 0; i < profile->heap_count; i++)
        show_field(view, i ? "" : "Heaps", "%s: %s allocation%s, peak %s", profile->heaps[i].name,
                   NUMBER(profile->heaps[i].metrics[METRIC_ALLOCATIONS]),
                   plural(profile->heaps[i].metrics[METRIC_ALLOCATIONS]),
                   BYTES(profile->heaps[i].metrics[METRIC_PEAK_BYTES]));
    for (uint32_t i = 0; i < profile->module_count; i++)
        show_field(view, i ? "" : "Modules", "%s %s",
                   *profile->modules[i].build_id ? profile->modules[i].build_id : "(no build id)",
                   profile->modules[i].path);
}
