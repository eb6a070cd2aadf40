/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sampled time. A sample has frame records and an address, and neither is enough: a leaf has
   no record, a tail caller has given its record up, and a record's site is stale between calls. */
#include "config.h"

#include "capture/limits.h"
#include "load/firmware.h"
#include "load/frames/unwound.h"
#include "load/reading.h"

/* A path of the run, with the frames that the heap's paths leave out. */
struct spot {
    struct resolved_stack stack;
    struct memprof_frame_key caller; /* a RETURN frame key in code that has no frame yet */
    bool is_not_sampled;
    bool in_libcall; /* on bare metal */
};

struct sampler {
    struct reading *reading;
    GArray *records;  /* of memprof_path */
    GPtrArray *spots; /* by record; null until needed */
};

static struct function *function_of(const struct sampler *sampler, uint32_t index)
{
    return ITEM(sampler->reading->builder, LIST_FUNCTIONS, struct function, index);
}

static void add_location(struct sampler *sampler, struct resolved_stack *stack, uint32_t location)
{
    stack->node = builder_node(sampler->reading->builder, stack->node, location);
}

static void add_frames(struct sampler *sampler, struct resolved_stack *stack,
                       const struct key_frames *frames)
{
    for (uint32_t i = 0; i < frames->location_count; i++)
        add_location(sampler, stack, frames->locations[i]);
}

/* A frame whose line is not known. */
static void add_function(struct sampler *sampler, struct resolved_stack *stack, uint32_t index)
{
    const struct function *function = function_of(sampler, index);
    struct location location = {function->file, function->line, .function = index};
    add_location(sampler, stack, builder_location(sampler->reading->builder, location));
}

/* Adds the frames between the stack's last site and code that runs in GOAL. Returns the function
   without probes that they end by calling, or 0. */
static uint32_t follow_site(struct sampler *sampler, struct resolved_stack *stack, uint32_t goal)
{
    add_frames_up_to(sampler->reading, stack, goal);
    uint32_t callee = stack->site ? stack->site->callee : 0;
    return callee == goal || function_of(sampler, callee)->probed ? 0 : callee;
}

static bool is_runtime(const struct sampler *sampler, uint32_t module, uint32_t function)
{
    const struct loaded_module *loaded = reading_module(sampler->reading, module);
    return (loaded && g_str_has_prefix(base_name(loaded->identity.path), "libmemprof.so")) ||
           strcmp(function_of(sampler, function)->symbol, RUNTIME_FUNCTION) == 0;
}

/* 0 if no symbol holds the address. */
static uint32_t named_function(struct sampler *sampler, struct memprof_frame_key frame_key)
{
    /* The kernel's own library has no file to read. */
    const struct loaded_module *loaded = reading_module(sampler->reading, frame_key.module);
    const char *name = loaded ? base_name(loaded->identity.path) : "";
    if (g_str_has_prefix(name, "linux-vdso") || g_str_has_prefix(name, "linux-gate"))
        return 0;
    struct binary *binary = reading_binary(sampler->reading, frame_key.module);
    const struct symbol *symbol =
        frame_key.key ? symbol_table_at(&binary->symbols, key_address(frame_key)) : NULL;
    return symbol && *symbol->name ? key_function(sampler->reading, frame_key, NULL) : 0;
}

/* Adds what lies between the spot's innermost frame and a frame of FUNCTION. */
static void bridge(struct sampler *sampler, struct spot *spot, uint32_t function)
{
    uint32_t caller = named_function(sampler, spot->caller);
    uint32_t callee = spot->stack.site ? spot->stack.site->callee : 0;
    bool is_inside_callee =
        callee && !function_of(sampler, callee)->probed && !function_of(sampler, caller)->probed;
    if (caller && !is_inside_callee && !is_runtime(sampler, spot->caller.module, caller))
        add_frames(sampler, &spot->stack, key_frames(sampler->reading, spot->caller));
    uint32_t library = follow_site(sampler, &spot->stack, function);
    if (library)
        add_function(sampler, &spot->stack, library);
}

