/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/firmware.h"

#include "capture/limits.h"
#include "load/tail-calls.h"

#include <inttypes.h>
#include <math.h>

struct carry {
    uint64_t place; /* first, for g_int64_hash */
    uint32_t wraps;
};

static uint64_t place_of(uint32_t kind, size_t offset)
{
    return (uint64_t)offset << 16 | (uint16_t)kind;
}

struct memprof_call_count record_call_count(struct cursor *table)
{
    struct memprof_call_count record;
    record.caller = cursor_u32(table);
    record.callee = cursor_u32(table);
    record.target = cursor_u32(table);
    record.countdown = cursor_u32(table);
    return record;
}

static void add_carries(struct reading *reading, struct cursor table)
{
    while (more_records(reading, &table)) {
        struct memprof_call_count record = record_call_count(&table);
        if (record.callee != MEMPROF_CARRY)
            continue;
        struct carry carry = {place_of(record.target, record.caller), ~record.countdown};
        carry.wraps += (uint32_t)(reading_carry(reading, record.target, record.caller) >> 32);
        g_hash_table_add(reading->carries, g_memdup2(&carry, sizeof carry));
        builder_within(reading->builder, g_hash_table_size(reading->carries), MAX_RECORDS,
                       "wrapped counts");
    }
}

void read_carries(struct reading *reading)
{
    reading->carries = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint32_t owner = 0; owner < MEMPROF_CALL_COUNT_TABLES; owner++)
        add_carries(reading, run_table(reading->run, MEMPROF_CALL_COUNTS, owner));
}

uint64_t reading_carry(const struct reading *reading, uint32_t kind, size_t offset)
{
    uint64_t place = place_of(kind, offset);
    const struct carry *carry = g_hash_table_lookup(reading->carries, &place);
    return carry ? (uint64_t)carry->wraps << 32 : 0;
}

void widen_totals(const struct reading *reading, struct memprof_totals *totals, size_t offset)
{
    enum { ALLOCATIONS = 8, BYTES_ALLOCATED = 16, TEMPORARIES = 24 }; /* with 32-bit counts */
    uint64_t live_blocks = record_signed(reading->run, totals->allocations - totals->frees);
    totals->allocations += reading_carry(reading, MEMPROF_TOTALS, offset + ALLOCATIONS);
    totals->frees = totals->allocations - live_blocks;
    totals->bytes_allocated += reading_carry(reading, MEMPROF_TOTALS, offset + BYTES_ALLOCATED);
    totals->temporaries += reading_carry(reading, MEMPROF_TOTALS, offset + TEMPORARIES);
}

static void extend(struct reading *reading, struct resolved_stack *stack, unsigned kind,
                   uint32_t key)
{
    resolved_stack_extend(reading, stack, (struct memprof_frame_key){key, 0, (uint16_t)kind});
}

static struct resolved_stack resolved_stack_to_call(struct reading *reading, uint16_t parent,
                                                    uint32_t caller)
{
    struct resolved_stack stack = *reading_resolved_stack(reading, parent);
    if (caller)
        extend(reading, &stack, MEMPROF_KEY_RETURN, caller);
    return stack;
}

void read_short_paths(struct reading *reading)
{
    struct cursor table = run_table(reading->run, MEMPROF_SHORT_PATHS, 0);
    size_t count = MIN(cursor_left(&table) / sizeof(struct memprof_short_path) + 1, UINT16_MAX);
    reading->resolved_stacks = g_new(struct resolved_stack, count + MEMPROF_NO_PATH);
    reading->resolved_stacks[0] = reading->resolved_stacks[MEMPROF_NO_PATH] =
        resolved_stack_start(reading);
    extend(reading, &reading->resolved_stacks[MEMPROF_NO_PATH], MEMPROF_KEY_CUT, 0);
    reading->resolved_stack_count = MEMPROF_NO_PATH + 1;
    for (uint32_t index = 0; index < count && more_records(reading, &table); index++) {
        uint32_t parent_and_kind = cursor_u32(&table);
        uint32_t caller = cursor_u32(&table);
        uint32_t key = cursor_u32(&table);
        cursor_u32(&table);
        if (index <= MEMPROF_NO_PATH)
            continue;
        struct resolved_stack stack =
            resolved_stack_to_call(reading, (uint16_t)parent_and_kind, caller);
        if (caller && parent_and_kind >> MEMPROF_KEY_KIND_SHIFT == MEMPROF_KEY_FUNCTION)
            add_counted_tail_callers(reading, &stack, caller, key);
        /* A path that has lost its outer frames starts with a cut, and goes on. */
        if (parent_and_kind >> MEMPROF_KEY_KIND_SHIFT != MEMPROF_KEY_CUT || stack.node != 0)
            extend(reading, &stack, parent_and_kind >> MEMPROF_KEY_KIND_SHIFT, key);
        reading->resolved_stacks[reading->resolved_stack_count++] = stack;
    }
}

