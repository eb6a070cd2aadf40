/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From the steps of a capture's paths to frames. */
#include "config.h"

#include "capture/limits.h"
#include "model/firmware.h"
#include "symbols/demangle.h"

#include <memprof/abi.h>

static struct step_frames *frames_new(struct reading *reading, uint32_t location_count)
{
    struct step_frames *frames = g_malloc0(sizeof *frames + location_count * sizeof(uint32_t));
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

static const struct cell_owner *owner_of(const struct reading *reading, uint32_t offset)
{
    const struct cell_owner *owners = (void *)reading->cell_owners->data;
    size_t low = 0, high = reading->cell_owners->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (owners[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && owners[low - 1].function ? &owners[low - 1] : NULL;
}

static struct step_frames *site_frames(struct reading *reading, uint32_t offset)
{
    const struct cell_owner *owner = owner_of(reading, offset);
    if (!owner)
        return frames_new(reading, 1);
    const struct probed_function *probed = owner->function;
    uint32_t cell = (offset - owner->offset) / MEMPROF_CELL_SIZE;
    const struct site alone = {probed->scopes->file, "", "", .line = probed->scopes->line};
    const struct site *site = cell == 0 ? &alone : probed_function_site(probed, cell);
    if (!site)
        return frames_new(reading, 1);

    const struct scope *scope = &probed->scopes[site->scope];
    struct step_frames *frames = frames_new(reading, scope->depth + 1);
    frames->callee = function_called(reading, site->callee, probed, &frames->callee_counted);
    frames->type = builder_string(reading->builder, site->type);
    frames->site_flags = site->flags;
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
    return frames;
}

uint64_t step_address(struct memprof_step step)
{
    bool follows_call = step.kind != MEMPROF_STEP_FUNCTION && step.key >= RETURN_TO_CALL;
    return follows_call ? step.key - RETURN_TO_CALL : step.key;
}

bool step_is_helper(struct reading *reading, struct memprof_step step)
{
    const struct symbol *symbol = symbol_table_at(&reading_binary(reading, 0)->symbols, step.key);
    return symbol && (step.key & ~1U) == symbol->start + MEMPROF_HELPER_OFFSET;
}

uint32_t step_function(struct reading *reading, struct memprof_step step, bool *counted)
{
    return function_at(reading, step.module, step_address(step), counted);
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
static bool deserves_lines(const struct reading *reading, struct memprof_step step)
{
    const struct loaded_module *module = reading_module(reading, step.module);
    return step.kind != MEMPROF_STEP_ORIGIN ||
           (module && (module->identity.is_program || module->has_functions));
}

static struct step_frames *address_frames(struct reading *reading, struct memprof_step step)
{
    uint64_t address = step_address(step);
    uint32_t function = step_function(reading, step, NULL);
    struct binary *binary = reading_binary(reading, step.module);
    const struct symbol *symbol = symbol_table_at(&binary->symbols, address);
    bool alone = step.kind == MEMPROF_STEP_FUNCTION;
    const GArray *found = symbol && deserves_lines(reading, step)
                              ? binary_frames(binary, symbol, alone ? symbol->start : address)
                              : NULL;

    const struct source_frame *source = &(struct source_frame){"", "", 0};
    uint32_t count = 1;
    if (found && found->len > 1) {
        source = (const void *)found->data;
        define_function(reading, function, source);
        source += !alone;
        count = step.kind == MEMPROF_STEP_RETURN ? found->len - 1 : 1;
    }
    struct step_frames *frames = frames_new(reading, count);
    frames->function = function;
    const struct site *site = step.kind == MEMPROF_STEP_RETURN && source->line
                                  ? site_at_lines(reading, symbol, source, count)
                                  : NULL;
    if (site) {
        frames->type = builder_string(reading->builder, site->type);
        frames->site_flags = site->flags & MEMPROF_CALL_PASSES_BLOCK;
    }
    frames->is_part = symbol && strstr(symbol->name, ".part.");
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0)
            function = function_named(reading, source[i].name, NULL, source[i].file, NULL);
        frames->locations[i] =
            add_location(reading, source[i].file,
                         (struct location){NULL, source[i].line, function, i > 0, address});
    }
    return frames;
}

const struct step_frames *step_frames(struct reading *reading, struct memprof_step step)
{
    uint64_t key = (uint64_t)step.kind << 56 | (uint64_t)step.module << 32 | step.key;
    struct step_frames *frames = g_hash_table_lookup(reading->steps, &key);
    if (frames)
        return frames;
    frames = step.kind == MEMPROF_STEP_SITE ? site_frames(reading, step.key)
                                            : address_frames(reading, step);
    frames->key = key;
    g_hash_table_add(reading->steps, frames);
    reading->step_locations += frames->location_count;
    builder_within(reading->builder, reading->step_locations, MAX_RECORDS, "source lines");
    return frames;
}

struct trail trail_start(struct reading *reading)
{
    const char *empty = builder_string(reading->builder, "");
    return (struct trail){.tag = empty, .type = empty, .callers_type = empty, .path = PROFILE_NONE};
}

static void add_frames(struct reading *reading, struct trail *trail,
                       const struct step_frames *frames)
{
    trail->node = trail->base;
    for (uint32_t i = 0; i < frames->location_count; i++)
        trail->node = builder_node(reading->builder, trail->node, frames->locations[i]);
}

/* What a wrapper passes straight back has the type that its caller gives it. */
static void take_type(struct trail *trail, const struct step_frames *frames)
{
    bool passes = !*frames->type && frames->site_flags & MEMPROF_CALL_PASSES_BLOCK;
    trail->type = passes ? trail->callers_type : frames->type;
}

static void enter_function(struct reading *reading, struct trail *trail, struct memprof_step step)
{
    struct builder *builder = reading->builder;
    const struct step_frames *frames = step_frames(reading, step);
    const struct node *outer = ITEM(builder, LIST_NODES, struct node, trail->node);
    /* A part split from a function takes over that function's frame. */
    bool continues = (frames->is_part || trail->site_flags & MEMPROF_CALL_CONTINUES) &&
                     ITEM(builder, LIST_LOCATIONS, struct location, outer->location)->function ==
                         frames->function;
    trail->base = continues ? outer->parent : trail->node;
    add_frames(reading, trail, frames);

    if (step.kind == MEMPROF_STEP_FUNCTION && frames->function != 0 && !builder->sealed)
        ITEM(builder, LIST_FUNCTIONS, struct function, frames->function)->probed = true;
    trail->function = frames->function;
    trail->allocator = frames->callee;
    trail->origin = 0;
    trail->site_flags = (uint8_t)frames->site_flags;
    trail->callers_type = trail->type;
    take_type(trail, frames);
}

static void follow_return(struct reading *reading, struct trail *trail, struct memprof_step step)
{
    if (trail->cut)
        return;
    uint32_t function = step_function(reading, step, NULL);
    if (function == trail->function && function != 0) {
        add_frames(reading, trail, step_frames(reading, step));
        take_type(trail, step_frames(reading, step));
        trail->function = trail->allocator = 0;
    } else if (trail->node == 0) {
        trail->origin = step_frames(reading, step)->locations[0];
    } else if (trail->allocator == 0) {
        trail->allocator = function;
    }
}

static void add_tag(struct reading *reading, struct trail *trail, uint32_t name)
{
    const char *tag = reading_name(reading, name);
    if (!*trail->tag)
        trail->tag = tag;
    else if (strlen(trail->tag) < MAX_NAME_BYTES)
        trail->tag = builder_take_string(reading->builder, g_strconcat(trail->tag, "/", tag, NULL));
}

void trail_extend(struct reading *reading, struct trail *trail, struct memprof_step step)
{
    trail->path = PROFILE_NONE;
    switch (step.kind) {
    case MEMPROF_STEP_SITE:
    case MEMPROF_STEP_FUNCTION:
        enter_function(reading, trail, step);
        break;
    case MEMPROF_STEP_RETURN:
        follow_return(reading, trail, step);
        break;
    case MEMPROF_STEP_ORIGIN:
        trail->origin = step_frames(reading, step)->locations[0];
        break;
    case MEMPROF_STEP_CUT:
        trail->cut = true;
        trail->allocator = 0;
        trail->type = builder_string(reading->builder, "");
        break;
    case MEMPROF_STEP_TAG:
        add_tag(reading, trail, step.key);
        break;
    case MEMPROF_STEP_HEAP:
        trail->heap = reading_heap(reading, step.key);
        break;
    case MEMPROF_STEP_FAILED:
        trail->fault = FAULT_FAILED_ALLOCATION;
        break;
    case MEMPROF_STEP_UNKNOWN_FREE:
        trail->fault = FAULT_UNKNOWN_FREE;
        break;
    case MEMPROF_STEP_DOUBLE_FREE:
        trail->fault = FAULT_DOUBLE_FREE;
        break;
    default:
        break;
    }
}

uint32_t trail_path(struct reading *reading, struct trail *trail)
{
    if (trail->path == PROFILE_NONE) {
        const struct path path = {trail->tag,  trail->type,          trail->node,
                                  trail->heap, trail->allocator,     trail->origin,
                                  trail->cut,  .fault = trail->fault};
        trail->path = builder_path(reading->builder, &path);
    }
    return trail->path;
}

struct trail *reading_trail(const struct reading *reading, uint64_t index)
{
    return &reading->trails[index < reading->trail_count ? index : 0];
}

void read_paths(struct reading *reading)
{
    if (has_short_records(reading)) {
        read_short_paths(reading);
        return;
    }
    struct cursor table = run_table(reading->run, MEMPROF_PATHS, 0);
    reading->trails = g_new(struct trail, cursor_left(&table) / sizeof(struct memprof_path) + 1);
    reading->trails[reading->trail_count++] = trail_start(reading);
    record_path(&table);
    while (more_records(reading, &table)) {
        struct memprof_path record = record_path(&table);
        struct trail trail = *reading_trail(reading, record.parent);
        trail_extend(reading, &trail, record.step);
        reading->trails[reading->trail_count++] = trail;
    }
}
