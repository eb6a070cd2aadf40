/* SPDX-License-Identifier: 0BSD */
#include "strand.h"

#include "crowd.h"
#include "process.h"
#include "signals.h"
#include "stack.h"
#include "trace.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(sizeof(struct memprof_slot) == MEMPROF_SLOT_WORDS * sizeof(void *) &&
                   offsetof(struct memprof_slot, context) ==
                       MEMPROF_SLOT_CONTEXT * sizeof(void *) &&
                   offsetof(struct memprof_context, stack_limit) ==
                       MEMPROF_CONTEXT_STACK_LIMIT * sizeof(void *),
               "the plugin knows these fields by number");

enum {
    /* Up to this many, every thread keeps a record of its own. */
    REUSE_FROM = 64,
    REUSE_TRIES = 4,
    SLOTS_A_STEP = 96
};

struct memprof_strand memprof_no_strand = {
    .probes = &MEMPROF_ABI(no_context), .in_allocator = UINTPTR_MAX, .recording = true};

__thread struct memprof_strand *memprof_strand = &memprof_no_strand;
static __thread struct memprof_strand *thread_strand;
static __thread bool refused;

struct memprof_strand *memprof_strands;
static struct memprof_table records = {
    .kind = MEMPROF_CONTEXTS, .capacity = 16 << 20, .used = sizeof(struct memprof_context_record)};
static struct memprof_table size_counts = {.kind = MEMPROF_SIZES, .capacity = 64 << 20};
static uint32_t strand_count;
/* How often the tables were halved to make room for more strands. */
static unsigned halvings;
/* By kind: those that have ended. The latest comes first, so early ones keep their records. */
static struct memprof_strand *ended[MEMPROF_TASK + 1];
static pthread_key_t exit_key;
static bool has_exit_key;

/* Hold the lock. */
static void offer_for_reuse(struct memprof_strand *strand)
{
    if (strand->is_offered || strand->is_abandoned || strand->index == 1)
        return;
    strand->next_ended = ended[strand->record->kind];
    ended[strand->record->kind] = strand;
    strand->is_offered = true;
}

static void on_thread_exit(void *data)
{
    struct memprof_strand *strand = data;
    memprof_lock();
    prctl(PR_GET_NAME, strand->record->name);
    strand->record->ended = 1;
    offer_for_reuse(strand);
    memprof_unlock();
    /* pthread_exit and cancellation pop nothing. */
    strand->probes->top = memprof_first_slot(strand);
    memprof_trace_end();
    memprof_sampling_thread_ends();
}

void memprof_strands_start(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    memprof_counters_start();
}

/* Probes read the slot at the end, too. */
static size_t size_with_more_slots(const struct memprof_strand *strand)
{
    return (size_t)((char *)(strand->probes->end + SLOTS_A_STEP + 1) - strand->slots.base);
}

static bool add_slots(struct memprof_strand *strand)
{
    if (!memprof_table_ensure(&strand->slots, size_with_more_slots(strand)))
        return false;
    for (size_t i = 0; i <= SLOTS_A_STEP; i++)
        strand->probes->end[i] = (struct memprof_slot){.context = strand->probes,
                                                       .path = (uintptr_t)&strand->root,
                                                       .stack_limit = UINTPTR_MAX};
    strand->probes->end += SLOTS_A_STEP;
    return true;
}

static void shrink(struct memprof_strand *strand, size_t divisor)
{
    if (strand->is_in_crowd)
        return;
    memprof_table_shrink(&strand->slots, strand->slots.capacity / divisor);
    memprof_table_shrink(&strand->stack_peak, strand->stack_peak.capacity / divisor);
}

void memprof_strands_shrink(size_t divisor)
{
    memprof_counters_shrink(divisor);
    for (struct memprof_strand *strand = memprof_strands; strand; strand = strand->next)
        shrink(strand, divisor);
}

/* The parts of a strand's pages, in order. */
struct layout {
    size_t head, slots, stack_peak;
    size_t arena, signal_stack; /* in the crowd, where they can have no mappings */
};

static size_t size_of(struct layout layout)
{
    return layout.head + layout.slots + layout.stack_peak + layout.arena + layout.signal_stack;
}

static struct layout lay_out(bool is_in_crowd)
{
    enum { CROWD_ARENA = 64 << 10 };
    size_t slots = strand_count == 0 ? 1 << 30 : is_in_crowd ? 1 << 26 : 1 << 27;
    return (struct layout){
        memprof_whole_pages(sizeof(struct memprof_strand) +
                            (sizeof(struct memprof_shortcut) << MEMPROF_SHORTCUT_BITS) +
                            sizeof(struct memprof_slot)),
        memprof_affordable(slots >> halvings), memprof_affordable(slots / 2 >> halvings),
        is_in_crowd ? memprof_whole_pages(CROWD_ARENA) : 0,
        is_in_crowd ? memprof_signal_stack_size() : 0};
}

