/* SPDX-License-Identifier: 0BSD */
#include "thread/context.h"

#include "sys/proc.h"
#include "sys/runtime_stack.h"
#include "thread/overflow.h"
#include "thread/stack.h"
#include "thread/stack_records.h"
#include "thread/stack_use.h"

#include <errno.h>
#include <string.h>

_Static_assert(offsetof(struct memprof_frame_record, site) ==
                       MEMPROF_RECORD_SITE * sizeof(void *) &&
                   sizeof(struct memprof_frame_record) ==
                       MEMPROF_RECORD_SITE * sizeof(void *) + MEMPROF_RECORD_BYTES_FROM_SITE &&
                   offsetof(struct memprof_thread, counters) ==
                       MEMPROF_THREAD_COUNTERS * sizeof(void *),
               "the plugin knows these fields by number");

enum {
    /* Up to this many, every thread keeps a record of its own. */
    REUSE_FROM = 64,
    REUSE_TRIES = 4
};

struct memprof_context memprof_no_context = {
    .counters.in_use = MEMPROF_NO_COUNTERS, .in_allocator = UINTPTR_MAX, .recording = true};

__thread struct memprof_context *memprof_running_context = &memprof_no_context;
static __thread struct memprof_context *thread_context;
static __thread bool refused;

_Atomic(struct memprof_context *) memprof_contexts;
static struct memprof_table records = {.kind = MEMPROF_CONTEXTS,
                                       .capacity = 16 << 20,
                                       .used = sizeof(struct memprof_context_record),
                                       .is_inherited = true};
static struct memprof_table size_counts = {.kind = MEMPROF_SIZES, .capacity = 64 << 20};
static uint32_t context_count;
/* How often the tables were halved to make room for more contexts. */
static unsigned halvings;
/* By kind: those that have ended. The latest comes first, so early ones keep their records. */
static struct memprof_context *ended[MEMPROF_TASK + 1];
static pthread_key_t exit_key;
static bool has_exit_key;

/* Hold the lock. */
static void offer_for_reuse(struct memprof_context *context)
{
    if (context->is_offered || context->is_abandoned || context->index == 1)
        return;
    context->next_ended = ended[context->record->kind];
    ended[context->record->kind] = context;
    context->is_offered = true;
}

static uintptr_t end_stack_use(uintptr_t context)
{
    memprof_stack_use_end((struct memprof_context *)context);
    return 0;
}

static void on_thread_exit(void *data)
{
    struct memprof_context *context = data;
    /* Our key is the first. Time is still recorded until the others have had their round. */
    static __thread bool has_ended;
    if (has_ended) {
        memprof_context_observer.thread_ends();
        return;
    }
    has_ended = true;
    if (context->stack_use.has_begun)
        memprof_under_lock(end_stack_use, (uintptr_t)context);
    memprof_lock();
    prctl(PR_GET_NAME, context->record->name);
    context->record->ended = 1;
    if (memprof_own_stack)
        memprof_own_stack->ended_at = (uintptr_t)__builtin_dwarf_cfa();
    offer_for_reuse(context);
    memprof_unlock();
    /* pthread_exit and cancellation pop nothing. */
    MEMPROF_ABI(thread).top = MEMPROF_LINK_EXTERNAL;
    pthread_setspecific(exit_key, context);
}

void memprof_contexts_start(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    memprof_counters_start();
}

static void shrink(struct memprof_context *context, size_t divisor)
{
    if (!context->is_overflow)
        memprof_table_shrink(&context->stack_peak, context->stack_peak.capacity / divisor);
}

void memprof_contexts_shrink(size_t divisor)
{
    memprof_counters_shrink(divisor);
    FOR_EACH_CONTEXT (context)
        shrink(context, divisor);
}

/* The parts of a context's pages, in order. */
struct layout {
    size_t head, stack_peak;
    size_t arena, signal_stack; /* of an overflow context, which can have no mappings */
};

static size_t size_of(struct layout layout)
{
    return layout.head + layout.stack_peak + layout.arena + layout.signal_stack;
}

static struct layout lay_out(bool is_overflow)
{
    enum { OVERFLOW_ARENA = 64 << 10 };
    size_t stack_peak = context_count == 0 ? 1 << 29 : is_overflow ? 1 << 25 : 1 << 26;
    return (struct layout){
        memprof_whole_pages(sizeof(struct memprof_context) +
                            (sizeof(struct memprof_path_cache_entry) << MEMPROF_PATH_CACHE_BITS)),
        memprof_affordable(stack_peak >> halvings),
        is_overflow ? memprof_whole_pages(OVERFLOW_ARENA) : 0,
        is_overflow ? memprof_signal_stack_size() : 0};
}

