/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Decodes a run's events, matches frees to allocations, and applies the filter. */
#include "config.h"

#include "capture/limits.h"
#include "load/firmware.h"
#include "load/firmware/mirrored-stacks.h"
#include "load/firmware/regions.h"
#include "model/block-map.h"

enum { BATCH_SIZE = 64, CACHED_BLOCKS = 4096 };

struct operation {
    uint64_t address, size;
    uint32_t path;
    bool frees;
};

struct shape {
    uint64_t size;
    uint64_t address, step; /* of its last allocation */
    uint32_t path;
    bool defined;
};

/* A block that has given up its address while realloc is at work. */
struct moving_block {
    struct live_block block;
    uint32_t heap;
};

struct thread_state {
    GArray *moving;
    bool selected;
};

struct replay {
    struct reading *reading;
    event_visitor *visit;
    void *data;
    const struct filter *filter;
    const bool *wanted_paths;
    uint64_t address_mask;
    struct block_map *maps; /* by the run's heap index */
    uint32_t map_count;
    struct thread_state *threads;
    size_t moving_count;
    GHashTable *redefined;          /* index to stack, once events define paths */
    struct mirrored_stacks *stacks; /* once firmware's events bring their frames */
    struct live_block reallocated;  /* moved away; its free waits for the new block */
    uint32_t reallocating_thread;
    struct live_block unmoved; /* the latest that realloc failed to move */
    uint64_t arena;            /* of the next allocation */
    uint32_t next_marker;      /* in the profile: the one after the latest that has passed */
    bool sees_all_blocks;
    uint64_t time;
    bool window_open, stopped, out_of_memory;

    /* These start afresh in each chunk. */
    uint64_t ticks, address, free_step;
    unsigned unit_shift;
    bool follows_allocation;
    uint32_t context, thread, heap;
    struct shape shapes[MEMPROF_EVENT_SHAPES];
};

static inline void emit(struct replay *replay, enum event_kind kind, const struct live_block *block,
                        uint32_t thread, bool reallocation)
{
    if (!block->selected)
        return;
    const struct event event = {
        .kind = kind,
        .reallocation = reallocation,
        .thread = thread,
        .time = replay->time,
        .block = {block->address, block->size, block->birth, block->path, block->thread}};
    if (!replay->stopped && !replay->visit(&event, replay->data))
        replay->stopped = true;
}

static inline void finish_reallocation(struct replay *replay, bool has_successor)
{
    if (G_UNLIKELY(replay->reallocated.used)) {
        emit(replay, EVENT_FREE, &replay->reallocated, replay->reallocating_thread, has_successor);
        replay->reallocated.used = false;
    }
}

static inline uint64_t decode_step(const struct replay *replay, uint64_t zigzag)
{
    return (zigzag >> 1 ^ -(zigzag & 1)) << replay->unit_shift;
}

static inline uint64_t take_step(struct replay *replay, uint64_t step, bool allocates)
{
    replay->follows_allocation = allocates;
    return replay->address = (replay->address + step) & replay->address_mask;
}

static inline uint64_t read_address(struct replay *replay, struct cursor *events)
{
    return take_step(replay, decode_step(replay, cursor_uleb(events)), false);
}

static inline struct resolved_stack *resolved_stack_at(const struct replay *replay, uint64_t index)
{
    if (replay->stacks && index == MEMPROF_STACK_PATH)
        return mirrored_stack(replay->stacks, replay->context,
                              reading_heap(replay->reading, replay->heap));
    if (replay->redefined && index < MAX_STEPS) {
        struct resolved_stack *stack =
            g_hash_table_lookup(replay->redefined, GUINT_TO_POINTER(index));
        if (stack)
            return stack;
    }
    return reading_resolved_stack(replay->reading, index);
}

static inline uint32_t read_path(struct replay *replay, struct cursor *events)
{
    struct resolved_stack *stack = resolved_stack_at(replay, cursor_uleb(events));
    return stack->path != PROFILE_NONE ? stack->path : resolved_stack_path(replay->reading, stack);
}

