/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "export/export.h"

#include "views/terminal.h"

void export_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fputs("memprof: ", stderr);
    write_line_safe(stderr, note);
    fputc('\n', stderr);
}

void write_line_safe(FILE *stream, const char *text)
{
    g_autofree char *safe = terminal_safe(text);
    fputs(safe, stream);
}

void write_problems(FILE *stream, const struct profile *profile, const char *prefix)
{
    for (uint32_t i = 0; i < profile->problem_count; i++) {
        fputs(prefix, stream);
        write_line_safe(stream, profile->problems[i]);
        fputc('\n', stream);
    }
}
