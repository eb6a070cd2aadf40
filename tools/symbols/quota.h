/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The limits on site tables and symbols. A few bytes of them can stand for a large structure. */
#ifndef MEMPROF_SYMBOLS_QUOTA_H
#define MEMPROF_SYMBOLS_QUOTA_H

#include "capture/bytes.h"
#include "capture/limits.h"

/* Zeros are a fresh one for a run's packed tables. */
struct quota {
    uint64_t entries;   /* functions, scopes, sites, symbols and lines so far */
    bool is_for_elf;    /* which may have any number: few of them are ever packed */
    const char *passed; /* what there is too much of, or null */
    uint64_t limit;     /* on that */
};

/* Past a limit, these spoil the cursor. */
static inline bool quota_allows(struct quota *quota, struct cursor *bytes, uint64_t count,
                                uint64_t limit, const char *what)
{
    if (count > limit && !bytes->overrun) {
        quota->passed = what;
        quota->limit = limit;
        bytes->overrun = true;
    }
    return count <= limit;
}

static inline bool quota_take(struct quota *quota, struct cursor *bytes, uint32_t entries)
{
    quota->entries += quota->is_for_elf ? 0 : entries;
    return quota_allows(quota, bytes, quota->entries, MAX_RECORDS, "packed symbols and sites");
}

/* Reads a count of entries that take at least SMALLEST bytes each. */
static inline uint32_t quota_count(struct quota *quota, struct cursor *bytes, size_t smallest)
{
    uint32_t count = cursor_below(bytes, cursor_left(bytes) / smallest + 1);
    return quota_take(quota, bytes, count) ? count : 0;
}

static inline const char *quota_string(struct quota *quota, struct cursor *bytes)
{
    const char *text = bytes->overrun ? "" : cursor_string(bytes);
    quota_allows(quota, bytes, strlen(text), MAX_SYMBOL_BYTES, "bytes in one symbol");
    return text;
}

/* DEPTH counts the inlined functions in one frame. */
static inline bool quota_allows_depth(struct quota *quota, struct cursor *bytes, uint64_t depth)
{
    return quota_allows(quota, bytes, depth, MAX_INLINE_DEPTH, "levels of inlining");
}

#endif