static inline struct live_block new_block(const struct replay *replay, uint32_t path,
                                          uint64_t address, uint64_t size)
{
    const struct filter *filter = replay->filter;
    bool selected = replay->window_open && size >= filter->min_size &&
                    (filter->max_size == 0 || size <= filter->max_size) &&
                    replay->threads[replay->thread].selected &&
                    (!replay->wanted_paths || replay->wanted_paths[path]);
    return (struct live_block){address, size,     replay->time, path,         replay->thread,
                               0,       selected, true,         replay->arena};
}

static inline void insert(struct replay *replay, struct block_map *map,
                          const struct live_block *block)
{
    if (!block_map_reserve(map)) {
        replay->stopped = replay->out_of_memory = true;
        return;
    }
    struct live_block old = block_map_put(map, block);
    if (G_UNLIKELY(old.used)) /* its free was lost */
        emit(replay, EVENT_FREE, &old, replay->thread, false);
}

/* Only firmware that mirrors its frames gives a free a path, or has regions. */
static uint32_t current_path(struct replay *replay, enum fault fault, uint64_t arena)
{
    struct resolved_stack stack = replay->stacks ? *resolved_stack_at(replay, MEMPROF_STACK_PATH)
                                                 : resolved_stack_start(replay->reading);
    stack.heap = heap_of_arena(replay->reading, replay->heap, arena);
    stack.fault = fault;
    stack.path = PROFILE_NONE;
    return resolved_stack_path(replay->reading, &stack);
}

static inline void allocate(struct replay *replay, const struct operation *operation)
{
    if (G_UNLIKELY(replay->reallocated.used) && replay->reallocating_thread == replay->thread)
        replay->arena = replay->reallocated.arena;
    uint32_t path = G_UNLIKELY(replay->arena) && replay->stacks
                        ? current_path(replay, FAULT_NONE, replay->arena)
                        : operation->path;
    struct live_block block = new_block(replay, path, operation->address, operation->size);
    replay->arena = 0;
    insert(replay, &replay->maps[replay->heap], &block);
    bool reallocation = replay->reallocated.used && replay->reallocated.selected &&
                        block.selected && replay->reallocating_thread == replay->thread;
    finish_reallocation(replay, reallocation);
    emit(replay, EVENT_ALLOCATE, &block, replay->thread, reallocation);
}

static void report_fault(struct replay *replay, uint32_t path, uint64_t address, uint64_t size)
{
    struct live_block block = new_block(replay, path, address, size);
    emit(replay, EVENT_FAULT, &block, replay->thread, false);
}

/* A target that keeps no totals cannot tell a bad free. If nothing is missing, we can. */
static bool sees_all_blocks(const struct run *run)
{
    return !(run->header.flags & (MEMPROF_HAS_TOTALS | MEMPROF_FORKED | MEMPROF_JOINED_LATE)) &&
           !run_is_damaged(run) && !run->header.lost[MEMPROF_LOST_EVENTS] &&
           !record_room(run).was_stopped;
}

static void free_unknown(struct replay *replay, uint64_t address)
{
    if (!replay->sees_all_blocks)
        return;
    report_fault(replay, current_path(replay, FAULT_UNKNOWN_FREE, 0), address, 0);
}

static inline void free_block(struct replay *replay, uint64_t address)
{
    finish_reallocation(replay, false);
    struct live_block block = block_map_take(&replay->maps[replay->heap], address);
    if (block.used)
        emit(replay, EVENT_FREE, &block, replay->thread, false);
    else
        free_unknown(replay, address);
}

static void free_all(struct replay *replay, uint64_t start, uint64_t size)
{
    struct block_map *map = &replay->maps[replay->heap];
    for (uint32_t i = 1; i < map->entries && map->count > 0; i++) {
        const struct live_block *block = &map->blocks[i];
        if (block->used && (size ? block->address - start < size : !start || block->arena == start))
            free_block(replay, block->address);
    }
    if (map->count == 0)
        block_map_clear(map); /* so that the next search is short */
}

