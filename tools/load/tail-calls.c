/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/tail-calls.h"

#include "capture/limits.h"
#include "load/firmware.h"

#include <memprof/abi.h>

enum { LONGEST_CHAIN = 16, MOST_CALLS_TRIED = 1 << 12 };

struct tail_call {
    struct memprof_frame_key site, function_alone;
    uint32_t caller;
    uint32_t callee; /* 0 if any function may run next */
    uint16_t mark;
    bool is_indirect, restarts_marks;
};

/* What is known of the frames that one search is about. */
struct question {
    uint32_t start; /* the function that was called, or 0 */
    uint32_t goal;
    uint16_t marks;
    uint8_t ignores_marks;
    /* Code without probes calls back again and again, so the marks may be an earlier call's. */
    uint8_t marks_may_be_stale;
};

struct chain {
    const struct tail_call *calls[LONGEST_CHAIN];
    unsigned length;
};

struct answer {
    struct question question;
    struct chain chain;
    bool is_found;
    bool is_exact; /* the chain leaves just the marks that were seen */
    /* Where other chains fit as well: */
    uint32_t unsure_sites; /* a bit for each call that they make from another line */
    bool is_cut;           /* they go on through other functions */
};

/* In firmware: how a function was entered with one return address. */
struct arrivals {
    uint64_t key;         /* first, for g_int64_hash */
    int64_t direct_calls; /* its entries, less the tail calls of it */
    uint32_t site;        /* of one of those, or 0 */
    bool has_other_sites, has_other_callers;
};

struct tail_calls {
    GPtrArray *all;
    GHashTable *by_caller, *by_mark; /* to arrays of tail_call */
    GHashTable *answers;
    GHashTable *arrivals;
};

static guint hash_question(gconstpointer data)
{
    const struct question *question = data;
    return (question->start * 65599 + question->goal) * 65599 + question->marks;
}

static gboolean equal_questions(gconstpointer one, gconstpointer other)
{
    return memcmp(one, other, sizeof(struct question)) == 0;
}

static void add_to_list(GHashTable *lists, uint32_t key, struct tail_call *call)
{
    if (!g_hash_table_contains(lists, GUINT_TO_POINTER(key)))
        g_hash_table_insert(lists, GUINT_TO_POINTER(key), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(lists, GUINT_TO_POINTER(key)), call);
}

static bool has_probes(const struct reading *reading, uint32_t function)
{
    return ITEM(reading->builder, LIST_FUNCTIONS, struct function, function)->probed;
}

static void add_call(struct reading *reading, uint32_t counters, const struct site *site)
{
    struct tail_call *call = g_new(struct tail_call, 1);
    *call = (struct tail_call){
        .site = {counters + site->counter * MEMPROF_COUNTER_SIZE, 0, MEMPROF_KEY_SITE},
        .function_alone = {counters, 0, MEMPROF_KEY_SITE},
        .mark = (uint16_t)(site->flags >> MEMPROF_CALL_MARK_SHIFT),
        .is_indirect = site->flags & MEMPROF_CALL_INDIRECT,
        .restarts_marks = site->flags & MEMPROF_CALL_RESTARTS_MARKS};
    const struct key_frames *frames = key_frames(reading, call->site);
    call->caller = frames->function;
    call->callee = has_probes(reading, frames->callee) ? frames->callee : 0;
    g_ptr_array_add(reading->tail_calls->all, call);
    add_to_list(reading->tail_calls->by_caller, call->caller, call);
    add_to_list(reading->tail_calls->by_mark, call->mark, call);
}

static bool leaves_function(const struct site *site)
{
    return (site->flags & (MEMPROF_CALL_TAIL | MEMPROF_CALL_EXPANDED)) == MEMPROF_CALL_TAIL &&
           !(site->flags & MEMPROF_CALL_CONTINUES && site->scope == 0);
}

/* The start of the function that has this address, or 0. */
static uint32_t function_start(struct reading *reading, uint32_t address)
{
    struct memprof_frame_key key = {address, 0, MEMPROF_KEY_FUNCTION};
    const struct symbol *symbol =
        symbol_table_at(&reading_binary(reading, 0)->symbols, key_address(key));
    return symbol ? (uint32_t)symbol->start : 0;
}

/* The lowest bit of a return address is a flag of the probes. */
static uint64_t arrivals_key(struct reading *reading, uint32_t caller, uint32_t address)
{
    return (uint64_t)(caller / 2) << 32 | function_start(reading, address);
}

static struct arrivals *take_arrivals(struct reading *reading, uint32_t caller, uint32_t address)
{
    GHashTable *all = reading->tail_calls->arrivals;
    struct arrivals none = {.key = arrivals_key(reading, caller, address)};
    if (!g_hash_table_contains(all, &none))
        g_hash_table_add(all, g_memdup2(&none, sizeof none));
    builder_within(reading->builder, g_hash_table_size(all), MAX_RECORDS, "call sites");
    return g_hash_table_lookup(all, &none);
}

