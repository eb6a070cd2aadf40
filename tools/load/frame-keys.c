/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From the frame keys of a capture's paths to frames. */
#include "config.h"

#include "capture/limits.h"
#include "load/firmware.h"
#include "load/frames/unwound.h"
#include "symbols/demangle.h"
#include "symbols/source-symbol.h"

#include <memprof/abi.h>

static struct key_frames *frames_new(struct reading *reading, uint32_t location_count)
{
    struct key_frames *frames = g_malloc0(sizeof *frames + location_count * sizeof(uint32_t));
    frames->type = builder_string(reading->builder, "");
    frames->location_count = location_count;
    return frames;
}

static uint32_t add_location(struct reading *reading, const char *file, struct location location)
{
    location.file = builder_string(reading->builder, file);
    /* An inlined function has no other source of this. */
    struct function *function =
        ITEM(reading->builder, LIST_FUNCTIONS, struct function, location.function);
    if (location.function != 0 && !*function->file && !reading->builder->sealed)
        function->file = location.file;
    return builder_location(reading->builder, location);
}

static void mark_forwarders(struct reading *reading, const struct key_frames *frames,
                            uint32_t site_flags)
{
    uint32_t field = site_flags >> MEMPROF_CALL_FORWARDERS_SHIFT & MEMPROF_CALL_FORWARDERS_MASK;
    /* Version 1 says only whether all of them return the block. */
    uint32_t count = field                                    ? field - 1
                     : site_flags & MEMPROF_CALL_PASSES_BLOCK ? frames->location_count
                                                              : 0;
    /* A call of a part has no line of its own. */
    for (uint32_t i = (site_flags & MEMPROF_CALL_CONTINUES) != 0;
         i < MIN(count, frames->location_count); i++) {
        uint32_t location = frames->locations[frames->location_count - 1 - i];
        ITEM(reading->builder, LIST_LOCATIONS, struct location, location)->forwards |=
            location != 0;
    }
}