static void start_moving(struct replay *replay, uint64_t address, struct cursor *events)
{
    struct block_map *map = &replay->maps[replay->heap];
    struct moving_block moving = {block_map_take(map, address), replay->heap};
    if (!moving.block.used && !events->overrun)
        free_unknown(replay, address);
    moving.block.address = address;
    struct thread_state *thread = &replay->threads[replay->thread];
    if (!thread->moving)
        thread->moving = g_array_new(FALSE, FALSE, sizeof moving);
    events->overrun |= replay->moving_count >= MAX_THREADS;
    if (!events->overrun) {
        g_array_append_val(thread->moving, moving);
        replay->moving_count++;
    }
}

static void end_moving(struct replay *replay, bool moved)
{
    GArray *stack = replay->threads[replay->thread].moving;
    if (!stack || stack->len == 0)
        return;
    struct moving_block moving = g_array_index(stack, struct moving_block, stack->len - 1);
    g_array_set_size(stack, stack->len - 1);
    replay->moving_count--;
    if (moved) {
        replay->reallocated = moving.block;
        replay->reallocating_thread = replay->thread;
    } else {
        replay->unmoved = moving.block;
        if (moving.block.used)
            insert(replay, &replay->maps[moving.heap], &moving.block);
    }
}

static void advance_time(struct replay *replay, uint64_t ticks)
{
    const struct reading *reading = replay->reading;
    replay->ticks += ticks;
    uint64_t time = MAX(replay->time, reading_time(reading, replay->ticks));
    if (reading->until.marker == PROFILE_NONE && time > reading->until.time) {
        finish_reallocation(replay, false);
        replay->stopped = true;
    }
    replay->time = time;
    replay->window_open |= reading->from.marker == PROFILE_NONE && time >= reading->from.time;
}

static void pass_marker_at(struct replay *replay, struct marker_origin origin)
{
    struct reading *reading = replay->reading;
    struct marker *marker = ITEM(reading->builder, LIST_MARKERS, struct marker, origin.marker);
    if (!reading->builder->sealed)
        marker->node = resolved_stack_at(replay, origin.path)->node;
    replay->next_marker = MAX(replay->next_marker, origin.marker + 1);
    replay->window_open |= origin.marker == reading->from.marker;
    const struct event event = {.kind = EVENT_MARKER,
                                .thread = replay->thread,
                                .marker = origin.marker,
                                .time = replay->time};
    if (replay->window_open && !replay->stopped && !replay->visit(&event, replay->data))
        replay->stopped = true;
    replay->stopped |= origin.marker == reading->until.marker;
}

static void pass_marker(struct replay *replay, uint64_t index)
{
    const GArray *origins = replay->reading->markers;
    if (index < origins->len &&
        g_array_index(origins, struct marker_origin, index).marker != PROFILE_NONE)
        pass_marker_at(replay, g_array_index(origins, struct marker_origin, index));
}

static void define_path(struct replay *replay, struct cursor *events)
{
    uint64_t index = cursor_uleb(events);
    struct resolved_stack stack = *resolved_stack_at(replay, cursor_uleb(events));
    struct memprof_frame_key step = {.kind = (uint16_t)cursor_below(events, UINT16_MAX)};
    step.key = (uint32_t)cursor_uleb(events);
    if (events->overrun)
        return;
    builder_within(replay->reading->builder, MIN(index, MAX_STEPS) + 1, MAX_STEPS, "path steps");
    resolved_stack_extend(replay->reading, &stack, step);
    if (!replay->redefined)
        replay->redefined = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(replay->redefined, GUINT_TO_POINTER(index),
                        g_memdup2(&stack, sizeof stack));
    replay->stopped |= reading_failed(replay->reading);
}