/* Strands aim at an eighth of the address space, and never take half: the program comes first. */
static bool make_room(bool is_in_crowd)
{
    enum { FEW = 16, FEWEST_SLOT_BYTES = 32 << 10 };
    if (strand_count < FEW)
        return true;
    struct layout layout = lay_out(is_in_crowd);
    uint64_t share = memprof_address_space() / strand_count;
    size_t size = size_of(layout) + memprof_counters_size();
    if (size <= share / 8 || layout.slots <= FEWEST_SLOT_BYTES)
        return size <= share / 2;
    halvings++;
    memprof_counters_shrink(2);
    for (struct memprof_strand *strand = memprof_strands; strand->index > 1; strand = strand->next)
        shrink(strand, 2);
    return true;
}

static char *take_pages(struct layout layout, bool is_in_crowd)
{
    if (is_in_crowd)
        return memprof_crowd_take(size_of(layout), memprof_whole_pages(1));
    char *pages = memprof_map(size_of(layout), PROT_NONE);
    if (!pages || memprof_make_writable(pages, layout.head))
        return pages;
    munmap(pages, size_of(layout));
    return NULL;
}

static struct memprof_strand *build_strand(void)
{
    bool is_in_crowd = memprof_crowd_includes(strand_count + 1);
    if (strand_count == MEMPROF_MOST_STRANDS || !make_room(is_in_crowd))
        return NULL;
    struct layout layout = lay_out(is_in_crowd);
    char *pages = take_pages(layout, is_in_crowd);
    memprof_count *sizes =
        pages ? memprof_table_append(&size_counts, MEMPROF_SIZE_CLASSES * sizeof *sizes) : NULL;
    struct memprof_context_record *record =
        sizes ? memprof_table_append(&records, sizeof *record) : NULL;
    if (!record) {
        if (pages && !is_in_crowd)
            munmap(pages, size_of(layout));
        return NULL;
    }
    struct memprof_strand *strand = (struct memprof_strand *)pages;
    char *slots = pages + layout.head, *stack_peak = slots + layout.slots;
    char *arena = stack_peak + layout.stack_peak;
    uint32_t index = ++strand_count;
    *strand = (struct memprof_strand){
        .probes = (struct memprof_context *)record->probe_state,
        .index = index,
        .sizes = sizes,
        .record = record,
        .slots = {slots, layout.slots, .owner = index, .kind = MEMPROF_SLOTS, is_in_crowd},
        .stack_peak = {stack_peak, layout.stack_peak, .owner = index, .kind = MEMPROF_STACK_PEAK,
                       is_in_crowd},
        .arena = {arena, layout.arena},
        .next = memprof_strands,
        .is_in_crowd = is_in_crowd};
    if (is_in_crowd) {
        strand->sampler.signal_stack =
            (stack_t){.ss_sp = arena + layout.arena, .ss_size = layout.signal_stack};
        memprof_lose(MEMPROF_LOST_CROWD);
    }
    struct memprof_slot *first = memprof_first_slot(strand);
    first[-1] = (struct memprof_slot){MEMPROF_SITE_PATH_KNOWN | MEMPROF_SITE_IN_PEAK, UINTPTR_MAX,
                                      strand->probes, (uintptr_t)&strand->root, UINTPTR_MAX};
    strand->limits_end = first;
    *strand->probes = (struct memprof_context){.top = first, .end = first};
    record->slots = (uintptr_t)first;
    if (!add_slots(strand))
        return NULL;
    memprof_strands = strand;
    return strand;
}

bool memprof_strand_add_slots(struct memprof_strand *strand)
{
    if (!memprof_table_ensure(&strand->slots, size_with_more_slots(strand)))
        return false;
    memprof_lock();
    bool added = add_slots(strand);
    memprof_unlock();
    return added;
}

/* A thread frees memory to its last instruction, after every destructor: only
   the kernel knows when it is gone. */
static bool is_over(const struct memprof_strand *strand)
{
    return strand->is_free ||
           (strand->thread && syscall(SYS_tgkill, getpid(), strand->thread, 0) != 0 &&
            errno == ESRCH);
}

/* A thread that ran no destructors has not said that it ended. Each call asks about one more. */
static void look_for_silent_end(void)
{
    static struct memprof_strand *cursor;
    cursor = cursor && cursor->next ? cursor->next : memprof_strands;
    if (cursor && !cursor->is_offered && is_over(cursor))
        offer_for_reuse(cursor);
}