static void extend(struct sampler *sampler, struct spot *spot, struct memprof_frame_key frame_key)
{
    struct resolved_stack *stack = &spot->stack;
    spot->is_not_sampled = frame_key.kind == MEMPROF_KEY_NOT_SAMPLED;
    if (frame_key.kind == MEMPROF_KEY_FUNCTION && key_is_libcall(sampler->reading, frame_key)) {
        /* If it has probes, its own frame follows. */
        uint32_t libcall = key_function(sampler->reading, frame_key, NULL);
        bridge(sampler, spot, libcall);
        spot->caller.key = 0;
        stack->base = stack->node;
        stack->function = libcall;
        add_function(sampler, stack, libcall);
        spot->in_libcall = true;
        return;
    }
    if (frame_key.kind == MEMPROF_KEY_SITE || frame_key.kind == MEMPROF_KEY_FUNCTION) {
        const struct key_frames *frames = key_frames(sampler->reading, frame_key);
        /* A libcall's record is one more for the function that calls it. */
        if ((frames->site_flags & MEMPROF_CALL_LIBCALL || spot->in_libcall) &&
            frames->function == stack->function)
            stack->node = stack->base;
        else
            bridge(sampler, spot, frames->function);
        spot->in_libcall = false;
        spot->caller.key = 0;
    }
    bool is_foreign = frame_key.kind == MEMPROF_KEY_RETURN &&
                      key_function(sampler->reading, frame_key, NULL) != stack->function;
    if (is_foreign)
        spot->caller = spot->in_libcall ? spot->caller : frame_key;
    else
        resolved_stack_extend(sampler->reading, stack, frame_key);
}

static struct spot spot_of(struct sampler *sampler, uint32_t index)
{
    const struct memprof_path *records = (const void *)sampler->records->data;
    struct spot **spots = (struct spot **)sampler->spots->pdata;
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof index);
    for (index = index < sampler->records->len ? index : 0; !spots[index];
         index = records[index].parent < index ? records[index].parent : 0)
        g_array_append_val(missing, index);
    struct spot spot = *spots[index];
    for (uint32_t i = missing->len; i-- > 0;) {
        index = g_array_index(missing, uint32_t, i);
        extend(sampler, &spot, records[index].frame_key);
        spots[index] = g_memdup2(&spot, sizeof spot);
    }
    return spot;
}

static void add_probed_code(struct sampler *sampler, struct spot *spot,
                            struct memprof_frame_key frame_key)
{
    const struct key_frames *frames = key_frames(sampler->reading, frame_key);
    struct resolved_stack *stack = &spot->stack;
    if (frames->function == stack->function) {
        stack->node = stack->base;
    } else if (frames->is_part && stack->site && stack->site->callee == frames->function &&
               stack->site->site_flags & MEMPROF_CALL_CONTINUES) {
        stack->node = ITEM(sampler->reading->builder, LIST_NODES, struct node, stack->node)->parent;
    } else {
        bridge(sampler, spot, frames->function);
    }
    add_frames(sampler, stack, frames);
}

/* The function that the program called says more than the C library's inner one. */
static void add_unprobed_code(struct sampler *sampler, struct spot *spot, uint32_t function,
                              uint32_t module)
{
    bool is_in_c_library = spot->stack.is_in_c_library && spot->stack.node;
    uint32_t called = spot->stack.site ? spot->stack.site->callee : 0;
    if (called && !function_of(sampler, called)->probed) {
        is_in_c_library = false;
        take_c_library(sampler->reading, &spot->stack);
    }
    called = follow_site(sampler, &spot->stack, 0);
    if (is_in_c_library)
        return;
    const struct loaded_module *loaded = reading_module(sampler->reading, module);
    if (!called && !function && loaded && *loaded->identity.path) {
        g_autofree char *name = g_strdup_printf("(%s)", base_name(loaded->identity.path));
        function = function_named(sampler->reading, name, NULL, NULL, NULL);
    }
    add_function(sampler, &spot->stack, called ? called : function);
}

/* The sample's address is that of a function under which all of the time was spent, if any. */
static struct resolved_stack not_sampled(struct sampler *sampler,
                                         const struct memprof_sample *sample)
{
    struct resolved_stack stack = resolved_stack_start(sampler->reading);
    struct memprof_frame_key start = {sample->address, sample->module, MEMPROF_KEY_FUNCTION};
    uint32_t function = named_function(sampler, start);
    if (function)
        add_function(sampler, &stack, function);
    add_function(sampler, &stack,
                 function_named(sampler->reading, "(not sampled)", NULL, NULL, NULL));
    return stack;
}