static void read_fault(struct replay *replay, struct cursor *events)
{
    uint32_t path = read_path(replay, events);
    uint64_t address = read_address(replay, events);
    uint64_t size = cursor_uleb(events);
    if (!events->overrun)
        report_fault(replay, path, address, size);
}

static void choose_heap(struct replay *replay, uint32_t heap)
{
    if (heap >= replay->map_count)
        replay->maps = g_renew(struct block_map, replay->maps, heap + 1);
    while (heap >= replay->map_count)
        replay->maps[replay->map_count++] = (struct block_map){0};
    replay->heap = heap;
}

static void choose_context(struct replay *replay, uint32_t context)
{
    replay->context = context;
    replay->thread = reading_thread(replay->reading, context);
}

/* BLOCK is the arena, or the block that realloc was given. */
static void fail_allocation(struct replay *replay, uint64_t block, uint64_t size)
{
    uint64_t arena = block == replay->unmoved.address ? replay->unmoved.arena : block;
    replay->unmoved = (struct live_block){0};
    uint32_t path = current_path(replay, FAULT_FAILED_ALLOCATION, arena);
    report_fault(replay, path, 0, size);
    uint32_t marker =
        failure_marker(replay->reading, path, replay->next_marker, replay->thread, replay->time);
    if (marker != PROFILE_NONE && marker >= replay->next_marker)
        pass_marker_at(replay, (struct marker_origin){marker, MEMPROF_STACK_PATH});
}

/* Takes the rest of the chunk. */
static void decode_mirrored(struct replay *replay, struct cursor *events)
{
    if (!replay->stacks)
        replay->stacks = mirrored_stacks_new(replay->reading);
    for (struct mirrored_event event = {0};
         !replay->stopped &&
         mirrored_stacks_next(replay->stacks, replay->context, events, &event);) {
        uint64_t address = event.page + event.operand;
        if (event.code == MEMPROF_MIRRORED_TIME) {
            advance_time(replay, event.operand);
        } else if (event.code == MEMPROF_MIRRORED_OWNER) {
            choose_context(replay, (uint16_t)event.operand);
            choose_heap(replay, (uint8_t)(event.operand >> 16));
        } else if (event.code == MEMPROF_MIRRORED_ALLOCATE) {
            allocate(replay, &(struct operation){address, event.first,
                                                 current_path(replay, FAULT_NONE, 0), false});
        } else {
            finish_reallocation(replay, false);
        }
        if (event.code == MEMPROF_MIRRORED_FREE)
            free_block(replay, address);
        else if (event.code == MEMPROF_MIRRORED_MOVING)
            start_moving(replay, address, events);
        else if (event.code == MEMPROF_MIRRORED_MOVED || event.code == MEMPROF_MIRRORED_UNMOVED)
            end_moving(replay, event.code == MEMPROF_MIRRORED_MOVED);
        else if (event.code == MEMPROF_MIRRORED_MARKER)
            pass_marker(replay, event.operand);
        else if (event.code == MEMPROF_MIRRORED_FAILURE)
            fail_allocation(replay, event.operand, event.first);
        else if (event.code == MEMPROF_MIRRORED_ARENA)
            replay->arena = event.operand;
        else if (event.code == MEMPROF_MIRRORED_FREE_ALL)
            free_all(replay, event.operand, event.first);
    }
    replay->stopped |= reading_failed(replay->reading);
}

