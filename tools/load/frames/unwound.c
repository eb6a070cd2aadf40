/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/frames/unwound.h"

#include "load/tail-calls.h"
#include "symbols/source-symbol.h"

static struct function *function_of(const struct reading *reading, uint32_t index)
{
    return ITEM(reading->builder, LIST_FUNCTIONS, struct function, index);
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !g_str_has_prefix(text, *starts))
        starts++;
    return *starts;
}

static bool is_c_library_file(const char *name)
{
    return starts_with_any(
        name,
        (const char *[]){"libc.so",       "libc-2.",    "libm.so",  "libm-2.",    "libpthread.so",
                         "libpthread-2.", "libdl.so",   "libdl-2.", "librt.so",   "librt-2.",
                         "ld.so",         "ld64.so",    "ld-2.",    "ld-linux",   "ld-musl",
                         "libgcc_s.",     "libstdc++.", "libc++.",  "libc++abi.", "libgomp.",
                         "libgfortran.",  "libatomic.", "libasan.", "libtsan.",   "liblsan.",
                         "libubsan.",     NULL});
}

/* A static link has the C library after the runtime, and the others before it. */
static bool is_linked_c_library(struct symbol_table *symbols, const struct symbol *symbol,
                                const struct function *function)
{
    const struct symbol *runtime = symbol_table_named(symbols, "memprof_list_gaps", "");
    return (runtime && symbol->start > runtime->start) || g_str_has_prefix(symbol->name, "__") ||
           starts_with_any(
               function->short_name,
               (const char *[]){"std::", "__gnu_cxx::", "operator new", "GOMP_", "gomp_", NULL});
}

static bool is_excluded(struct binary *binary, const struct symbol *symbol)
{
    symbol = symbol_table_alias(&binary->symbols, symbol, binary->sites.excluded);
    g_autofree char *name = source_symbol(symbol->name);
    return site_table_excludes(&binary->sites, name);
}

static enum unwound_kind kind_in_binary(struct reading *reading, struct memprof_frame_key frame_key)
{
    struct binary *binary = reading_binary(reading, frame_key.module);
    if (!reading_module(reading, frame_key.module)->has_functions &&
        g_hash_table_size(binary->sites.excluded) == 0)
        return UNWOUND_SHOWN;
    const struct symbol *symbol = symbol_table_at(&binary->symbols, key_address(frame_key));
    /* With -fsplit-stack, that one comes wherever a segment happens to end. */
    if (!symbol || is_excluded(binary, symbol) || g_str_has_prefix(symbol->name, "__morestack"))
        return UNWOUND_HIDDEN;
    const struct function *function = function_of(reading, key_function(reading, frame_key, NULL));
    if (strcmp(function->symbol, RUNTIME_FUNCTION) == 0)
        return UNWOUND_HIDDEN;
    return !function->probed && is_linked_c_library(&binary->symbols, symbol, function)
               ? UNWOUND_IN_C_LIBRARY
               : UNWOUND_SHOWN;
}

static enum unwound_kind find_kind(struct reading *reading, struct memprof_frame_key frame_key)
{
    const struct loaded_module *module = reading_module(reading, frame_key.module);
    const char *name = module ? base_name(module->identity.path) : "";
    /* The kernel's own library has no file to read. */
    if (!module ||
        starts_with_any(name, (const char *[]){"libmemprof.so", "linux-vdso", "linux-gate", NULL}))
        return UNWOUND_HIDDEN;
    return is_c_library_file(name) && !module->has_functions ? UNWOUND_IN_C_LIBRARY
                                                             : kind_in_binary(reading, frame_key);
}

static uint32_t number_of(struct reading *reading, struct memprof_frame_key frame_key)
{
    uint64_t key = (uint64_t)frame_key.module << 32 | frame_key.key;
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(reading->unwound_numbers, &key));
    if (number == 0) {
        struct unwound_frame frame = {frame_key, find_kind(reading, frame_key)};
        number = g_array_append_val(reading->unwound, frame)->len;
        g_hash_table_insert(reading->unwound_numbers, g_memdup2(&key, sizeof key),
                            GUINT_TO_POINTER(number));
    }
    return number - 1;
}

enum unwound_kind unwound_kind_of(struct reading *reading, struct memprof_frame_key frame_key)
{
    uint32_t number = number_of(reading, frame_key);
    return g_array_index(reading->unwound, struct unwound_frame, number).kind;
}

struct memprof_frame_key take_c_library(const struct reading *reading, struct resolved_stack *stack)
{
    struct memprof_frame_key frame_key = {0};
    if (stack->is_in_c_library) {
        if (stack->origin < reading->unwound->len)
            frame_key =
                g_array_index(reading->unwound, struct unwound_frame, stack->origin).frame_key;
        stack->origin = stack->is_in_c_library = 0;
    }
    return frame_key;
}

bool unwound_is_shown(const struct reading *reading, enum unwound_kind kind)
{
    return kind == UNWOUND_SHOWN ||
           (kind == UNWOUND_IN_C_LIBRARY && reading->builder->options->c_library_frames);
}

static void add_frame(struct reading *reading, struct resolved_stack *stack, uint32_t location)
{
    stack->base = stack->node = builder_node(reading->builder, stack->node, location);
    stack->site = NULL;
    stack->function = stack->allocator = stack->origin = stack->site_flags = 0;
}

static void add_function(struct reading *reading, struct resolved_stack *stack, uint32_t function)
{
    struct location location = {builder_string(reading->builder, ""), .function = function};
    add_frame(reading, stack, builder_location(reading->builder, location));
}

