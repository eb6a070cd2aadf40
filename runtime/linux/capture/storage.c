/* SPDX-License-Identifier: 0BSD */
#include "capture/storage.h"

#include "capture/file.h"
#include "capture/file_name.h"
#include "core/chunk.h"
#include "sys/runtime_stack.h"

#include <endian.h>
#include <memprof/trace.h>
#include <string.h>

/* Pages that hold one chunk. A table's frame is in the file only; a block's is
   at the start of its pages. */
struct extent {
    struct extent *next;
    char *pages;
    size_t size, inherited;
    struct memprof_table *table; /* null for a block */
    int64_t offset;              /* in the file */
    bool is_late;                /* the file refused it, and the header counts it as lost */
    struct memprof_chunk frame;
};

static struct memprof_process_header header_before_start;
struct memprof_header *memprof_header = &header_before_start.header;

static struct extent *extents, **last_extent = &extents;
static struct memprof_spares spare_extents;
static struct memprof_table *reserved_tables;
static uint32_t chunks_written, late_extents;
static char *fork_copy;
static size_t fork_copy_size;

void memprof_lose(enum memprof_loss loss)
{
    uint32_t *count = &memprof_header->lost[loss];
    if (*count < INT32_MAX)
        __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
}

static bool append(struct extent *extent, size_t filled)
{
    /* The header comes first, or the file is of no use. */
    if (chunks_written == 0 && extent != extents)
        return false;
    extent->frame.sequence = chunks_written;
    memprof_chunk_frame(&extent->frame);
    if (!extent->table)
        *(struct memprof_chunk *)extent->pages = extent->frame;
    extent->offset = memprof_file_append(extent->pages, extent->size, filled,
                                         extent->table ? &extent->frame : NULL);
    return extent->offset >= 0;
}

/* For a file that is not mapped. */
static void write_back(const struct extent *extent)
{
    size_t size = extent->frame.length + (extent->table ? 0 : sizeof extent->frame);
    if (!extent->is_late && !memprof_file_rewrite(extent->pages, size, extent->offset))
        memprof_lose(MEMPROF_LOST_STORAGE);
}

/* The extent is zeros past its first FILLED bytes. */
static bool move_into_file(struct extent *extent, size_t filled)
{
    bool is_late = !append(extent, filled);
    if (!is_late)
        memprof_header->chunks = ++chunks_written;
    uint32_t change = (uint32_t)(is_late - extent->is_late);
    __atomic_fetch_add(&memprof_header->lost[MEMPROF_LOST_STORAGE], change, __ATOMIC_RELAXED);
    late_extents += change;
    extent->is_late = is_late;
    return !is_late;
}

void memprof_storage_catch_up(void)
{
    for (struct extent *extent = extents; extent && late_extents > 0; extent = extent->next)
        if (extent->is_late && !move_into_file(extent, extent->size))
            return;
}

static bool add_extent(struct extent wanted, size_t filled)
{
    struct extent *extent = memprof_spares_take(&spare_extents, sizeof *extent);
    if (!extent)
        return false;
    if (memprof_is_single_threaded())
        memprof_storage_catch_up();
    *extent = wanted;
    extent->frame.flags = MEMPROF_CHUNK_LIVE;
    *last_extent = extent;
    if (!move_into_file(extent, filled) && !memprof_make_writable(extent->pages, extent->size)) {
        *last_extent = NULL;
        late_extents--;
        return false;
    }
    last_extent = &extent->next;
    return true;
}

static bool grow(struct memprof_table *table, size_t size)
{
    size_t ready = table->ready;
    if (size <= ready)
        return true;
    if (!table->base) {
        table->capacity = memprof_affordable(table->capacity);
        table->base = memprof_map(table->capacity, PROT_NONE);
        if (!table->base)
            return false;
        if (!table->is_listed) {
            table->next = reserved_tables;
            reserved_tables = table;
            table->is_listed = true;
            table->used_when_empty = table->used;
        }
    }
    if (size > table->capacity)
        return false;
    size = memprof_whole_pages(size + (ready - table->origin) / 2);
    if (size > table->capacity)
        size = table->capacity;
    struct extent extent = {.pages = table->base + ready,
                            .size = size - ready,
                            .table = table,
                            .frame = {.kind = table->kind,
                                      .owner = table->owner,
                                      .offset = (uint32_t)(ready - table->origin),
                                      .length = (uint32_t)(size - ready)}};
    if (!(table->is_private ? memprof_make_writable(extent.pages, extent.size)
                            : add_extent(extent, 0)))
        return false;
    table->ready = size;
    return true;
}

