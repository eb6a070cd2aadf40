/* SPDX-License-Identifier: 0BSD */
/* The capture's tables. They live in the mapped file, so a killed run loses
   nothing, and they never move. Where the file cannot grow they go on in
   private memory, and count as lost until the file takes them after all. */
#ifndef MEMPROF_CAPTURE_STORAGE_H
#define MEMPROF_CAPTURE_STORAGE_H

#include "sys/system.h"

#include <memprof/capture.h>

extern struct memprof_header *memprof_header MEMPROF_HIDDEN;
void memprof_lose(enum memprof_loss loss);

/* Makes the header. False if not even private memory is to be had. */
bool memprof_storage_start(void);

struct memprof_table {
    char *base;
    size_t capacity;     /* address space, reserved at first use unless base is set */
    atomic_size_t ready; /* writable bytes */
    atomic_size_t used;  /* by memprof_table_append */
    uint32_t owner;
    uint16_t kind;
    bool is_private;            /* it grows outside the file: see thread/overflow.h */
    size_t in_file;             /* bytes, before it turned private */
    struct memprof_table *next; /* of those reserved at first use */
};

bool memprof_table_grow(struct memprof_table *table, size_t size);

MEMPROF_INLINE bool memprof_table_has(const struct memprof_table *table, size_t size)
{
    return size <= atomic_load_explicit(&table->ready, memory_order_acquire);
}

MEMPROF_INLINE bool memprof_table_ensure(struct memprof_table *table, size_t size)
{
    return memprof_table_has(table, size) || memprof_table_grow(table, size);
}

/* A zeroed record, or null. Any thread may call it at any time. */
void *memprof_table_append(struct memprof_table *table, size_t size);

/* A whole table of fixed size, or null. */
void *memprof_storage_block(enum memprof_chunk_kind kind, uint32_t owner, size_t size);
/* The block will not change again: checksums and unmaps it. A forked child
   does not inherit it. */
void memprof_storage_retire(void *block);

/* The name's offset in the NAMES table, or 0. */
uint32_t memprof_name(const char *text);

/* The rest are for the holder of the lock. */
/* Gives back the address space past CAPACITY that is not in use. */
void memprof_table_shrink(struct memprof_table *table, size_t capacity);
/* The same for every table that was reserved at first use. */
void memprof_storage_shrink(size_t divisor);
/* Makes a chunk at CHUNK of the table's first SIZE bytes, and returns where the next one goes. */
struct memprof_chunk *memprof_table_copy(struct memprof_chunk *chunk,
                                         const struct memprof_table *table, size_t size);
/* Adds such chunks to the file. FIRST starts pages that are of no further use. */
bool memprof_storage_append(struct memprof_chunk *first, const struct memprof_chunk *end);
/* Offers the file what it refused before. What another thread writes there at
   the same moment may be lost. */
void memprof_storage_catch_up(void);
void memprof_storage_before_fork(void);
void memprof_storage_after_fork(bool in_child);
/* Makes every checksum true. Nothing may change until the flag is cleared. */
void memprof_storage_seal(void);

#endif
