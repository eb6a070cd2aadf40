/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Firmware measures two depths, both with what probes add: that of its deepest frame with probes,
   and that of the worn paint. Neither need be on the path that is deepest in the plain build. So
   this tries each path of calls that ran and that is no deeper than the first, with whatever can
   follow it: code without probes, an interrupt or a task switch. The path cannot have needed more
   than those can take, nor more than the worn paint less its own probes' bytes. The peak is the
   most that any path may have needed. */
#include "config.h"

#include "load/firmware/plain-peaks.h"

#include "load/firmware/plain-graph.h"

/* Past this, any path counts as possible. */
enum { MOST_STEPS = 1 << 20 };

/* The end of a path. */
struct place {
    const struct plain_function *function;
    int64_t depth, growth; /* the depth has the growth in it */
    bool varies;           /* a frame may be of any size */
};

/* What may come on top of any path. */
struct interruption {
    int64_t bytes, growth;
};

struct search {
    const struct plain_graph *graph;
    int64_t probed, worn; /* without paint, the second is 0 */
    int64_t probe_bytes;  /* what the probes' own calls may wear below a frame */
    struct interruption interruption;
    GArray *path, *pending;   /* of places; the first is the deepest path's */
    GHashTable *least_growth; /* of the places that were reached */
    GHashTable *allocated;    /* from a function of that path to its bytes from alloca */

    int64_t peak, growth; /* the second is that of the path */
    int64_t reached;      /* the depth of the deepest */
    int64_t explained;    /* how much wear the paths can account for */
    /* The calls that can account for the wear: the first, and whether there are others. */
    const struct plain_function *caller;
    uint64_t callee;
    bool is_ambiguous;
};

static int64_t probe_bytes_of(struct reading *reading)
{
    enum { THUMB_BYTES = 96, OTHER_BYTES = 176 };
    return g_str_has_prefix(reading_name(reading, reading->run->header.target), "arm")
               ? THUMB_BYTES
               : OTHER_BYTES;
}

static bool has_worn_further(const struct search *search)
{
    return search->worn > search->probed + search->probe_bytes;
}

/* PLACE is followed by at most BYTES of code without probes. Where only probes have worn the paint,
   a call that would show can only have been made further out. */
static void try_end(struct search *search, struct place place, int64_t bytes)
{
    const struct interruption *more = &search->interruption;
    int64_t worn = MAX(search->worn, search->probed);
    int64_t end = (place.varies ? search->probed : place.depth) + bytes;
    int64_t limit =
        has_worn_further(search) || bytes <= 2 * search->probe_bytes ? worn : search->probed;
    end = MIN(end, limit);
    int64_t deepest = MAX(end, MIN(end + more->bytes, worn - more->growth));
    if (deepest - place.growth > search->peak) {
        search->peak = deepest - place.growth;
        search->growth = place.growth;
    }
    search->reached = MAX(search->reached, end);
    search->explained = MAX(search->explained, end + more->bytes + more->growth);
}

static void try_library(struct search *search, struct place place, const struct plain_call *call)
{
    if (search->worn == 0)
        return;
    try_end(search, place, call->bytes);
    int64_t end = (place.varies ? search->probed : place.depth) + call->bytes;
    if (end + search->interruption.bytes + search->probe_bytes < search->worn)
        return;
    search->is_ambiguous |=
        search->caller && (search->caller != place.function || search->callee != call->address);
    search->caller = place.function;
    search->callee = call->address;
}

static void reach(struct search *search, struct place place)
{
    uint64_t key = place.function->address << 32 | (uint32_t)place.depth << 1 | place.varies;
    gpointer growth;
    if (g_hash_table_lookup_extended(search->least_growth, &key, NULL, &growth) &&
        GPOINTER_TO_INT(growth) <= place.growth)
        return;
    g_hash_table_insert(search->least_growth, g_memdup2(&key, sizeof key),
                        GINT_TO_POINTER(place.growth));
    g_array_append_val(search->pending, place);
}

/* False if that would be deeper than probes have seen. */
static bool enter(const struct search *search, struct place *place,
                  const struct plain_function *callee)
{
    gpointer allocated = NULL;
    place->varies |= callee->varies &&
                     !g_hash_table_lookup_extended(search->allocated, callee, NULL, &allocated);
    place->function = callee;
    place->depth += callee->frame + callee->growth + GPOINTER_TO_UINT(allocated);
    place->growth += callee->growth;
    return place->depth <= search->probed;
}