static struct resolved_stack resolved_stack_of(struct sampler *sampler,
                                               const struct memprof_sample *sample)
{
    struct spot spot = spot_of(sampler, sample->path);
    if (spot.is_not_sampled)
        return not_sampled(sampler, sample);
    if (sample->address == 0 && sample->module == 0)
        return spot.stack;
    /* As if the instruction were a call, which gives its line and its inlined frames. */
    struct memprof_frame_key frame_key = {sample->address + RETURN_TO_CALL, sample->module,
                                          MEMPROF_KEY_RETURN};
    struct memprof_frame_key unwound = {frame_key.key, frame_key.module, MEMPROF_KEY_UNWOUND};
    enum unwound_kind kind = has_short_records(sampler->reading) || sample->address == 0
                                 ? UNWOUND_HIDDEN
                                 : unwound_kind_of(sampler->reading, unwound);
    /* A library's file is opened only if the site does not name what was called. */
    const struct loaded_module *loaded = reading_module(sampler->reading, sample->module);
    bool site_tells = loaded && !loaded->identity.is_program && !loaded->has_functions &&
                      spot.stack.site && spot.stack.site->callee &&
                      !function_of(sampler, spot.stack.site->callee)->probed;
    uint32_t function = site_tells ? 0 : named_function(sampler, frame_key);
    if (is_runtime(sampler, sample->module, function)) {
        spot.stack = resolved_stack_start(sampler->reading);
        add_function(sampler, &spot.stack,
                     function_named(sampler->reading, RUNTIME_FUNCTION, NULL, NULL, NULL));
        return spot.stack;
    }
    if (spot.in_libcall && !function_of(sampler, function)->probed)
        return spot.stack;
    struct memprof_frame_key link = {sample->link, 0, MEMPROF_KEY_RETURN};
    if (function != spot.stack.function && spot.stack.function != 0 &&
        named_function(sampler, link) == spot.stack.function)
        resolved_stack_extend(sampler->reading, &spot.stack, link);
    if (function_of(sampler, function)->probed)
        add_probed_code(sampler, &spot, frame_key);
    else if (unwound_is_shown(sampler->reading, kind))
        add_unwound(sampler->reading, &spot.stack, unwound);
    else
        add_unprobed_code(sampler, &spot, function, sample->module);
    return spot.stack;
}

/* The frame that the node's function was inlined into, or its own. */
static uint32_t real_frame(struct builder *builder, uint32_t index)
{
    const struct node *nodes = ITEM(builder, LIST_NODES, struct node, 0);
    while (ITEM(builder, LIST_LOCATIONS, struct location, nodes[index].location)->inlined)
        index = nodes[index].parent;
    return index;
}

/* For time that was spent at INDEX, if that has no probes, under the call that led there. */
static void add_to_call_site(struct builder *builder, uint32_t index, uint64_t time)
{
    const struct node *nodes = ITEM(builder, LIST_NODES, struct node, 0);
    const struct location *locations = ITEM(builder, LIST_LOCATIONS, struct location, 0);
    struct call_site site = {0};
    for (unsigned left = MAX_INLINE_DEPTH; index != 0 && left > 0; left--) {
        index = real_frame(builder, index);
        site.caller = locations[nodes[index].location].function;
        if (ITEM(builder, LIST_FUNCTIONS, struct function, site.caller)->probed)
            break;
        index = nodes[index].parent;
        site = (struct call_site){.callee = site.caller, .location = nodes[index].location};
    }
    if (site.location == 0)
        return;
    uint32_t found = builder_find(builder, LIST_CALL_SITES, &site,
                                  offsetof(struct call_site, location) + sizeof site.location);
    if (found != PROFILE_NONE)
        ITEM(builder, LIST_CALL_SITES, struct call_site, found)->library_time += time;
}