static uintptr_t lock_and_grow(uintptr_t table, uintptr_t size)
{
    memprof_lock();
    bool grown = grow((struct memprof_table *)table, size);
    memprof_unlock();
    return grown;
}

bool memprof_table_grow(struct memprof_table *table, size_t size)
{
    return size <= table->capacity &&
           memprof_on_runtime_stack(lock_and_grow, (uintptr_t)table, size);
}

void memprof_table_shrink(struct memprof_table *table, size_t capacity)
{
    capacity = memprof_whole_pages(MAX(capacity, table->ready));
    if (capacity < table->capacity &&
        munmap(table->base + capacity, table->capacity - capacity) == 0)
        table->capacity = capacity;
}

void memprof_storage_shrink(size_t divisor)
{
    for (struct memprof_table *table = reserved_tables; table; table = table->next)
        memprof_table_shrink(table, table->capacity / divisor);
}

void memprof_table_grow_ahead(struct memprof_table *table)
{
    memprof_table_ensure(table, table->used + MEMPROF_BYTES_AHEAD);
}

void memprof_storage_grow_ahead(void)
{
    for (struct memprof_table *table = reserved_tables; table; table = table->next)
        memprof_table_grow_ahead(table);
}

void *memprof_table_append(struct memprof_table *table, size_t size)
{
    size_t start = atomic_load_explicit(&table->used, memory_order_relaxed);
    do {
        if (!memprof_table_ensure(table, start + size))
            return NULL;
    } while (!atomic_compare_exchange_weak(&table->used, &start, start + size));
    return table->base + start;
}

static void *add_block(enum memprof_chunk_kind kind, uint32_t owner, const void *content,
                       size_t size)
{
    struct extent extent = {
        .size = memprof_whole_pages(sizeof extent.frame + size),
        .frame = {.kind = (uint16_t)kind, .owner = owner, .length = (uint32_t)size}};
    memprof_lock();
    extent.pages = memprof_map(extent.size, PROT_READ | PROT_WRITE);
    if (extent.pages && content)
        memcpy(extent.pages + sizeof extent.frame, content, size);
    bool added = extent.pages && add_extent(extent, sizeof extent.frame + (content ? size : 0));
    memprof_unlock();
    return added ? extent.pages + sizeof extent.frame : NULL;
}

void *memprof_storage_block(enum memprof_chunk_kind kind, uint32_t owner, size_t size)
{
    return add_block(kind, owner, NULL, size);
}

/* Adler-32, a word at a time. A product's top 16 bits are a weighted sum of four lanes. */
static void set_checksum(struct memprof_chunk *chunk)
{
    enum { MODULUS = 65521, WORDS_WITHOUT_OVERFLOW = 1 << 20 };
    const uint64_t lanes = 0x00ff00ff00ff00ff, ones = 0x0001000100010001,
                   odd_weights = 0x0007000500030001;
    const uint64_t *word = (const uint64_t *)(chunk + 1),
                   *end = word + chunk->length / sizeof *word;
    uint64_t low = MEMPROF_CHECKSUM_START, high = 0;
    for (; word < end; low %= MODULUS, high %= MODULUS) {
        const uint64_t *pause =
            end - word > WORDS_WITHOUT_OVERFLOW ? word + WORDS_WITHOUT_OVERFLOW : end;
        for (; word < pause; word++) {
            high += sizeof *word * low;
            if (!*word) /* as most of a table is */
                continue;
            uint64_t even = le64toh(*word) & lanes, pairs = even + (le64toh(*word) >> 8 & lanes);
            high += (pairs * odd_weights + even * ones) >> 48;
            low += pairs * ones >> 48;
        }
    }
    chunk->payload_checksum =
        memprof_checksum((uint32_t)(high << 16 | low), end, chunk->length % sizeof *word);
}

/* Frames lie at multiples of their size. */
struct memprof_chunk *memprof_chunk_after(struct memprof_chunk *chunk)
{
    return chunk + 1 + (chunk->length + sizeof *chunk - 1) / sizeof *chunk;
}