static struct memprof_strand *find_reusable(enum memprof_context_kind kind, uint32_t tries)
{
    look_for_silent_end();
    for (struct memprof_strand **place = &ended[kind], *strand; (strand = *place) && tries > 0;
         place = &strand->next_ended, tries--) {
        if (is_over(strand)) {
            *place = strand->next_ended;
            strand->is_offered = false;
            return strand;
        }
    }
    return NULL;
}

static void set_name(struct memprof_context_record *record, const char *name)
{
    size_t length = strnlen(name, sizeof record->name - 1);
    memcpy(record->name, name, length);
    record->name[length] = '\0';
}

void memprof_strands_rename(int thread, const char *name)
{
    struct memprof_context_record *record = (struct memprof_context_record *)records.base;
    for (uint32_t index = 1; index <= strand_count; index++)
        if (record[index].system_id == (uint32_t)thread && !record[index].ended)
            set_name(&record[index], name);
}

struct memprof_strand *memprof_strand_create(enum memprof_context_kind kind, const char *name)
{
    memprof_lock();
    struct memprof_strand *strand = NULL;
    if (strand_count >= REUSE_FROM)
        strand = find_reusable(kind, REUSE_TRIES);
    if (!strand)
        strand = build_strand();
    if (!strand)
        strand = find_reusable(kind, strand_count);
    if (strand) {
        strand->probes->top = memprof_first_slot(strand);
        memprof_stack_reset(strand);
        memprof_counters_return(strand, 0);
        strand->in_allocator = strand->tag_depth = 0;
        strand->recording = strand->interrupts_allocator = strand->is_free = false;
        strand->latest_block = strand->latest_pool_block = strand->allocator_calls = NULL;
        strand->thread = kind == MEMPROF_THREAD ? (int)syscall(SYS_gettid) : 0;
        strand->record->system_id = (uint32_t)strand->thread;
        strand->record->kind = (uint8_t)kind;
        strand->record->ended = 0;
        strand->record->lives++;
        set_name(strand->record, name ? name : "");
    }
    memprof_unlock();
    return strand;
}

void memprof_strand_release(struct memprof_strand *strand)
{
    memprof_lock();
    strand->probes->top = memprof_first_slot(strand);
    strand->record->ended = 1;
    strand->is_free = true;
    offer_for_reuse(strand);
    memprof_unlock();
}

void memprof_strand_switch(struct memprof_strand *strand)
{
    if (!strand)
        strand = thread_strand ? thread_strand : &memprof_no_strand;
    memprof_trace_suspend();
    memprof_strand = strand;
    memprof_thread_state_set(strand->probes);
    if (thread_strand)
        thread_strand->sampler.running = strand;
    memprof_trace_resume();
}

void memprof_strand_detach(void)
{
    memprof_strand_switch(&memprof_no_strand);
}

struct memprof_strand *memprof_thread_strand(void)
{
    if (!thread_strand) {
        char name[16] = "";
        prctl(PR_GET_NAME, name);
        thread_strand = memprof_strand_create(MEMPROF_THREAD, name);
        if (thread_strand && has_exit_key)
            pthread_setspecific(exit_key, thread_strand);
    }
    return thread_strand;
}

struct memprof_strand *memprof_strand_attach(void)
{
    if (refused || memprof_holds_lock())
        return NULL;
    memprof_lock();
    refused = !memprof_process_start(NULL) || !memprof_thread_strand();
    memprof_header->flags &= (uint8_t)~MEMPROF_SEALED;
    memprof_strand_switch(NULL);
    if (!refused)
        memprof_sampling_thread_begins();
    memprof_unlock();
    return thread_strand;
}

void memprof_strands_after_fork(void)
{
    ended[MEMPROF_THREAD] = NULL;
    for (struct memprof_strand *strand = memprof_strands; strand; strand = strand->next) {
        if (strand == thread_strand) {
            strand->thread = getpid();
            strand->record->system_id = (uint32_t)strand->thread;
        } else if (strand->thread) {
            /* It may have been halfway through anything. */
            strand->is_abandoned = true;
            memprof_strand_release(strand);
        }
    }
}

static void read_thread_name(struct memprof_strand *strand)
{
    char path[sizeof "/proc/self/task/4294967295/comm"], name[sizeof strand->record->name];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/comm", strand->thread);
    size_t length = memprof_read_file(path, name, sizeof name);
    if (length > 0) {
        name[length - 1] = '\0';
        set_name(strand->record, name);
    }
}

bool memprof_strands_finish(void)
{
    bool alone = true;
    for (struct memprof_strand *strand = memprof_strands; strand; strand = strand->next) {
        if (strand == thread_strand) {
            prctl(PR_GET_NAME, strand->record->name);
        } else if (strand->thread && !is_over(strand)) {
            read_thread_name(strand);
            alone = false;
        }
    }
    return alone;
}