static const struct counter_owner *owner_of(const struct reading *reading, uint32_t offset)
{
    const struct counter_owner *owners = (void *)reading->counter_owners->data;
    size_t low = 0, high = reading->counter_owners->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (owners[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && owners[low - 1].function ? &owners[low - 1] : NULL;
}

static struct key_frames *site_frames(struct reading *reading, uint32_t offset)
{
    const struct counter_owner *owner = owner_of(reading, offset);
    if (!owner)
        return frames_new(reading, 1);
    const struct probed_function *probed = owner->function;
    uint32_t counter = (offset - owner->offset) / MEMPROF_COUNTER_SIZE;
    const struct site alone = {probed->scopes->file, "", "", .line = probed->scopes->line};
    const struct site *site = counter == 0 ? &alone : probed_function_site(probed, counter);
    if (!site)
        return frames_new(reading, 1);

    const struct scope *scope = &probed->scopes[site->scope];
    struct key_frames *frames = frames_new(reading, scope->depth + 1);
    frames->callee = function_called(reading, site->callee, probed, &frames->callee_counted);
    frames->type = builder_string(reading->builder, site->type);
    frames->site_flags = site->flags;
    frames->is_part = is_outlined_region(probed->symbol);
    const char *file = site->file;
    uint32_t line = site->line;
    for (uint32_t i = frames->location_count; i-- > 0; scope = &probed->scopes[scope->parent]) {
        frames->function = function_named(reading, scope->name, probed, file, NULL);
        frames->locations[i] = add_location(
            reading, file,
            (struct location){.line = line, .function = frames->function, .inlined = i > 0});
        file = scope->file;
        line = scope->line;
    }
    mark_forwarders(reading, frames, site->flags);
    return frames;
}

uint64_t key_address(struct memprof_frame_key frame_key)
{
    bool follows_call = frame_key.kind != MEMPROF_KEY_FUNCTION && frame_key.key >= RETURN_TO_CALL;
    return follows_call ? frame_key.key - RETURN_TO_CALL : frame_key.key;
}

bool key_is_libcall(struct reading *reading, struct memprof_frame_key frame_key)
{
    const struct symbol *symbol =
        symbol_table_at(&reading_binary(reading, 0)->symbols, frame_key.key);
    return symbol && (frame_key.key & ~1U) == symbol->start + MEMPROF_LIBCALL_OFFSET;
}

uint32_t key_function(struct reading *reading, struct memprof_frame_key frame_key, bool *counted)
{
    return function_at(reading, frame_key.module, key_address(frame_key), counted);
}

static void define_function(struct reading *reading, uint32_t index,
                            const struct source_frame *definition)
{
    struct function *function = ITEM(reading->builder, LIST_FUNCTIONS, struct function, index);
    if (index != 0 && function->line == 0 && !reading->builder->sealed) {
        function->file = builder_string(reading->builder, definition->file);
        function->line = definition->line;
    }
}

/* Reading a system library's DWARF would take longer than all the rest. */
static bool deserves_lines(struct reading *reading, struct memprof_frame_key frame_key)
{
    if (frame_key.kind == MEMPROF_KEY_UNWOUND)
        return unwound_kind_of(reading, frame_key) == UNWOUND_SHOWN;
    const struct loaded_module *module = reading_module(reading, frame_key.module);
    return frame_key.kind != MEMPROF_KEY_ORIGIN ||
           (module && (module->identity.is_program || module->has_functions));
}

/* DWARF makes a path absolute where the site table has it as it was typed. In a run that has frames
   from both, one file must have one name. */
static const char *file_as_in_sites(struct reading *reading, const char *file, uint32_t function)
{
    const char *typed = ITEM(reading->builder, LIST_FUNCTIONS, struct function, function)->file;
    bool is_same = typed && strcmp(base_name(typed), base_name(file)) == 0;
    return is_same && reading->counter_owners->len > 0 ? typed : file;
}

static struct key_frames *address_frames(struct reading *reading,
                                         struct memprof_frame_key frame_key)
{
    uint64_t address = key_address(frame_key);
    uint32_t function = key_function(reading, frame_key, NULL);
    struct binary *binary = reading_binary(reading, frame_key.module);
    const struct symbol *symbol = symbol_table_at(&binary->symbols, address);
    bool alone = frame_key.kind == MEMPROF_KEY_FUNCTION;
    const GArray *found = symbol && deserves_lines(reading, frame_key)
                              ? binary_frames(binary, symbol, alone ? symbol->start : address)
                              : NULL;

    const struct source_frame *source = &(struct source_frame){"", "", 0};
    uint32_t count = 1;
    if (found && found->len > 1) {
        source = (const void *)found->data;
        define_function(reading, function, source);
        source += !alone;
        count = alone || frame_key.kind == MEMPROF_KEY_ORIGIN ? 1 : found->len - 1;
    }
    struct key_frames *frames = frames_new(reading, count);
    frames->function = function;
    const struct site *site = frame_key.kind == MEMPROF_KEY_RETURN && source->line
                                  ? site_at_lines(reading, symbol, source, count)
                                  : NULL;
    if (site) {
        frames->type = builder_string(reading->builder, site->type);
        frames->site_flags = site->flags & MEMPROF_CALL_PASSES_BLOCK;
    }
    frames->is_part = symbol && is_part_of_function(symbol->name);
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0) {
            g_autofree char *name = source_symbol(source[i].name);
            function = function_named(reading, name, NULL, source[i].file, NULL);
        }
        const char *file = file_as_in_sites(reading, source[i].file, frames->function);
        frames->locations[i] = add_location(
            reading, file_as_in_sites(reading, file, function),
            (struct location){NULL, source[i].line, function, i > 0, .address = address});
    }
    if (site)
        mark_forwarders(reading, frames, site->flags);
    return frames;
}

