/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reading numbers and strings without ever leaving a buffer, and writing them. */
#ifndef MEMPROF_CAPTURE_BYTES_H
#define MEMPROF_CAPTURE_BYTES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A read past the end gives zeros and sets overrun, so callers check once. */
struct cursor {
    const uint8_t *next, *end;
    bool big_endian;
    bool overrun;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    if (G_LIKELY(cursor->next < cursor->end))
        return *cursor->next++;
    cursor->overrun = true;
    return 0;
}

/* SIZE is from 1 to 8. */
static inline uint64_t cursor_number(struct cursor *cursor, unsigned size)
{
    uint64_t value = 0;
    if (G_LIKELY(cursor_left(cursor) >= size)) {
        memcpy(&value, cursor->next, size);
        cursor->next += size;
    } else {
        memcpy(&value, cursor->next, cursor_left(cursor));
        cursor->next = cursor->end;
        cursor->overrun = true;
    }
    return cursor->big_endian ? GUINT64_FROM_BE(value) >> 8 * (-size % 8) : GUINT64_FROM_LE(value);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_number(cursor, 4);
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
}

/* A ULEB128 number that must be below LIMIT. */
static inline uint32_t cursor_below(struct cursor *cursor, uint64_t limit)
{
    uint64_t value = cursor_uleb(cursor);
    if (value < limit && value <= UINT32_MAX)
        return (uint32_t)value;
    cursor->overrun = true;
    return 0;
}

static inline const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *start = cursor->next;
    const uint8_t *last = cursor_left(cursor) ? memchr(start, 0, cursor_left(cursor)) : NULL;
    if (!last) {
        cursor->overrun = true;
        return "";
    }
    cursor->next = last + 1;
    return (const char *)start;
}

static inline void put_number(GByteArray *bytes, uint64_t value, unsigned size, bool big_endian)
{
    const uint64_t ordered = big_endian ? GUINT64_TO_BE(value) : GUINT64_TO_LE(value);
    g_byte_array_append(bytes, (const uint8_t *)&ordered + (big_endian ? 8 - size : 0), size);
}

static inline void put_uleb(GByteArray *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_number(bytes, value | 0x80, 1, false);
    put_number(bytes, value, 1, false);
}

static inline void put_string(GByteArray *bytes, const char *text)
{
    g_byte_array_append(bytes, (const uint8_t *)text, (guint)strlen(text) + 1);
}

#endif