struct memprof_chunk *memprof_table_copy(struct memprof_chunk *chunk,
                                         const struct memprof_table *table, size_t size)
{
    if (size == 0)
        return chunk;
    *chunk = (struct memprof_chunk){
        .kind = table->kind, .owner = table->owner, .length = (uint32_t)size};
    memcpy(chunk + 1, table->base, size);
    return memprof_chunk_after(chunk);
}

bool memprof_storage_append(struct memprof_chunk *first, const struct memprof_chunk *end)
{
    uint32_t sequence = chunks_written;
    for (struct memprof_chunk *chunk = first; chunk < end; chunk = memprof_chunk_after(chunk)) {
        chunk->sequence = sequence++;
        memprof_chunk_frame(chunk);
        set_checksum(chunk);
    }
    if (first < end && (chunks_written == 0 || !memprof_file_write(first, end)))
        return false;
    memprof_header->chunks = chunks_written = sequence;
    return true;
}

static void forget_extent(struct extent **place)
{
    struct extent *extent = *place;
    late_extents -= extent->is_late;
    *place = extent->next;
    if (!*place)
        last_extent = place;
    memprof_spares_add(&spare_extents, extent);
}

static void retire(struct extent **place)
{
    if (!memprof_file_is_mapped())
        write_back(*place);
    munmap((*place)->pages, (*place)->size);
    forget_extent(place);
}

void memprof_storage_retire(void *block)
{
    struct memprof_chunk *chunk = (struct memprof_chunk *)block - 1;
    set_checksum(chunk);
    memprof_lock();
    struct extent **place = &extents;
    while (*place && (*place)->pages != (char *)chunk)
        place = &(*place)->next;
    if (*place)
        retire(place);
    memprof_unlock();
}

void memprof_storage_withdraw(enum memprof_chunk_kind kind)
{
    for (struct extent **place = &extents, *extent; (extent = *place);) {
        if (extent->frame.kind == kind) {
            memset(extent->pages + sizeof extent->frame, 0, extent->frame.length);
            retire(place);
        } else {
            place = &extent->next;
        }
    }
}

bool memprof_storage_start(uint64_t run_start)
{
    header_before_start.run_start = run_start;
    header_before_start.flags = memprof_is_preloaded ? MEMPROF_PRELOADED : 0;
    struct memprof_process_header *header =
        add_block(MEMPROF_HEADER, 0, &header_before_start, sizeof *header);
    if (!header)
        return false;
    *header = header_before_start;
    memprof_header = &header->header;
    return true;
}

void memprof_storage_save(enum memprof_run_state state)
{
    bool is_mapped = memprof_file_is_mapped();
    memprof_header->state =
        (uint8_t)(state == MEMPROF_RUNNING && !is_mapped ? MEMPROF_UNWRITTEN : state);
    if (is_mapped || !extents)
        return;
    /* The header speaks for the others, so it comes last. */
    for (const struct extent *extent = extents->next; extent; extent = extent->next)
        write_back(extent);
    write_back(extents);
}