uint32_t short_record_path(struct reading *reading, uint32_t path, uint32_t caller)
{
    struct resolved_stack stack = resolved_stack_to_call(reading, (uint16_t)path, caller);
    extend(reading, &stack, MEMPROF_KEY_HEAP, (uint8_t)(path >> MEMPROF_PATH_HEAP_SHIFT));
    extend(reading, &stack, path >> MEMPROF_PATH_FAULT_SHIFT, 0);
    return resolved_stack_path(reading, &stack);
}

uint32_t short_record_context(const struct reading *reading, uint32_t path)
{
    for (uint32_t index = (uint16_t)path, child = UINT32_MAX; index < child;) {
        struct cursor table = run_table(reading->run, MEMPROF_SHORT_PATHS, 0);
        table.next += MIN(cursor_left(&table), index * sizeof(struct memprof_short_path));
        uint32_t parent_and_kind = cursor_u32(&table);
        cursor_u32(&table);
        if (parent_and_kind >> MEMPROF_KEY_KIND_SHIFT == MEMPROF_KEY_CONTEXT)
            return cursor_u32(&table);
        child = index;
        index = (uint16_t)parent_and_kind;
    }
    return 0;
}

struct call_counts {
    struct reading *reading;
    GArray *sites;
    bool of_libcalls;
    GHashTable *groups; /* of struct group */
    GHashTable *listed; /* the return addresses of their calls that have been added */
};

struct group {
    uint64_t address; /* first, for g_int64_hash */
    uint64_t runs;
};

static struct group *find_group(const struct call_counts *counts, uint64_t address)
{
    return g_hash_table_lookup(counts->groups, &address);
}

static void add_groups(const struct call_counts *counts, struct cursor table)
{
    while (more_records(counts->reading, &table)) {
        struct memprof_call_count record = record_call_count(&table);
        if (record.callee != MEMPROF_GROUP)
            continue;
        struct group *group = find_group(counts, record.caller);
        if (!group) {
            group = g_memdup2(&(struct group){record.caller, 0}, sizeof *group);
            g_hash_table_add(counts->groups, group);
        }
        group->runs += ~record.countdown;
        builder_within(counts->reading->builder, g_hash_table_size(counts->groups), MAX_RECORDS,
                       "call sites");
    }
}

static void add_site(const struct call_counts *counts, uint32_t caller, uint32_t address,
                     uint64_t calls)
{
    struct reading *reading = counts->reading;
    struct memprof_frame_key from = {caller, 0, MEMPROF_KEY_RETURN};
    struct memprof_frame_key to = {address, 0, MEMPROF_KEY_FUNCTION};
    if (key_is_libcall(reading, to) != counts->of_libcalls)
        return;
    const struct key_frames *callee = key_frames(reading, to);
    struct call_site site = {.callee = callee->function, .calls = calls};
    if (symbol_table_at(&reading_binary(reading, 0)->symbols, key_address(from)))
        site = site_of(key_frames(reading, from), callee->function, calls);
    if (callee->is_part && site.caller == site.callee)
        return;
    g_array_append_val(counts->sites, site);
    builder_within(reading->builder, counts->sites->len, MAX_RECORDS, "call sites");
}

/* Version 1 has carries for these counts. */
static void add_call_counts(const struct call_counts *counts, struct cursor table)
{
    struct reading *reading = counts->reading;
    for (size_t offset = offsetof(struct memprof_call_count, countdown);
         more_records(reading, &table); offset += sizeof(struct memprof_call_count)) {
        struct memprof_call_count record = record_call_count(&table);
        uint64_t calls = ~record.countdown + reading_carry(reading, MEMPROF_CALL_COUNTS, offset);
        if (record.callee == 0 || record.callee >= MEMPROF_GROUP || calls == 0)
            continue;
        const struct group *group =
            record.target & 1 ? find_group(counts, record.target & ~3U) : NULL;
        if (group) {
            bool is_less = record.target & 2;
            if (g_hash_table_add(counts->listed, GUINT_TO_POINTER(record.caller ^ is_less)))
                add_site(counts, record.caller, record.callee,
                         is_less ? -group->runs : group->runs);
            continue;
        }
        if (record.target == 0 || record.target & 1)
            add_site(counts, record.caller, record.callee, calls);
        if (record.target != 0) {
            add_site(counts, record.callee, record.target, calls);
            add_site(counts, record.caller, record.target, -calls);
        }
    }
}

GArray *read_call_counts(struct reading *reading, bool of_libcalls)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    const struct call_counts counts = {reading, g_array_new(FALSE, FALSE, sizeof(struct call_site)),
                                       of_libcalls, groups, listed};
    for (uint32_t owner = 0; owner < MEMPROF_CALL_COUNT_TABLES; owner++)
        add_groups(&counts, run_table(reading->run, MEMPROF_CALL_COUNTS, owner));
    for (uint32_t owner = 0; owner < MEMPROF_CALL_COUNT_TABLES; owner++)
        add_call_counts(&counts, run_table(reading->run, MEMPROF_CALL_COUNTS, owner));
    return counts.sites;
}