static void decode_rare(struct replay *replay, struct cursor *events, unsigned code)
{
    if (code != MEMPROF_EVENT_TIME && code != MEMPROF_EVENT_CONTEXT && code != MEMPROF_EVENT_HEAP &&
        code != MEMPROF_EVENT_PATH && code != MEMPROF_EVENT_UNIT && code != MEMPROF_EVENT_MIRRORED)
        finish_reallocation(replay, false);
    switch (code) {
    case MEMPROF_EVENT_TIME:
        advance_time(replay, cursor_uleb(events));
        break;
    case MEMPROF_EVENT_CONTEXT:
        choose_context(replay, (uint32_t)cursor_uleb(events));
        break;
    case MEMPROF_EVENT_HEAP:
        choose_heap(replay, cursor_below(events, MAX_HEAPS));
        break;
    case MEMPROF_EVENT_UNIT:
        replay->unit_shift = cursor_below(events, 64);
        break;
    case MEMPROF_EVENT_MOVING:
        start_moving(replay, read_address(replay, events), events);
        break;
    case MEMPROF_EVENT_MOVED:
    case MEMPROF_EVENT_UNMOVED:
        end_moving(replay, code == MEMPROF_EVENT_MOVED);
        break;
    case MEMPROF_EVENT_MARKER:
        pass_marker(replay, cursor_uleb(events));
        break;
    case MEMPROF_EVENT_PATH:
        define_path(replay, events);
        break;
    case MEMPROF_EVENT_MIRRORED:
        decode_mirrored(replay, events);
        break;
    case MEMPROF_EVENT_FAULT:
        read_fault(replay, events);
        break;
    default:
        events->overrun = true;
    }
}

static inline struct operation decode_free(struct replay *replay, struct cursor *events,
                                           unsigned code)
{
    if (code >= MEMPROF_EVENT_FREE_FAR)
        replay->free_step = decode_step(replay, cursor_uleb(events) * MEMPROF_EVENT_FREE_FAR +
                                                    code - MEMPROF_EVENT_FREE_FAR);
    else if (code >= MEMPROF_EVENT_FREE_NEAR)
        replay->free_step = decode_step(replay, code - MEMPROF_EVENT_FREE_NEAR);
    else if (code == MEMPROF_EVENT_FREE)
        replay->free_step = decode_step(replay, cursor_uleb(events));
    return (struct operation){.address = take_step(replay, replay->free_step, false),
                              .frees = true};
}

static inline struct operation decode_allocation(struct replay *replay, struct cursor *events,
                                                 unsigned code)
{
    struct shape *shape = &replay->shapes[code % MEMPROF_EVENT_SHAPES];
    if (code >= MEMPROF_EVENT_ALLOCATE) {
        shape->path = read_path(replay, events);
        shape->size = cursor_uleb(events);
        shape->defined = true;
    }
    if (code >= MEMPROF_EVENT_ALLOCATE_AGAIN)
        shape->step = decode_step(replay, cursor_uleb(events));
    else if (!replay->follows_allocation)
        shape->step = shape->address - replay->address;
    shape->address = take_step(replay, shape->step, true);
    events->overrun |= !shape->defined;
    return (struct operation){shape->address, shape->size, shape->path, false};
}

/* Decodes the allocations and frees that come next, and returns how many. */
static inline size_t decode_batch(struct replay *replay, struct cursor *events,
                                  struct operation *batch)
{
    size_t count = 0;
    for (; count < BATCH_SIZE && events->next < events->end; count++) {
        unsigned code = *events->next;
        if (code < MEMPROF_EVENT_FREE_IN_STEP && code != MEMPROF_EVENT_FREE)
            break;
        events->next++;
        batch[count] = code < MEMPROF_EVENT_ALLOCATE_AS_EXPECTED
                           ? decode_free(replay, events, code)
                           : decode_allocation(replay, events, code);
        if (events->overrun)
            break;
    }
    return count;
}

/* Asks for all of a batch's memory first, so that the waits for it overlap. */
static void perform_batch(struct replay *replay, const struct operation *batch, size_t count)
{
    const struct block_map *map = &replay->maps[replay->heap];
    if (map->count > CACHED_BLOCKS) {
        const uint32_t *buckets[BATCH_SIZE];
        for (size_t i = 0; i < count; i++) {
            buckets[i] = block_map_bucket(map, batch[i].address);
            __builtin_prefetch(buckets[i]);
        }
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(&map->blocks[*buckets[i]].address);
            __builtin_prefetch(&map->blocks[*buckets[i]].used);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (batch[i].frees)
            free_block(replay, batch[i].address);
        else
            allocate(replay, &batch[i]);
    }
}

