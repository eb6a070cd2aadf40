/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "export/export.h"

#include "views/terminal.h"

#include <json.h>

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

char *json_quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object *string = json_object_new_string(valid);
    GString *quoted =
        g_string_new(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(string);
    g_string_replace(quoted, "<", "\\u003c", 0);
    return g_string_free(quoted, FALSE);
}