struct memprof_room record_room(const struct run *run)
{
    struct cursor table = run_table(run, MEMPROF_ROOM, 0);
    struct memprof_room room = {.ram_bytes = cursor_u32(&table)};
    room.renewals = cursor_u32(&table);
    room.was_stopped = cursor_u32(&table);
    room.most_unmapped = cursor_u32(&table);
    for (size_t i = 0; i < MEMPROF_SKETCH_SIZE; i++)
        room.wanted[i] = (uint16_t)cursor_number(&table, sizeof(uint16_t));
    for (size_t i = 0; i < MEMPROF_SKETCH_SIZE; i++)
        room.arcs[i] = (uint16_t)cursor_number(&table, sizeof(uint16_t));
    return room;
}

/* The more keys fell in a place, the nearer their highest hash is to the top. The estimate's
   standard error is under a fifth, and this adds three of those. */
static double most_keys(const uint16_t *sketch)
{
    double gaps = 0;
    for (size_t i = 0; i < MEMPROF_SKETCH_SIZE; i++)
        gaps += 1 - sketch[i] / 65536.0;
    return gaps == MEMPROF_SKETCH_SIZE ? 0 : 1.6 * MEMPROF_SKETCH_SIZE * MEMPROF_SKETCH_SIZE / gaps;
}

/* Roughly the bytes that records can have of RAM. A buffer of events takes as much as the buckets
   of totals do. */
static double room_in(uint32_t ram, const struct reading *reading)
{
    double slab = MEMPROF_SLAB_BYTES(ram, reading->run->header.word_size);
    double slabs = (ram - ram / 16.0 - MEMPROF_ARCS_IN(ram) * 16.0 - 1400) /
                   (slab + sizeof(struct memprof_chunk));
    return slabs * slab;
}

static uint32_t enough_ram(const struct reading *reading)
{
    enum { STEP = 1024, MOST = 8 << 20, BLOCK_WORDS = 5 };
    enum { PARTLY_USED_SLABS = 16, SLABS_OF_A_TASK = 3 /* with its paths */ };
    const struct memprof_header *header = &reading->run->header;
    struct memprof_room room = record_room(reading->run);
    uint32_t ram = CLAMP(room.ram_bytes, STEP, MOST);
    double bytes = room_in(ram, reading) + most_keys(room.wanted) * MEMPROF_WANTED_UNIT +
                   (double)room.most_unmapped * BLOCK_WORDS * header->word_size;
    double arcs = header->lost[MEMPROF_LOST_CALLS] || header->lost[MEMPROF_LOST_CARRIES]
                      ? 1.5 * (MEMPROF_ARCS_IN(ram) + most_keys(room.arcs))
                      : 0;
    /* With events, arcs that do not fit in their table may as well wait in slabs. */
    double waiting_arcs =
        header->flags & MEMPROF_HAS_EVENTS
            ? 4.0 * sizeof(struct memprof_call_count) * header->lost[MEMPROF_LOST_CALLS]
            : INFINITY;
    for (ram = ram / STEP * STEP + STEP; ram < MOST; ram += STEP) {
        /* Slabs grow with the RAM, and paths leave an eighth of them alone. */
        double slab = MEMPROF_SLAB_BYTES(ram, header->word_size);
        double spare = room_in(ram, reading) * 7 / 8 - bytes - PARTLY_USED_SLABS * (slab - 128) -
                       (double)room.renewals * SLABS_OF_A_TASK * slab;
        if (MEMPROF_USED_RAM(ram) == ram &&
            spare >= (MEMPROF_ARCS_IN(ram) < arcs ? waiting_arcs : 0))
            break;
    }
    return ram;
}

void state_full_tables(struct reading *reading)
{
    uint32_t full = reading->run->header.full_tables;
    if (full >> MEMPROF_FULL_RAM & 1)
        builder_say(reading->builder, LIST_PROBLEMS,
                    "The firmware's recorder ran out of RAM: set MEMPROF_RAM to %" PRIu32 ".",
                    enough_ram(reading));
    if (full & ((1U << MEMPROF_FULL_EVENTS) - (1U << MEMPROF_FULL_BLOCKS)))
        builder_say(reading->builder, LIST_PROBLEMS,
                    "A table of the firmware was full: link it with this version of memprof.");
    if (full >> MEMPROF_FULL_EVENTS & 1)
        builder_say(
            reading->builder, LIST_PROBLEMS,
            "The firmware's buffer of events was full: use a faster transport, or raise %s.",
            record_room(reading->run).ram_bytes ? "MEMPROF_RAM" : "MEMPROF_EVENT_BYTES");
    if (full >> MEMPROF_NO_PRIVILEGE & 1)
        builder_say(reading->builder, LIST_PROBLEMS,
                    "Unprivileged code was not recorded. That needs a memprof_port_lock that works "
                    "without privilege and, under an MPU, the rule leaves-ram-open.");
    if (full >> MEMPROF_FULL_TAGS & 1)
        builder_say(reading->builder, LIST_PROBLEMS,
                    "Tags were nested too deeply, and the inner ones were left out.");
    if (full >> MEMPROF_NO_BLOCK_TABLE & 1)
        builder_say(
            reading->builder, LIST_PROBLEMS,
            "An allocator freed many blocks at once, which the minimal build and the events "
            "of version 1 cannot follow.");
}
