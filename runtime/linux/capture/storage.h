/* SPDX-License-Identifier: 0BSD */
/* The capture's tables. They live in the mapped file, so a killed run loses
   nothing, and they never move. Where the file cannot grow they go on in
   private memory, and count as lost until the file takes them after all.
   Where it cannot be mapped, they are written to it when the state changes. */
#ifndef MEMPROF_CAPTURE_STORAGE_H
#define MEMPROF_CAPTURE_STORAGE_H

#include "sys/system.h"

#include <memprof/capture.h>

extern struct memprof_header *memprof_header MEMPROF_HIDDEN;
void memprof_lose(enum memprof_loss loss);

/* False in a child of vfork, which has its parent's memory and so its capture. */
static inline bool memprof_is_recorded_process(void)
{
    return memprof_header->process == (uint32_t)getpid();
}

/* Makes the header. False if not even private memory is to be had. */
bool memprof_storage_start(uint64_t run_start);

struct memprof_table {
    char *base;
    size_t capacity;     /* address space, reserved at first use unless base is set */
    atomic_size_t ready; /* writable bytes */
    atomic_size_t used;  /* by memprof_table_append */
    uint32_t owner;
    uint16_t kind;
    bool is_private; /* it grows outside the file: see thread/overflow.h */
    size_t in_file;  /* bytes, before it turned private */
    /* A forked child gets the bytes in use. Any other table starts again, empty: the
       child's pointers into it lead to harmless zeros. */
    bool is_inherited;
    /* Or it goes on where the parent's ends, so that the two use different offsets. */
    bool continues_after_fork;
    bool is_listed;
    size_t used_when_empty;
    size_t origin;              /* the file has the table from this offset on */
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

/* A whole table of fixed size, or null. A forked child does not inherit it. */
void *memprof_storage_block(enum memprof_chunk_kind kind, uint32_t owner, size_t size);
/* The block will not change again: checksums and unmaps it. */
void memprof_storage_retire(void *block);

/* The name's offset in the NAMES table, or 0. */
uint32_t memprof_name(const char *text);

/* The rest are for the holder of the lock. */
/* Gives back the address space past CAPACITY that is not in use. */
void memprof_table_shrink(struct memprof_table *table, size_t capacity);
/* The same for every table that was reserved at first use. */
void memprof_storage_shrink(size_t divisor);
/* The opposite, for when the file is about to become unable to grow. */
enum { MEMPROF_BYTES_AHEAD = 256 << 10 };
void memprof_table_grow_ahead(struct memprof_table *table);
void memprof_storage_grow_ahead(void);
/* Makes a chunk at CHUNK of the table's first SIZE bytes, and returns where the next one goes. */
struct memprof_chunk *memprof_table_copy(struct memprof_chunk *chunk,
                                         const struct memprof_table *table, size_t size);
struct memprof_chunk *memprof_chunk_after(struct memprof_chunk *chunk);
/* Adds such chunks to the file. They keep no mapping. */
bool memprof_storage_append(struct memprof_chunk *first, const struct memprof_chunk *end);
/* Empties and unmaps every block of this kind. */
void memprof_storage_withdraw(enum memprof_chunk_kind kind);
/* Offers the file what it refused before. What another thread writes there at
   the same moment may be lost. */
void memprof_storage_catch_up(void);
/* Brings the file up to date, with this state. */
void memprof_storage_save(enum memprof_run_state state);
/* Makes every checksum true. Nothing may change until the seal is broken. */
void memprof_storage_seal(void);
void memprof_storage_unseal(void);
/* Goes on in private memory, which counts as a loss. */
void memprof_storage_leave_file(void);

void memprof_storage_before_fork(void);
/* A child has a header outside the file, until it calls memprof_storage_start_child. */
void memprof_storage_after_fork(bool in_child);
bool memprof_storage_start_child(void);
/* Before the two above. Returns the parent's table, to be read and then unmapped, and
   moves the child's elsewhere. */
const char *memprof_table_disown(struct memprof_table *table);

/* Between these two, a child asks for each name that it needs, by the parent's offset. */
void memprof_names_after_fork(void);
uint32_t memprof_name_inherit(uint32_t offset);
void memprof_names_inherited(void);

#endif
