/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Writes JSON as it goes, so that memory does not follow the output's size. Each value has a KEY,
   which is null in a list and is written as it is. */
#ifndef MEMPROF_JSON_WRITER_H
#define MEMPROF_JSON_WRITER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json_style {
    unsigned line_depth; /* values that are nested no deeper than this start a line */
    bool readable;       /* with spaces and indentation; otherwise it can stand in an HTML script */
};

struct json {
    FILE *stream; /* or null, and then the caller takes the text from PENDING */
    struct json_style style;
    GString *pending;
    unsigned depth;
    bool follows_value;
};

struct json json_start(FILE *stream, struct json_style style);
/* Writes what is pending to the stream, and frees it. */
void json_finish(struct json *json);
typedef struct json Json; /* for g_auto */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Json, json_finish)

/* BRACKET is that of an object or a list. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* Bytes that are not UTF-8 become U+FFFD, and nothing in it can command a terminal. */
void json_text(struct json *json, const char *key, const char *text);
void json_texts(struct json *json, const char *key, const char *const *texts, size_t count);
void json_number(struct json *json, const char *key, uint64_t number);
/* NUMBER divided by 10 to the power of PLACES, exactly. */
void json_decimal(struct json *json, const char *key, uint64_t number, unsigned places);
void json_flag(struct json *json, const char *key, bool flag);
/* A value that a writer without a stream has rendered. */
void json_rendered(struct json *json, const char *key, const char *value);

#endif