/* A function's calls of itself are followed here, so that their count can limit them. */
static void enter_often(struct search *search, struct place place,
                        const struct plain_function *callee)
{
    uint64_t again = 0;
    for (guint i = 0; i < callee->calls->len && callee->frame + callee->growth > 0; i++) {
        const struct plain_call *call = &g_array_index(callee->calls, struct plain_call, i);
        again = call->callee == callee && !call->is_tail ? call->count : again;
    }
    for (uint64_t times = 0;
         times <= again && search->pending->len <= MOST_STEPS && enter(search, &place, callee);
         times++)
        reach(search, place);
}

static void follow_calls(struct search *search, struct place from)
{
    const struct plain_function *function = from.function;
    try_end(search, from, 0);
    for (guint i = 0; i < function->calls->len; i++) {
        const struct plain_call *call = &g_array_index(function->calls, struct plain_call, i);
        struct place place = from;
        if (call->is_tail) {
            place.depth = MAX(place.depth - function->frame - function->growth, 0);
            place.growth = MAX(place.growth - function->growth, 0);
        }
        if (!call->callee)
            try_library(search, place, call);
        else if (call->callee != function)
            enter_often(search, place, call->callee);
    }
}

static void try_paths(struct search *search)
{
    g_autoptr(GArray) pending = search->pending = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_autoptr(GHashTable) least_growth =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    search->least_growth = least_growth;
    for (guint i = 0; i < search->path->len; i++) {
        struct place place = g_array_index(search->path, struct place, i);
        try_end(search, place, 0);
        if (place.function)
            reach(search, place);
    }
    uint64_t steps = 0;
    for (guint next = 0; next < pending->len; next++) {
        struct place place = g_array_index(pending, struct place, next);
        steps += place.function->calls->len;
        if (steps + pending->len > MOST_STEPS) {
            try_end(search, (struct place){.varies = true}, search->worn ? ANY_DEPTH : 0);
            search->is_ambiguous = true;
            return;
        }
        follow_calls(search, place);
    }
    /* The rest of a path that was cut short leads through calls that the graph lacks. */
    if (search->reached < search->probed) {
        struct place last = {.depth = search->probed};
        if (search->path->len > 0)
            last.growth = g_array_index(search->path, struct place, search->path->len - 1).growth;
        try_end(search, last, 0);
    }
}

static void read_path(struct search *search, struct reading *reading,
                      const struct short_context *context)
{
    struct frame_list frames = {context->frames, .records = context->record.stack_peak_frames};
    struct place place = {0};
    /* The inner frames may have had no room. */
    for (struct memprof_short_frame frame;
         search->path->len < MOST_STEPS && next_short_frame(&frames, &frame) && frame.function;) {
        uint64_t address = frame.function;
        int64_t bytes = frame.bytes;
        const struct plain_function *function = place.function =
            plain_function_at(search->graph, reading, address);
        place.depth += bytes;
        place.growth += CLAMP(frame_growth_at(reading, address), 0, bytes);
        g_array_append_val(search->path, place);
        if (function && function->varies)
            g_hash_table_insert(
                search->allocated, (gpointer)function,
                GUINT_TO_POINTER(MAX(bytes - function->frame - function->growth, 0)));
    }
    search->is_ambiguous = place.depth < search->probed;
}

static void name_callee(const struct search *search, struct stack_use *use)
{
    for (guint i = 0; i < search->path->len && !search->is_ambiguous && search->callee; i++) {
        const struct place *place = &g_array_index(search->path, struct place, i);
        if (place->function == search->caller) {
            use->calling_frames = i + 1;
            use->callee = search->callee;
        }
    }
}

/* Returns the most that the context can need, with the growth of its outermost frames that is sure
   to come with it. */