const struct key_frames *key_frames(struct reading *reading, struct memprof_frame_key frame_key)
{
    uint64_t key =
        (uint64_t)frame_key.kind << 56 | (uint64_t)frame_key.module << 32 | frame_key.key;
    struct key_frames *frames = g_hash_table_lookup(reading->frame_keys, &key);
    if (frames)
        return frames;
    frames = frame_key.kind == MEMPROF_KEY_SITE ? site_frames(reading, frame_key.key)
                                                : address_frames(reading, frame_key);
    frames->key = key;
    g_hash_table_add(reading->frame_keys, frames);
    reading->key_locations += frames->location_count;
    builder_within(reading->builder, reading->key_locations, MAX_RECORDS, "source lines");
    return frames;
}

struct resolved_stack resolved_stack_start(struct reading *reading)
{
    const char *empty = builder_string(reading->builder, "");
    return (struct resolved_stack){
        .tag = empty, .type = empty, .callers_type = empty, .path = PROFILE_NONE};
}

static void add_frames(struct reading *reading, struct resolved_stack *stack,
                       const struct key_frames *frames)
{
    stack->node = stack->base;
    for (uint32_t i = 0; i < frames->location_count; i++)
        stack->node = builder_node(reading->builder, stack->node, frames->locations[i]);
}

/* What a wrapper passes straight back has the type that its caller gives it. */
static void take_type(struct resolved_stack *stack, const struct key_frames *frames)
{
    bool passes = !*frames->type && frames->site_flags & MEMPROF_CALL_PASSES_BLOCK;
    stack->type = passes ? stack->callers_type : frames->type;
}

static void enter_function(struct reading *reading, struct resolved_stack *stack,
                           struct memprof_frame_key frame_key)
{
    struct builder *builder = reading->builder;
    const struct key_frames *frames = key_frames(reading, frame_key);
    const struct node *outer = ITEM(builder, LIST_NODES, struct node, stack->node);
    /* A part split from a function takes over that function's frame. */
    bool continues = (frames->is_part || stack->site_flags & MEMPROF_CALL_CONTINUES) &&
                     ITEM(builder, LIST_LOCATIONS, struct location, outer->location)->function ==
                         frames->function;
    stack->base = continues ? outer->parent : stack->node;
    add_frames(reading, stack, frames);

    if (frame_key.kind == MEMPROF_KEY_FUNCTION && frames->function != 0 && !builder->sealed)
        ITEM(builder, LIST_FUNCTIONS, struct function, frames->function)->probed = true;
    stack->function = frames->function;
    stack->site = frame_key.kind == MEMPROF_KEY_SITE ? frames : NULL;
    stack->tail_marks = 0;
    stack->allocator = frames->callee;
    stack->origin = 0;
    stack->site_flags = (uint8_t)frames->site_flags;
    stack->callers_type = stack->type;
    take_type(stack, frames);
}

/* A call from an outer frame's function shows that a jump has left the frames inside that one. */
static void drop_left_frames(struct reading *reading, struct resolved_stack *stack,
                             uint32_t function)
{
    enum { MOST_FRAMES = 64 };
    uint32_t index = stack->base;
    for (unsigned left = MOST_FRAMES; left > 0 && index != 0; left--) {
        const struct node *node = ITEM(reading->builder, LIST_NODES, struct node, index);
        const struct location *location =
            ITEM(reading->builder, LIST_LOCATIONS, struct location, node->location);
        if (location->function == function && !location->inlined) {
            stack->base = node->parent;
            stack->function = function;
            return;
        }
        index = node->parent;
    }
}

static void follow_return(struct reading *reading, struct resolved_stack *stack,
                          struct memprof_frame_key frame_key)
{
    if (stack->cut)
        return;
    uint32_t function = key_function(reading, frame_key, NULL);
    if (function != stack->function && function != 0 && stack->function != 0 &&
        reading->builder->profile.is_firmware)
        drop_left_frames(reading, stack, function);
    if (function == stack->function && function != 0) {
        add_frames(reading, stack, key_frames(reading, frame_key));
        take_type(stack, key_frames(reading, frame_key));
        stack->function = stack->allocator = 0;
    } else if (stack->node == 0) {
        stack->origin = key_frames(reading, frame_key)->locations[0];
    } else if (stack->allocator == 0) {
        stack->allocator = function;
    }
}