static void count_arrivals(struct reading *reading, struct cursor table)
{
    while (more_records(reading, &table)) {
        struct memprof_call_count record = record_call_count(&table);
        if (record.callee == 0 || record.callee >= MEMPROF_GROUP)
            continue;
        if (record.target == 0 || record.target & 1)
            take_arrivals(reading, record.caller, record.callee)->direct_calls += ~record.countdown;
        if (record.target == 0 || !function_start(reading, record.target))
            continue;
        struct arrivals *arrivals = take_arrivals(reading, record.caller, record.target);
        arrivals->direct_calls -= ~record.countdown;
        if (!arrivals->site)
            arrivals->site = record.callee;
        arrivals->has_other_sites |= arrivals->site != record.callee;
        arrivals->has_other_callers |=
            function_start(reading, arrivals->site) != function_start(reading, record.callee);
    }
}

void add_counted_tail_callers(struct reading *reading, struct resolved_stack *stack,
                              uint32_t caller, uint32_t goal)
{
    const struct arrivals *chain[LONGEST_CHAIN];
    unsigned length = 0;
    for (; length < LONGEST_CHAIN; goal = chain[length++]->site) {
        uint64_t key = arrivals_key(reading, caller, goal);
        chain[length] = g_hash_table_lookup(reading->tail_calls->arrivals, &key);
        if (!chain[length] || !chain[length]->site || chain[length]->direct_calls != 0 ||
            chain[length]->has_other_callers)
            break;
    }
    while (length-- > 0) {
        struct memprof_frame_key key = {chain[length]->site, 0, MEMPROF_KEY_FUNCTION};
        resolved_stack_extend(reading, stack, key);
        key.kind = MEMPROF_KEY_RETURN;
        if (!chain[length]->has_other_sites)
            resolved_stack_extend(reading, stack, key);
    }
}