static struct interruption find_peak(struct reading *reading, const struct plain_graph *graph,
                                     struct short_context *context, struct interruption more)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_autoptr(GHashTable) allocated = g_hash_table_new(NULL, NULL);
    struct search search = {graph,
                            (int64_t)context->record.stack_peak_bytes,
                            (int64_t)context->worn_bytes,
                            probe_bytes_of(reading),
                            more,
                            path,
                            .allocated = allocated};
    read_path(&search, reading, context);
    try_paths(&search);
    /* A handler without probes leaves no other trace. */
    int64_t unexplained = search.worn - search.explained;
    if (unexplained > search.probe_bytes) {
        search.interruption.bytes +=
            unexplained <= search.probe_bytes + graph->switch_bytes ? unexplained : ANY_DEPTH;
        search.is_ambiguous = true;
        try_paths(&search);
    }
    context->use.record.peak_bytes = (uint64_t)(search.probed > 0 ? search.peak : search.worn);
    if (has_worn_further(&search) && more.bytes <= graph->switch_bytes)
        name_callee(&search, &context->use);
    if (context->record.kind != MEMPROF_INTERRUPT || path->len == 0)
        return (struct interruption){0};
    int64_t probed_peak = search.peak;
    search.worn = ANY_DEPTH;
    try_paths(&search);
    int64_t least_growth = g_array_index(path, struct place, 0).growth;
    return (struct interruption){search.peak,
                                 search.peak > probed_peak ? least_growth : search.growth};
}

/* Each handler may interrupt all the others. A Cortex-M runs them on the main stack. */
static void search_all(struct reading *reading, const struct plain_graph *graph,
                       struct short_context *contexts, size_t count)
{
    struct interruption handlers = {0};
    for (size_t i = 0; i < count; i++) {
        if (contexts[i].record.kind != MEMPROF_INTERRUPT)
            continue;
        struct interruption one = find_peak(reading, graph, &contexts[i], (struct interruption){0});
        handlers.growth = handlers.bytes > 0 ? MIN(handlers.growth, one.growth) : one.growth;
        handlers.bytes += one.bytes + graph->exception_bytes;
    }
    for (size_t i = 0; i < count; i++) {
        struct interruption more = handlers;
        if (contexts[i].record.kind == MEMPROF_TASK)
            more = (struct interruption){
                graph->switch_bytes + (graph->is_cortex_m ? 0 : more.bytes), 0};
        if (contexts[i].record.kind != MEMPROF_INTERRUPT)
            find_peak(reading, graph, &contexts[i], more);
    }
}

/* The answers become a table of the run, so that a packed capture needs no ELF file. */
static void add_answers(struct reading *reading, struct short_context *contexts, size_t count)
{
    bool has_peaks = false;
    for (size_t i = 0; i < count; i++)
        has_peaks |= contexts[i].record.stack_peak_bytes > 0;
    struct plain_graph *graph = has_peaks ? plain_graph_new(reading) : NULL;
    if (!graph)
        return;
    search_all(reading, graph, contexts, count);
    plain_graph_free(graph);
    GByteArray *answers = run_add_table(reading->run, HOST_PLAIN_PEAKS);
    for (size_t i = 0; i < count; i++) {
        put_uleb(answers, contexts[i].use.record.peak_bytes);
        put_uleb(answers, contexts[i].use.calling_frames);
        put_uleb(answers, contexts[i].use.callee);
    }
    put_number(answers, UINT8_MAX, 1, false);
}

void find_plain_peaks(struct reading *reading, struct short_context *contexts, size_t count)
{
    struct cursor answers = run_table(reading->run, HOST_PLAIN_PEAKS, 0);
    if (cursor_left(&answers) == 0)
        add_answers(reading, contexts, count);
    answers = run_table(reading->run, HOST_PLAIN_PEAKS, 0);
    bool has_answers = cursor_left(&answers) > 0;
    for (struct short_context *context = contexts; context < contexts + count; context++) {
        struct stack_use *use = &context->use;
        uint64_t probed = context->record.stack_peak_bytes, worn = context->worn_bytes;
        use->knows_growth = has_answers;
        use->record.peak_bytes = cursor_uleb(&answers);
        use->calling_frames = (uint32_t)cursor_uleb(&answers);
        use->callee = cursor_uleb(&answers);
        /* With no paint left, nothing tells how much further it went. */
        if (has_answers ? use->record.size > 0 && worn >= use->record.size
                        : probed == 0 || context->record.kind == MEMPROF_TASK ||
                              worn > probed + (uint64_t)probe_bytes_of(reading))
            use->record.peak_bytes = MAX(use->record.peak_bytes, worn);
    }
}