static void add_sample(struct sampler *sampler, const struct memprof_sample *sample, uint64_t time)
{
    struct builder *builder = sampler->reading->builder;
    struct resolved_stack stack = resolved_stack_of(sampler, sample);
    const struct path wanted = {stack.tag, builder_string(builder, ""), stack.node,
                                .cut = stack.cut};
    uint32_t path = builder_path(builder, &wanted);
    /* On Linux, time that is no one thread's has no context. */
    bool has_thread = sample->context || !spot_of(sampler, sample->path).is_not_sampled;
    if (!has_thread && builder->options->filter.thread)
        return;
    uint32_t share =
        builder_share(builder, path, reading_thread(sampler->reading, sample->context));
    if (reading_failed(sampler->reading))
        return;
    ITEM(builder, LIST_PATHS, struct path, path)->metrics[METRIC_TIME] += time;
    ITEM(builder, LIST_SHARES, struct share, share)->time += has_thread ? time : 0;
    add_to_call_site(builder, stack.node, time);
    builder->profile.has_time = true;
}

static void explain_flags(struct builder *builder, uint64_t flags)
{
    static const struct {
        uint32_t flag;
        const char *note;
    } notes[] = {
        {MEMPROF_SAMPLES_WOULD_DISTURB,
         "Time was not sampled: on this kernel a sample can make a system call fail with EINTR. "
         "MEMPROF_SAMPLE=cpu samples all the same."},
        {MEMPROF_SAMPLES_USER_TIME, "Sampled times are user time: they leave out the kernel's."},
        {MEMPROF_SAMPLES_FIXED_PERIOD,
         "Samples came at a fixed period, so work that keeps step with the timer gets too much or "
         "too little time; reload the timer with memprof_sample_period."},
        {MEMPROF_SAMPLES_SATURATED, "Some places had more samples than a counter holds, so their "
                                    "times are too low; sample less often."},
        {MEMPROF_SAMPLES_NO_TIMER, "Some threads had no timer, so their time was not sampled."},
        {MEMPROF_SAMPLES_FOLDED, "Recursion is folded in some paths of sampled time; the times of "
                                 "functions and lines are not affected."},
        {MEMPROF_SAMPLES_WITHOUT_PATH,
         "Some samples lost their callers, so total times are too low; in firmware, raise "
         "MEMPROF_MAX_SAMPLE_STEPS."},
        {MEMPROF_SAMPLES_MERGED,
         "Samples at nearby addresses were merged, so the times of lines and of short functions "
         "are approximate; raise MEMPROF_MAX_SAMPLES."},
        {MEMPROF_SAMPLES_DROPPED, "Some samples found no room and are counted as (unknown); raise "
                                  "MEMPROF_MAX_SAMPLES."}};
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        if (flags & notes[i].flag)
            builder_say(builder, LIST_NOTES, "%s", notes[i].note);
    builder->profile.has_wall_time |= (flags & MEMPROF_SAMPLES_WALL_CLOCK) != 0;
}

void read_samples(struct reading *reading)
{
    struct cursor table = run_table(reading->run, MEMPROF_SAMPLES, 0);
    uint32_t rate = cursor_u32(&table);
    /* A sample has neither a moment nor a size to be chosen by. */
    if (rate == 0 || filter_needs_events(&reading->builder->options->filter))
        return;
    explain_flags(reading->builder, cursor_u32(&table));

    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct memprof_path));
    struct cursor paths = run_table(reading->run, MEMPROF_PATHS, MEMPROF_PATHS_OF_SAMPLES);
    if (cursor_left(&paths) == 0)
        paths = run_table(reading->run, MEMPROF_PATHS, 0);
    do {
        struct memprof_path record = record_path(&paths);
        g_array_append_val(records, record);
    } while (more_records(reading, &paths));
    g_autoptr(GPtrArray) spots = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(spots, (int)records->len);
    spots->pdata[0] =
        g_memdup2(&(struct spot){.stack = resolved_stack_start(reading)}, sizeof(struct spot));
    struct sampler sampler = {reading, records, spots};

    while (more_records(reading, &table)) {
        struct memprof_sample sample = record_sample(reading->run, &table);
        double time = (double)sample.weight * (1e9 / rate);
        if (sample.weight > 0)
            add_sample(&sampler, &sample, (uint64_t)MIN(time, 1e18));
    }
}