/* Contexts aim at an eighth of the address space, and never take half: the program comes first. */
static bool make_room(bool is_overflow)
{
    enum { FEW = 16, SMALLEST_STACK_PEAK = 16 << 10 };
    if (context_count < FEW)
        return true;
    struct layout layout = lay_out(is_overflow);
    uint64_t share = memprof_address_space() / context_count;
    size_t size = size_of(layout) + memprof_counters_size();
    if (size <= share / 8 || layout.stack_peak <= SMALLEST_STACK_PEAK)
        return size <= share / 2;
    halvings++;
    memprof_counters_shrink(2);
    for (struct memprof_context *context = memprof_contexts; context->index > 1;
         context = context->next)
        shrink(context, 2);
    return true;
}

static char *take_pages(struct layout layout, bool is_overflow)
{
    if (is_overflow)
        return memprof_overflow_take(size_of(layout), memprof_whole_pages(1));
    char *pages = memprof_map(size_of(layout), PROT_NONE);
    if (!pages || memprof_make_writable(pages, layout.head))
        return pages;
    munmap(pages, size_of(layout));
    return NULL;
}

static memprof_count *new_size_counts(void)
{
    return memprof_table_append(&size_counts, MEMPROF_SIZE_CLASSES * sizeof(memprof_count));
}

static struct memprof_context *build_context(void)
{
    bool is_overflow = memprof_overflow_includes(context_count + 1);
    if (context_count == MEMPROF_MOST_CONTEXTS || !make_room(is_overflow))
        return NULL;
    struct layout layout = lay_out(is_overflow);
    char *pages = take_pages(layout, is_overflow);
    memprof_count *sizes = pages ? new_size_counts() : NULL;
    struct memprof_context_record *record =
        sizes ? memprof_table_append(&records, sizeof *record) : NULL;
    if (!record) {
        if (pages && !is_overflow)
            munmap(pages, size_of(layout));
        return NULL;
    }
    struct memprof_context *context = (struct memprof_context *)pages;
    char *stack_peak = pages + layout.head, *arena = stack_peak + layout.stack_peak;
    uint32_t index = ++context_count;
    *context =
        (struct memprof_context){.index = index,
                                 .sizes = sizes,
                                 .record = record,
                                 .stack_peak = {stack_peak, layout.stack_peak, .owner = index,
                                                .kind = MEMPROF_STACK_PEAK, is_overflow},
                                 .arena = {arena, layout.arena},
                                 .next = memprof_contexts,
                                 .is_overflow = is_overflow};
    if (is_overflow) {
        context->sampler.signal_stack =
            (stack_t){.ss_sp = arena + layout.arena, .ss_size = layout.signal_stack};
        memprof_lose(MEMPROF_LOST_OVERFLOW);
    }
    memprof_contexts = context;
    return context;
}

/* A thread frees memory to its last instruction, after every destructor: only
   the kernel knows when it is gone. */
bool memprof_context_is_over(const struct memprof_context *context)
{
    return context->is_free ||
           (context->thread && syscall(SYS_tgkill, getpid(), context->thread, 0) != 0 &&
            errno == ESRCH);
}

/* A thread that ran no destructors has not said that it ended. Each call asks about one more. */
static void look_for_silent_end(void)
{
    static struct memprof_context *cursor;
    cursor = cursor && cursor->next ? cursor->next : memprof_contexts;
    if (cursor && !cursor->is_offered && memprof_context_is_over(cursor))
        offer_for_reuse(cursor);
}

