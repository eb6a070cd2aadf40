/* SPDX-License-Identifier: 0BSD */
#include "capture/storage.h"

#include "capture/file.h"
#include "core/chunk.h"
#include "record/quotas.h"

#include <endian.h>
#include <memprof/trace.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Pages that hold one chunk. A table's frame is in the file only; a block's is
   at the start of its pages. */
struct extent {
    struct extent *next;
    char *pages;
    size_t size;
    bool is_block;
    bool is_late; /* the file refused it, and the header counts it as lost */
    struct memprof_chunk frame;
};

static struct memprof_header header_before_start;
struct memprof_header *memprof_header = &header_before_start;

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
    if (extent->is_block)
        *(struct memprof_chunk *)extent->pages = extent->frame;
    return memprof_file_append(extent->pages, extent->size, filled, &extent->frame,
                               extent->is_block ? 0 : sizeof extent->frame);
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
    if (*memprof_single_threaded)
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
        table->next = reserved_tables;
        reserved_tables = table;
    }
    if (size > table->capacity)
        return false;
    size = memprof_whole_pages(size + ready / 2);
    if (size > table->capacity)
        size = table->capacity;
    struct extent extent = {.pages = table->base + ready,
                            .size = size - ready,
                            .frame = {.kind = table->kind,
                                      .owner = table->owner,
                                      .offset = (uint32_t)ready,
                                      .length = (uint32_t)(size - ready)}};
    if (!(table->is_private ? memprof_make_writable(extent.pages, extent.size)
                            : add_extent(extent, 0)))
        return false;
    table->ready = size;
    return true;
}

bool memprof_table_grow(struct memprof_table *table, size_t size)
{
    if (size > table->capacity)
        return false;
    memprof_lock();
    bool grown = grow(table, size);
    memprof_unlock();
    return grown;
}

void memprof_table_shrink(struct memprof_table *table, size_t capacity)
{
    capacity = memprof_whole_pages(capacity > table->ready ? capacity : table->ready);
    if (capacity < table->capacity &&
        munmap(table->base + capacity, table->capacity - capacity) == 0)
        table->capacity = capacity;
}

void memprof_storage_shrink(size_t divisor)
{
    for (struct memprof_table *table = reserved_tables; table; table = table->next)
        memprof_table_shrink(table, table->capacity / divisor);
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
        .is_block = true,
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
static struct memprof_chunk *after(struct memprof_chunk *chunk)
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
    return after(chunk);
}

bool memprof_storage_append(struct memprof_chunk *first, const struct memprof_chunk *end)
{
    uint32_t sequence = chunks_written;
    for (struct memprof_chunk *chunk = first; chunk < end; chunk = after(chunk)) {
        chunk->sequence = sequence++;
        memprof_chunk_frame(chunk);
        set_checksum(chunk);
    }
    size_t size = memprof_whole_pages((size_t)(end - first) * sizeof *end);
    if (size > 0 && (chunks_written == 0 || !memprof_file_append(first, size, size, NULL, 0)))
        return false;
    memprof_header->chunks = chunks_written = sequence;
    return true;
}

static void drop_extent(struct extent **place)
{
    struct extent *extent = *place;
    late_extents -= extent->is_late;
    munmap(extent->pages, extent->size);
    *place = extent->next;
    if (!*place)
        last_extent = place;
    memprof_spares_add(&spare_extents, extent);
}

void memprof_storage_retire(void *block)
{
    struct memprof_chunk *chunk = (struct memprof_chunk *)block - 1;
    set_checksum(chunk);
    memprof_lock();
    struct extent **place = &extents;
    while ((*place)->pages != (char *)chunk)
        place = &(*place)->next;
    drop_extent(place);
    memprof_unlock();
}

bool memprof_storage_start(void)
{
    struct memprof_header *header =
        add_block(MEMPROF_HEADER, 0, &header_before_start, sizeof *header);
    if (!header)
        return false;
    *header = header_before_start;
    memprof_header = header;
    return true;
}

static bool is_streamed(uint16_t kind)
{
    return kind == MEMPROF_EVENTS || kind == MEMPROF_TRACE_STREAM_BLOCK;
}

/* A child starts a history of its own. */
static size_t inherited_size(const struct extent *extent)
{
    uint16_t kind = extent->frame.kind;
    return is_streamed(kind) || kind == MEMPROF_TRACE_BLOCK ? 0 : extent->size;
}

/* The parent goes on changing the shared pages, so the child's copy is made now. */
void memprof_storage_before_fork(void)
{
    fork_copy_size = 0;
    for (const struct extent *extent = extents; extent; extent = extent->next)
        fork_copy_size += inherited_size(extent);
    fork_copy = memprof_map(fork_copy_size, PROT_READ | PROT_WRITE);
    char *copy = fork_copy;
    for (const struct extent *extent = extents; copy && extent; extent = extent->next) {
        memcpy(copy, extent->pages, inherited_size(extent));
        copy += inherited_size(extent);
    }
}

/* Needs no more address space. It is late, and so inexact, but leaves the parent's file. */
static void copy_in_place(const struct extent *extent)
{
    static char piece[64 << 10];
    for (size_t done = 0; done < extent->size; done += sizeof piece) {
        size_t size = extent->size - done < sizeof piece ? extent->size - done : sizeof piece;
        memcpy(piece, extent->pages + done, size);
        if (mmap(extent->pages + done, size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            memcpy(extent->pages + done, piece, size);
    }
}

static void take_own_pages(void)
{
    size_t done = 0;
    bool is_exact = true;
    for (const struct extent *extent = extents; extent; extent = extent->next) {
        if (inherited_size(extent) == 0)
            continue;
        if (!fork_copy || mremap(fork_copy + done, extent->size, extent->size,
                                 MREMAP_MAYMOVE | MREMAP_FIXED, extent->pages) == MAP_FAILED) {
            copy_in_place(extent);
            is_exact = false;
        }
        done += extent->size;
    }
    if (!is_exact)
        memprof_lose(MEMPROF_LOST_STORAGE);
}

void memprof_storage_after_fork(bool in_child)
{
    if (!in_child) {
        if (fork_copy)
            munmap(fork_copy, fork_copy_size);
        return;
    }
    take_own_pages();
    memprof_header->process = (uint32_t)getpid();
    memprof_file_create(false);
    chunks_written = 0;
    for (struct extent **place = &extents; *place;) {
        if (inherited_size(*place) == 0) {
            drop_extent(place);
        } else {
            move_into_file(*place, (*place)->size);
            place = &(*place)->next;
        }
    }
}

void memprof_storage_seal(void)
{
    size_t size;
    struct memprof_chunk *first = memprof_file_map(&size);
    if (!first)
        return;
    /* Retired blocks have their checksum. */
    const struct memprof_chunk *end = first + size / sizeof *first;
    for (struct memprof_chunk *chunk = first; chunk < end; chunk = after(chunk))
        if (chunk != first && chunk->magic[0] &&
            (!is_streamed(chunk->kind) || !chunk->payload_checksum))
            set_checksum(chunk);
    memprof_header->flags |= MEMPROF_SEALED;
    set_checksum(first);
    munmap(first, size);
}