static void decode_chunk(struct replay *replay, struct cursor events)
{
    replay->ticks = replay->address = replay->free_step = replay->unit_shift = 0;
    replay->follows_allocation = false;
    choose_heap(replay, 0);
    choose_context(replay, 0);
    memset(replay->shapes, 0, sizeof replay->shapes);
    while (events.next < events.end && !events.overrun && !replay->stopped) {
        struct operation batch[BATCH_SIZE];
        size_t count = decode_batch(replay, &events, batch);
        if (count > 0) {
            perform_batch(replay, batch, count);
        } else if (!events.overrun) {
            struct cursor copy = events; /* keeps the original in registers */
            decode_rare(replay, &copy, cursor_byte(&copy));
            events = copy;
        }
    }
    if (events.overrun)
        builder_say(replay->reading->builder, LIST_PROBLEMS,
                    "Some events could not be decoded, and were skipped.");
}

bool replay(struct reading *reading, struct chunk_reader *reader, event_visitor *visit, void *data,
            GError **error)
{
    struct builder *builder = reading->builder;
    uint32_t thread_count = COUNT(builder, LIST_THREADS), first = reading_thread(reading, 0);
    g_autofree struct thread_state *threads = g_new0(struct thread_state, thread_count);
    struct replay state = {.reading = reading,
                           .visit = visit,
                           .data = data,
                           .filter = &builder->options->filter,
                           .wanted_paths = builder->wanted_paths,
                           .address_mask = UINT64_MAX >> (64 - 8 * reading->run->header.word_size),
                           .threads = threads,
                           .next_marker = reading->first_marker,
                           .sees_all_blocks = sees_all_blocks(reading->run)};
    for (uint32_t i = first; i < thread_count; i++)
        threads[i].selected =
            thread_matches(ITEM(builder, LIST_THREADS, struct thread, i), state.filter->thread);
    advance_time(&state, 0);

    GError *failure = NULL;
    struct event_chunks chunks = {reader, reading->run, 0};
    for (struct cursor events; !state.stopped && event_chunks_next(&chunks, &events, &failure);)
        decode_chunk(&state, events);
    finish_reallocation(&state, false);

    for (size_t i = 0; i < state.map_count; i++)
        block_map_clear(&state.maps[i]);
    g_free(state.maps);
    for (uint32_t i = first; i < thread_count; i++)
        g_clear_pointer(&threads[i].moving, g_array_unref);
    g_clear_pointer(&state.stacks, mirrored_stacks_free);
    g_clear_pointer(&state.redefined, g_hash_table_unref);
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    return !state.out_of_memory || FAIL(error, "its live blocks do not fit in memory");
}

struct charger {
    const uint32_t *targets;
    event_visitor *visit;
    void *data;
};

static bool visit_charged(const struct event *event, void *data)
{
    const struct charger *charger = data;
    struct event charged = *event;
    if (event->kind != EVENT_MARKER)
        charged.block.path = charger->targets[event->block.path];
    return charger->visit(&charged, charger->data);
}

bool profile_replay(const struct profile *profile, event_visitor *visit, void *data, GError **error)
{
    struct builder *builder = profile->builder;
    bool done =
        profile->has_events ||
        FAIL(error, "%s",
             profile->run_count > 1 ? "this needs events, which a merged capture does not have"
                                    : needs_events(profile));
    if (done) {
        struct chunk_reader reader = {0};
        source_open(&reader.source, &builder->file);
        struct charger charger = {builder->charged_paths, visit, data};
        done = charger.targets ? replay(builder->reading, &reader, visit_charged, &charger, error)
                               : replay(builder->reading, &reader, visit, data, error);
        source_close(&reader.source);
    }
    if (!done)
        g_prefix_error(error, "%s: ", builder->file_name);
    return done;
}