static struct memprof_context *find_reusable(enum memprof_context_kind kind, uint32_t tries)
{
    look_for_silent_end();
    for (struct memprof_context **place = &ended[kind], *context; (context = *place) && tries > 0;
         place = &context->next_ended, tries--) {
        if (memprof_context_is_over(context)) {
            *place = context->next_ended;
            context->is_offered = false;
            return context;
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

void memprof_contexts_rename(int thread, const char *name)
{
    struct memprof_context_record *record = (struct memprof_context_record *)records.base;
    for (uint32_t index = 1; index <= context_count; index++)
        if (record[index].system_id == (uint32_t)thread && !record[index].ended)
            set_name(&record[index], name);
}

struct memprof_context *memprof_context_create(enum memprof_context_kind kind, const char *name)
{
    memprof_lock();
    struct memprof_context *context = NULL;
    if (context_count >= REUSE_FROM)
        context = find_reusable(kind, REUSE_TRIES);
    if (!context)
        context = build_context();
    if (!context)
        context = find_reusable(kind, context_count);
    if (context) {
        context->running_in = NULL;
        memprof_counters_return(context, 0);
        context->in_allocator = context->tag_depth = 0;
        context->recording = context->interrupts_allocator = context->is_free = false;
        context->latest = (struct memprof_latest_blocks){0};
        context->allocator_calls = NULL;
        context->thread = kind == MEMPROF_THREAD ? (int)syscall(SYS_gettid) : 0;
        memprof_stack_reset(context);
        context->record->last_path = 0;
        context->record->system_id = (uint32_t)context->thread;
        context->record->kind = (uint8_t)kind;
        context->record->ended = 0;
        context->record->lives++;
        set_name(context->record, name ? name : "");
    }
    memprof_unlock();
    return context;
}

void memprof_context_release(struct memprof_context *context)
{
    memprof_lock();
    context->record->ended = 1;
    context->is_free = true;
    offer_for_reuse(context);
    memprof_unlock();
}

/* A thread has frames before it has a context, and after. */
static void hand_over_top(struct memprof_context *from, struct memprof_context *to)
{
    struct memprof_thread *thread = &MEMPROF_ABI(thread);
    if (from != &memprof_no_context) {
        from->top = thread->top;
        atomic_store_explicit(&from->running_in, NULL, memory_order_release);
    }
    if (to == &memprof_no_context)
        return;
    if (from != &memprof_no_context)
        thread->top = to->top;
    atomic_store_explicit(&to->running_in, thread, memory_order_release);
}

void memprof_context_switch(struct memprof_context *context)
{
    if (!context)
        context = thread_context ? thread_context : &memprof_no_context;
    memprof_context_observer.before_switch();
    hand_over_top(memprof_running_context, context);
    memprof_running_context = context;
    if (unlikely(!memprof_own_stack) && context->thread && memprof_holds_lock())
        memprof_stack_record_begin(context);
    memprof_thread_state_update();
    if (thread_context)
        atomic_store_explicit(&thread_context->sampler.running, context, memory_order_relaxed);
    memprof_context_observer.after_switch();
}

void memprof_context_detach(void)
{
    memprof_context_switch(&memprof_no_context);
}

struct memprof_context *memprof_thread_context(void)
{
    if (!thread_context) {
        char name[16] = "";
        prctl(PR_GET_NAME, name);
        thread_context = memprof_context_create(MEMPROF_THREAD, name);
        if (thread_context)
            memprof_stack_record_begin(thread_context);
        if (thread_context && has_exit_key)
            pthread_setspecific(exit_key, thread_context);
    }
    return thread_context;
}

static uintptr_t attach(MEMPROF_UNUSED uintptr_t argument)
{
    refused = !memprof_context_observer.start_runtime() || !memprof_thread_context();
    memprof_storage_unseal();
    memprof_context_switch(NULL);
    if (!refused)
        memprof_context_observer.thread_begins();
    return (uintptr_t)thread_context;
}

struct memprof_context *memprof_context_attach(void)
{
    if (refused || memprof_holds_lock())
        return NULL;
    return (struct memprof_context *)memprof_under_lock(attach, 0);
}

static bool survives_fork(const struct memprof_context *context)
{
    return context == thread_context || !(context->thread || context->is_free);
}

static void start_counting_again(struct memprof_context *context)
{
    context->stack_limit = UINTPTR_MAX;
    context->record->last_path = 0;
    memprof_count *sizes = new_size_counts();
    context->sizes = sizes ? sizes : context->sizes;
    context->record->lives = 1;
    context->until_tick = context->tick_interval = 0;
}

void memprof_contexts_after_fork(void)
{
    memset(ended, 0, sizeof ended);
    FOR_EACH_CONTEXT (context) {
        context->record->stack_peak_bytes = context->record->stack_peak_frames = 0;
        memprof_stack_use_after_fork(context);
        context->is_offered = false;
        /* It may have been halfway through anything. */
        context->is_abandoned = !survives_fork(context);
        memprof_counters_after_fork(context);
        if (context->is_abandoned) {
            memprof_context_release(context);
            context->record->kind = 0;
        } else {
            start_counting_again(context);
        }
    }
    if (thread_context) {
        thread_context->thread = getpid();
        thread_context->record->system_id = (uint32_t)thread_context->thread;
    }
    memprof_thread_state_update();
}

static void read_thread_name(struct memprof_context *context)
{
    char name[sizeof context->record->name];
    size_t length = memprof_read_thread_file(context->thread, "comm", name, sizeof name);
    if (length > 0) {
        name[length - 1] = '\0';
        set_name(context->record, name);
    }
}

bool memprof_contexts_finish(void)
{
    bool alone = true;
    FOR_EACH_CONTEXT (context) {
        if (context == thread_context) {
            prctl(PR_GET_NAME, context->record->name);
        } else if (context->thread && !memprof_context_is_over(context)) {
            read_thread_name(context);
            alone = false;
        }
    }
    return alone;
}