static void add_tag(struct reading *reading, struct resolved_stack *stack, uint32_t name)
{
    const char *tag = reading_name(reading, name);
    if (!*stack->tag)
        stack->tag = tag;
    else if (strlen(stack->tag) < MAX_NAME_BYTES)
        stack->tag = builder_take_string(reading->builder, g_strconcat(stack->tag, "/", tag, NULL));
}

void resolved_stack_extend(struct reading *reading, struct resolved_stack *stack,
                           struct memprof_frame_key frame_key)
{
    stack->path = PROFILE_NONE;
    switch (frame_key.kind) {
    case MEMPROF_KEY_SITE:
    case MEMPROF_KEY_FUNCTION:
        enter_function(reading, stack, frame_key);
        break;
    case MEMPROF_KEY_RETURN:
        follow_return(reading, stack, frame_key);
        break;
    case MEMPROF_KEY_ORIGIN:
        stack->origin = key_frames(reading, frame_key)->locations[0];
        break;
    case MEMPROF_KEY_UNWOUND:
        add_unwound(reading, stack, frame_key);
        break;
    case MEMPROF_KEY_CUT:
        stack->cut = true;
        stack->site = NULL;
        stack->allocator = 0;
        stack->type = builder_string(reading->builder, "");
        break;
    case MEMPROF_KEY_TAIL_MARKS:
        stack->tail_marks = (uint16_t)frame_key.key;
        break;
    case MEMPROF_KEY_TAG:
        add_tag(reading, stack, frame_key.key);
        break;
    case MEMPROF_KEY_HEAP:
        stack->heap = reading_heap(reading, frame_key.key);
        break;
    case MEMPROF_KEY_FAILED:
        stack->fault = FAULT_FAILED_ALLOCATION;
        break;
    case MEMPROF_KEY_UNKNOWN_FREE:
        stack->fault = FAULT_UNKNOWN_FREE;
        break;
    case MEMPROF_KEY_DOUBLE_FREE:
        stack->fault = FAULT_DOUBLE_FREE;
        break;
    default:
        break;
    }
}

uint32_t resolved_stack_path(struct reading *reading, struct resolved_stack *stack)
{
    if (stack->path == PROFILE_NONE) {
        struct resolved_stack whole = *stack;
        add_last_frames(reading, &whole);
        const struct path path = {whole.tag,       whole.type,   whole.node, whole.heap,
                                  whole.allocator, whole.origin, whole.cut,  .fault = whole.fault};
        stack->path = builder_path(reading->builder, &path);
    }
    return stack->path;
}

struct resolved_stack *reading_resolved_stack(const struct reading *reading, uint64_t index)
{
    return &reading->resolved_stacks[index < reading->resolved_stack_count ? index : 0];
}

void read_paths(struct reading *reading)
{
    if (has_short_records(reading)) {
        read_short_paths(reading);
        return;
    }
    struct cursor table = run_table(reading->run, MEMPROF_PATHS, 0);
    reading->resolved_stacks =
        g_new(struct resolved_stack, cursor_left(&table) / sizeof(struct memprof_path) + 1);
    reading->resolved_stacks[reading->resolved_stack_count++] = resolved_stack_start(reading);
    record_path(&table);
    while (more_records(reading, &table)) {
        struct memprof_path record = record_path(&table);
        struct resolved_stack stack = *reading_resolved_stack(reading, record.parent);
        if (record.frame_key.kind == MEMPROF_KEY_SITE)
            add_frames_up_to(reading, &stack, key_frames(reading, record.frame_key)->function);
        resolved_stack_extend(reading, &stack, record.frame_key);
        reading->resolved_stacks[reading->resolved_stack_count++] = stack;
    }
}