void read_tail_calls(struct reading *reading)
{
    GDestroyNotify free_list = (GDestroyNotify)g_ptr_array_unref;
    reading->tail_calls = g_new(struct tail_calls, 1);
    *reading->tail_calls = (struct tail_calls){
        g_ptr_array_new_with_free_func(g_free), g_hash_table_new_full(NULL, NULL, NULL, free_list),
        g_hash_table_new_full(NULL, NULL, NULL, free_list),
        g_hash_table_new_full(hash_question, equal_questions, g_free, NULL),
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    /* Until a flush, a transport brings only some of the counts. */
    if (record_room(reading->run).ram_bytes && !reading->run->header.lost[MEMPROF_LOST_CALLS])
        for (uint32_t owner = 0; owner < MEMPROF_CALL_COUNT_TABLES; owner++)
            count_arrivals(reading, run_table(reading->run, MEMPROF_CALL_COUNTS, owner));
    const GArray *owners = reading->counter_owners;
    for (uint32_t i = 0; i < owners->len && !reading_failed(reading); i++) {
        const struct counter_owner *owner = &g_array_index(owners, struct counter_owner, i);
        for (uint32_t j = 0; owner->function && j < owner->function->site_count; j++)
            if (leaves_function(&owner->function->sites[j]))
                add_call(reading, owner->offset, &owner->function->sites[j]);
    }
}

void tail_calls_free(struct tail_calls *tails)
{
    g_hash_table_unref(tails->arrivals);
    g_hash_table_unref(tails->answers);
    g_hash_table_unref(tails->by_caller);
    g_hash_table_unref(tails->by_mark);
    g_ptr_array_unref(tails->all);
    g_free(tails);
}

struct search {
    const struct tail_calls *tails;
    struct answer *answer;
    GPtrArray *marked; /* the calls whose mark was seen */
    struct chain chain;
    unsigned tried;
};

static void keep_what_is_common(struct answer *answer, const struct chain *other)
{
    unsigned common = 0;
    for (; common < MIN(answer->chain.length, other->length) &&
           answer->chain.calls[common]->caller == other->calls[common]->caller;
         common++)
        if (answer->chain.calls[common] != other->calls[common])
            answer->unsure_sites |= 1U << common;
    answer->is_cut |= common < MAX(answer->chain.length, other->length);
    answer->chain.length = common;
}

/* Marks overlap, so a chain that is longer than they require is no rival. */
static void consider(struct answer *answer, const struct chain *chain, uint16_t marks)
{
    const struct question *question = &answer->question;
    bool is_exact = question->ignores_marks || marks == question->marks;
    int lead = is_exact - answer->is_exact;
    if (lead == 0 && question->marks != 0)
        lead = (int)answer->chain.length - (int)chain->length;
    if (!answer->is_found || lead > 0)
        *answer = (struct answer){*question, *chain, .is_found = true, .is_exact = is_exact};
    else if (lead == 0)
        keep_what_is_common(answer, chain);
}

static bool may_come_next(const struct search *search, const struct tail_call *call)
{
    const struct question *question = &search->answer->question;
    for (unsigned i = 0; i < search->chain.length; i++)
        if (search->chain.calls[i] == call)
            return false;
    return question->ignores_marks ||
           (!(call->mark & ~question->marks) && !(call->restarts_marks && search->chain.length));
}

static bool reaches_goal(const struct question *question, const struct tail_call *call)
{
    if (call->callee == question->goal || (question->goal == 0 && question->marks != 0))
        return true;
    return call->callee == 0 &&
           (question->start != 0 || (call->is_indirect && !question->marks_may_be_stale));
}

static const GPtrArray *calls_of(const struct search *search, uint32_t function)
{
    return function ? g_hash_table_lookup(search->tails->by_caller, GUINT_TO_POINTER(function))
                    : search->marked;
}

// NOLINTNEXTLINE(misc-no-recursion): at most LONGEST_CHAIN deep
static void try_calls(struct search *search, const GPtrArray *calls, uint16_t marks)
{
    for (uint32_t i = 0; calls && i < calls->len && search->chain.length < LONGEST_CHAIN; i++) {
        const struct tail_call *call = calls->pdata[i];
        if (search->tried++ >= MOST_CALLS_TRIED)
            return;
        if (!may_come_next(search, call))
            continue;
        search->chain.calls[search->chain.length++] = call;
        if (reaches_goal(&search->answer->question, call))
            consider(search->answer, &search->chain, marks | call->mark);
        try_calls(search, calls_of(search, call->callee), marks | call->mark);
        search->chain.length--;
    }
}

static GPtrArray *calls_with_marks(const struct tail_calls *tails, unsigned marks)
{
    GPtrArray *calls = g_ptr_array_new();
    for (unsigned mark = marks; mark && calls->len < MOST_CALLS_TRIED; mark = (mark - 1) & marks) {
        GPtrArray *alike = __builtin_popcount(mark) == MEMPROF_MARK_BITS_SET
                               ? g_hash_table_lookup(tails->by_mark, GUINT_TO_POINTER(mark))
                               : NULL;
        if (alike)
            g_ptr_array_extend(calls, alike, NULL, NULL);
    }
    return calls;
}

static const struct answer *ask(struct tail_calls *tails, struct question question)
{
    struct answer *answer = g_hash_table_lookup(tails->answers, &question);
    if (answer)
        return answer;
    answer = g_new0(struct answer, 1);
    answer->question = question;
    g_hash_table_add(tails->answers, answer);
    g_autoptr(GPtrArray) marked = calls_with_marks(tails, question.marks);
    struct search search = {tails, answer, .marked = marked};
    try_calls(&search, calls_of(&search, question.start), 0);
    return answer;
}

static void add_chain(struct reading *reading, struct resolved_stack *stack,
                      const struct answer *answer)
{
    for (unsigned i = 0; i < answer->chain.length; i++) {
        const struct tail_call *call = answer->chain.calls[i];
        resolved_stack_extend(reading, stack,
                              answer->unsure_sites >> i & 1 ? call->function_alone : call->site);
    }
    if (!answer->is_cut)
        return;
    struct location unknown = {builder_string(reading->builder, ""),
                               .function =
                                   function_named(reading, "(tail calls)", NULL, NULL, NULL)};
    stack->node =
        builder_node(reading->builder, stack->node, builder_location(reading->builder, unknown));
    stack->site = NULL;
    stack->function = stack->allocator = 0;
}

static bool goes_through(const struct chain *chain, uint32_t function)
{
    for (unsigned i = 0; i < chain->length; i++)
        if (chain->calls[i]->caller == function)
            return true;
    return false;
}

void add_tail_callers(struct reading *reading, struct resolved_stack *stack, uint32_t goal)
{
    const struct key_frames *site = stack->site;
    struct question question = {.start =
                                    site && has_probes(reading, site->callee) ? site->callee : 0,
                                .goal = goal,
                                .marks = stack->tail_marks};
    stack->tail_marks = 0;
    question.marks_may_be_stale =
        !question.start && !(site && site->site_flags & MEMPROF_CALL_INDIRECT);
    if ((!question.marks && (!question.start || question.start == goal)) ||
        (question.marks_may_be_stale && !goal))
        return;
    const struct answer *answer = ask(reading->tail_calls, question);
    if (question.start && question.marks && !answer->is_exact) {
        /* A later call has begun the marks afresh, and only the site table tells the way to it. */
        const struct answer *end =
            ask(reading->tail_calls, (struct question){.goal = goal, .marks = question.marks});
        bool is_loop = answer->is_found && goes_through(&end->chain, question.start);
        if (end->is_exact && end->chain.length > 0 && end->chain.calls[0]->restarts_marks &&
            !is_loop) {
            struct question way = {question.start, end->chain.calls[0]->caller,
                                   .ignores_marks = true};
            if (way.goal != way.start)
                add_chain(reading, stack, ask(reading->tail_calls, way));
            answer = end;
        }
    }
    add_chain(reading, stack, answer);
}
