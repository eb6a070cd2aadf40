/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "json-writer.h"

#include <inttypes.h>

enum { BATCH_BYTES = 64 << 10, NUMBER_BYTES = 32 };

struct json json_start(FILE *stream, struct json_style style)
{
    return (struct json){stream, style, .pending = g_string_new("")};
}

static void flush(struct json *json)
{
    if (!json->stream)
        return;
    fwrite(json->pending->str, 1, json->pending->len, json->stream);
    g_string_truncate(json->pending, 0);
}

void json_finish(struct json *json)
{
    flush(json);
    g_string_free(json->pending, TRUE);
}

static void start_line(struct json *json)
{
    g_string_append_c(json->pending, '\n');
    for (unsigned i = 0; json->style.readable && i < json->depth; i++)
        g_string_append(json->pending, "  ");
}

static bool is_in_lines(const struct json *json)
{
    return json->depth > 0 && json->depth <= json->style.line_depth;
}

/* Returns the text to append the value to. */
static GString *begin_value(struct json *json, const char *key)
{
    GString *text = json->pending;
    if (text->len >= BATCH_BYTES)
        flush(json);
    if (json->follows_value)
        g_string_append_c(text, ',');
    if (is_in_lines(json))
        start_line(json);
    else if (json->follows_value && json->style.readable)
        g_string_append_c(text, ' ');
    if (key) {
        g_string_append_c(text, '"');
        g_string_append(text, key);
        g_string_append(text, json->style.readable ? "\": " : "\":");
    }
    json->follows_value = true;
    return text;
}

void json_open(struct json *json, const char *key, char bracket)
{
    GString *text = begin_value(json, key);
    g_string_append_c(text, bracket);
    json->depth++;
    json->follows_value = false;
}

void json_close(struct json *json, char bracket)
{
    bool ends_lines = is_in_lines(json) && json->follows_value;
    json->depth--;
    if (ends_lines)
        start_line(json);
    g_string_append_c(json->pending, bracket);
    if (json->depth == 0 && json->stream)
        g_string_append_c(json->pending, '\n');
    json->follows_value = true;
}

void json_text(struct json *json, const char *key, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    GString *quoted = begin_value(json, key);
    g_string_append_c(quoted, '"');
    for (const char *next = mended ? mended : text; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (g_unichar_iscntrl(character) || (character == '<' && !json->style.readable)) {
            g_string_append_printf(quoted, "\\u%04" PRIx32, character);
            continue;
        }
        if (character == '"' || character == '\\')
            g_string_append_c(quoted, '\\');
        g_string_append_len(quoted, next, g_utf8_next_char(next) - next);
    }
    g_string_append_c(quoted, '"');
}

void json_texts(struct json *json, const char *key, const char *const *texts, size_t count)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_text(json, NULL, texts[i]);
    json_close(json, ']');
}

void json_decimal(struct json *json, const char *key, uint64_t number, unsigned places)
{
    char digits[NUMBER_BYTES];
    int length = snprintf(digits, sizeof digits, "%0*" PRIu64, (int)places + 1, number);
    GString *text = g_string_append_len(begin_value(json, key), digits, length);
    if (places > 0)
        g_string_insert_c(text, (gssize)(text->len - places), '.');
}

void json_number(struct json *json, const char *key, uint64_t number)
{
    json_decimal(json, key, number, 0);
}

void json_rendered(struct json *json, const char *key, const char *value)
{
    GString *text = begin_value(json, key);
    g_string_append(text, value);
}

void json_flag(struct json *json, const char *key, bool flag)
{
    json_rendered(json, key, flag ? "true" : "false");
}
