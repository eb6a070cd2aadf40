/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What one capture may hold. doc/capture-format.md states these. */
#ifndef MEMPROF_CAPTURE_LIMITS_H
#define MEMPROF_CAPTURE_LIMITS_H

/* The fuzzer lowers them, so that its small inputs reach them and stay quick. */
#ifndef LIMIT_DIVISOR
#define LIMIT_DIVISOR 1
#endif

enum {
    /* All of a run's tables together, and so any chunk. */
    MAX_TABLE_BYTES = (256 << 20) / LIMIT_DIVISOR,
    MAX_LEADING_BYTES = (64 << 20) / LIMIT_DIVISOR, /* before the first chunk */
    MAX_TABLES = (1 << 20) / LIMIT_DIVISOR,
    MAX_TEXT_BYTES = (128 << 20) / LIMIT_DIVISOR, /* all names together */
    MAX_NAME_BYTES = 4096, /* of a tag, a marker or the like; longer ones are cut */
    MAX_SYMBOL_BYTES = (1 << 20) / LIMIT_DIVISOR,
    MAX_INLINE_DEPTH = 1024,
    MAX_STEPS = (1 << 22) / LIMIT_DIVISOR,   /* records in PATHS */
    MAX_FRAMES = (1 << 23) / LIMIT_DIVISOR,  /* nodes of the tree, and so the depth of a path */
    MAX_PATHS = 1500000 / LIMIT_DIVISOR,     /* that allocated */
    MAX_RECORDS = (1 << 22) / LIMIT_DIVISOR, /* of any other one kind */
    MAX_FUNCTIONS = (1 << 20) / LIMIT_DIVISOR,
    MAX_TIMED_FUNCTIONS = (1 << 16) / LIMIT_DIVISOR,
    MAX_OPEN_CALLS = (1 << 22) / LIMIT_DIVISOR, /* of all threads together */
    MAX_MODULES = (1 << 16) / LIMIT_DIVISOR,
    MAX_HEAPS = (1 << 12) / LIMIT_DIVISOR,
    MAX_THREADS = (1 << 20) / LIMIT_DIVISOR
};

#endif