/* The function without probes that the stack's last site calls, unless that is excluded; or 0. */
static uint32_t called_function(struct reading *reading, const struct resolved_stack *stack)
{
    uint32_t callee = stack->site ? stack->site->callee : 0;
    for (uint32_t i = 0; callee && i < reading->probed_modules->len; i++) {
        struct binary *binary =
            reading_binary(reading, g_array_index(reading->probed_modules, uint32_t, i));
        if (site_table_excludes(&binary->sites, function_of(reading, callee)->symbol))
            return 0;
    }
    return function_of(reading, callee)->probed ? 0 : callee;
}

/* What a site names is in the module where its call has led. */
static void place_in(struct reading *reading, uint32_t function, uint32_t module)
{
    if (function != 0 && !function_of(reading, function)->probed && !reading->builder->sealed)
        function_of(reading, function)->module = reading_module(reading, module)->in_profile;
}

static void add_c_library(struct reading *reading, struct resolved_stack *stack,
                          struct memprof_frame_key frame_key)
{
    if (frame_key.key == 0 || stack->node == 0)
        return;
    uint32_t function = called_function(reading, stack);
    function = function ? function : key_function(reading, frame_key, NULL);
    place_in(reading, function, frame_key.module);
    add_function(reading, stack, function);
}

void add_frames_up_to(struct reading *reading, struct resolved_stack *stack, uint32_t goal)
{
    struct memprof_frame_key library = take_c_library(reading, stack);
    /* An OpenMP region goes on in its function's frame. */
    if (stack->site && stack->site->function == goal &&
        g_str_has_prefix(function_of(reading, stack->site->callee)->symbol, "GOMP_"))
        library.key = 0;
    bool is_tail_called = stack->site && function_of(reading, stack->site->callee)->probed;
    if (!is_tail_called)
        add_c_library(reading, stack, library);
    add_tail_callers(reading, stack, goal);
    if (is_tail_called)
        add_c_library(reading, stack, library);
}

/* It has no frame of its own if it ended in a tail call. */
static void add_called_function(struct reading *reading, struct resolved_stack *stack,
                                struct memprof_frame_key frame_key)
{
    uint32_t called = called_function(reading, stack);
    if (!called || called == key_frames(reading, frame_key)->function)
        return;
    struct symbol_table *symbols = &reading_binary(reading, frame_key.module)->symbols;
    const struct symbol *alias =
        symbol_table_named(symbols, function_of(reading, called)->symbol, "");
    if (alias && key_address(frame_key) - alias->start < alias->size)
        return;
    if (function_of(reading, called)->module == PROFILE_NONE)
        place_in(reading, called, frame_key.module);
    add_function(reading, stack, called);
}

static void add_shown(struct reading *reading, struct resolved_stack *stack,
                      struct memprof_frame_key frame_key)
{
    /* Marks under a call of code without probes are those of its callback. */
    uint16_t marks = called_function(reading, stack) ? stack->tail_marks : 0;
    add_frames_up_to(reading, stack, 0);
    add_called_function(reading, stack, frame_key);
    const struct key_frames *frames = key_frames(reading, frame_key);
    const struct node *outer = ITEM(reading->builder, LIST_NODES, struct node, stack->node);
    /* A part split from a function takes over that function's frame. */
    if (frames->is_part && !reading->builder->options->c_library_frames &&
        ITEM(reading->builder, LIST_LOCATIONS, struct location, outer->location)->function ==
            frames->function)
        stack->node = outer->parent;
    for (uint32_t i = 0; i < frames->location_count; i++) {
        uint32_t location = frames->locations[i];
        place_in(reading,
                 ITEM(reading->builder, LIST_LOCATIONS, struct location, location)->function,
                 frame_key.module);
        add_frame(reading, stack, location);
    }
    stack->tail_marks = marks;
}

/* A call that the compiler adds late, as for a thread-local variable, may precede the record. */
static void add_without_record(struct reading *reading, struct resolved_stack *stack,
                               const struct key_frames *frames)
{
    add_frames_up_to(reading, stack, frames->function);
    for (uint32_t i = 0; i < frames->location_count; i++)
        add_frame(reading, stack, frames->locations[i]);
}

void add_unwound(struct reading *reading, struct resolved_stack *stack,
                 struct memprof_frame_key frame_key)
{
    if (frame_key.key == 0) {
        add_frames_up_to(reading, stack, 0);
        add_function(reading, stack, function_named(reading, "(more frames)", NULL, NULL, NULL));
        return;
    }
    enum unwound_kind kind = unwound_kind_of(reading, frame_key);
    if (unwound_is_shown(reading, kind)) {
        const struct key_frames *frames = key_frames(reading, frame_key);
        if (stack->node == 0 || !function_of(reading, frames->function)->probed)
            add_shown(reading, stack, frame_key);
        /* Or it has given its record up for a tail call, and the marks tell of it. */
        else if (!stack->tail_marks)
            add_without_record(reading, stack, frames);
    } else if (stack->node == 0 || (kind == UNWOUND_IN_C_LIBRARY && !stack->is_in_c_library)) {
        /* With no other frame, the innermost is the path's origin. */
        stack->origin = number_of(reading, frame_key);
        stack->is_in_c_library = true;
    }
}

void add_last_frames(struct reading *reading, struct resolved_stack *stack)
{
    struct memprof_frame_key library = take_c_library(reading, stack);
    add_tail_callers(reading, stack, 0);
    if (library.key != 0 && stack->node == 0)
        stack->origin = key_frames(reading, library)->locations[0];
    else if (library.key != 0 && stack->allocator == 0)
        stack->allocator = key_function(reading, library, NULL);
}