static bool make_private_zeros(char *pages, size_t size)
{
    return size == 0 ||
           mmap(pages, size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

/* Needs no more address space, but misses what others write meanwhile. */
static void make_private_copy(char *pages, size_t size)
{
    static char piece[64 << 10];
    for (size_t done = 0; done < size; done += sizeof piece) {
        size_t count = size - done < sizeof piece ? size - done : sizeof piece;
        memcpy(piece, pages + done, count);
        if (make_private_zeros(pages + done, count))
            memcpy(pages + done, piece, count);
    }
}

void memprof_storage_leave_file(void)
{
    memprof_lose(MEMPROF_LOST_STORAGE);
    memprof_storage_save(MEMPROF_RUNNING);
    for (const struct extent *extent = extents; extent; extent = extent->next)
        make_private_copy(extent->pages, extent->size);
    memprof_file_leave();
}

static size_t inherited_size(const struct extent *extent)
{
    const struct memprof_table *table = extent->table;
    size_t end = table && table->is_inherited ? memprof_whole_pages(table->used) : 0;
    size_t size = end > extent->frame.offset ? end - extent->frame.offset : 0;
    return MIN(size, extent->size);
}

/* The parent goes on changing the shared pages, so the child's copy is made now. */
void memprof_storage_before_fork(void)
{
    memprof_file_before_fork();
    header_before_start.header = *memprof_header;
    fork_copy_size = 0;
    for (struct extent *extent = extents; extent; extent = extent->next)
        fork_copy_size += extent->inherited = inherited_size(extent);
    fork_copy = memprof_map(fork_copy_size, PROT_READ | PROT_WRITE);
    char *copy = fork_copy;
    for (const struct extent *extent = extents; copy && extent; extent = extent->next) {
        memcpy(copy, extent->pages, extent->inherited);
        copy += extent->inherited;
    }
}

const char *memprof_table_disown(struct memprof_table *table)
{
    for (struct extent **place = &extents; *place;) {
        if ((*place)->table == table)
            forget_extent(place);
        else
            place = &(*place)->next;
    }
    const char *old = table->base;
    table->base = NULL;
    table->ready = 0;
    table->used = old ? table->used_when_empty : table->used;
    return old;
}

static void restart(struct memprof_table *table)
{
    if (table->continues_after_fork)
        table->origin = table->used & ~(memprof_whole_pages(1) - 1);
    else if (!table->is_inherited)
        table->used = table->used_when_empty;
    table->ready = table->origin;
    table->in_file = 0;
}

/* Leaves only the inherited extents, in pages of the child's own. */
static void take_own_pages(void)
{
    char *copy = fork_copy;
    for (struct extent **place = &extents, *extent; (extent = *place);) {
        size_t kept = extent->inherited;
        if (extent->table && extent->frame.offset == 0)
            restart(extent->table);
        if (kept > 0 && (!fork_copy || mremap(copy, kept, kept, MREMAP_MAYMOVE | MREMAP_FIXED,
                                              extent->pages) == MAP_FAILED))
            make_private_copy(extent->pages, kept);
        /* An update that a signal handler has interrupted cannot go on with a timeline of zeros. */
        if (extent->frame.kind == MEMPROF_TIMELINE)
            make_private_copy(extent->pages, extent->size);
        else
            make_private_zeros(extent->pages + kept, extent->size - kept);
        if (!extent->table || kept == 0) {
            forget_extent(place);
            continue;
        }
        copy += fork_copy ? kept : 0;
        extent->table->ready += kept;
        extent->frame.length = (uint32_t)(extent->size = kept);
        extent->is_late = false;
        place = &extent->next;
    }
}

void memprof_storage_after_fork(bool in_child)
{
    if (in_child) {
        memprof_header = &header_before_start.header;
        take_own_pages();
        memprof_file_after_fork();
        chunks_written = late_extents = 0;
    } else if (fork_copy) {
        munmap(fork_copy, fork_copy_size);
    }
}

bool memprof_storage_start_child(void)
{
    struct extent *inherited = extents, **last_inherited = last_extent;
    extents = NULL;
    last_extent = &extents;
    if (!memprof_storage_start(header_before_start.run_start))
        return false;
    if (inherited) {
        *last_extent = inherited;
        last_extent = last_inherited;
    }
    for (struct extent *extent = inherited; extent; extent = extent->next)
        move_into_file(extent, extent->size);
    return true;
}

static bool is_streamed(uint16_t kind)
{
    return kind == MEMPROF_EVENTS || kind == MEMPROF_TRACE_STREAM_BLOCK;
}

/* With its old checksum, the header would pass for a sealed one that has lost a bit. */
void memprof_storage_unseal(void)
{
    if (!(memprof_header->flags & MEMPROF_SEALED))
        return;
    ((struct memprof_chunk *)memprof_header)[-1].payload_checksum = 0;
    memprof_header->flags &= (uint8_t)~MEMPROF_SEALED;
}

void memprof_storage_seal(void)
{
    size_t size;
    struct memprof_chunk *first = memprof_file_map(&size);
    if (!first)
        return;
    /* Retired blocks have their checksum. */
    const struct memprof_chunk *end = first + size / sizeof *first;
    for (struct memprof_chunk *chunk = first; chunk < end; chunk = memprof_chunk_after(chunk))
        if (chunk != first && chunk->magic[0] &&
            (!is_streamed(chunk->kind) || !chunk->payload_checksum))
            set_checksum(chunk);
    memprof_header->flags |= MEMPROF_SEALED;
    set_checksum(first);
    munmap(first, size);
}
