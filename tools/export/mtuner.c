/* SPDX-License-Identifier: GPL-3.0-or-later */
/* MTuner's format: every heap operation, with its stack as addresses. It is written in the
   form that all of MTuner's loaders read alike: little-endian, plain, stacks spelt out. */
#include "config.h"

#include "capture/bytes.h"
#include "export/export.h"
#include "export/frames.h"
#include "failure.h"
#include "model/events.h"

#include <inttypes.h>
#include <string.h>

enum record_type {
    RECORD_ALLOCATE = 0,
    RECORD_FREE = 3,
    RECORD_REALLOCATE = 4,
    RECORD_DECLARE_TAG = 7,
    RECORD_ENTER_TAG,
    RECORD_LEAVE_TAG,
    RECORD_DECLARE_MARKER,
    RECORD_MARKER,
    RECORD_HEAP_NAME = 14
};

enum {
    TOOLCHAIN_CUSTOM_1 = 100,
    PATH_MASK = 0x23,
    FULL_STACK = 0xfe,
    MAX_STRING_BYTES = 1023,
    MAX_TAG = UINT16_MAX,
    FLUSH_BYTES = 1 << 16
};

/* What is the same for every block of a path. */
struct path_state {
    GByteArray *stack;
    uint32_t tag;
};

struct mtuner {
    const struct profile *profile;
    FILE *stream;
    GError **error;
    GByteArray *bytes;
    struct path_state *paths;
    uint32_t *thread_tags;
    GHashTable *tags; /* "outer/inner" to its number */
    struct numbering *marker_names;
    /* MTuner has one address space, but a pool's first block may start where its backing does.
       So with several heaps, a block whose address is taken moves up to the next free byte. */
    GHashTable *taken;
    GHashTable **moved;      /* by heap: a true address to the one written */
    uint64_t moving_address; /* of the block that realloc has just freed */
    uint64_t time, allocations;
    bool failed;
};

static void put(GByteArray *bytes, uint64_t number, unsigned size)
{
    put_number(bytes, number, size, false);
}

static void put_text(GByteArray *bytes, const char *text, uint8_t mask)
{
    size_t length = strlen(text);
    if (length > MAX_STRING_BYTES)
        length = (size_t)(g_utf8_find_prev_char(text, text + MAX_STRING_BYTES + 1) - text);
    put(bytes, length, 4);
    for (size_t i = 0; i < length; i++)
        put(bytes, (uint8_t)text[i] ^ mask, 1);
}

/* The program keeps its link-time addresses: only those suit both nm and addr2line there. */
static uint64_t bias_of(const struct profile *profile, uint32_t module)
{
    return module == 0 || module == PROFILE_NONE ? 0 : profile->modules[module].bias;
}

static void put_module(GByteArray *table, const struct profile *profile, uint32_t index)
{
    const struct module *module = &profile->modules[index];
    g_autoptr(GString) path = g_string_new(*module->path ? module->path : "program");
    if (!strchr(path->str, '/'))
        g_string_prepend(path, "./");
    if (index == 0 && !g_str_has_suffix(path->str, ".elf"))
        g_string_append(path, ".elf");
    put_text(table, path->str, PATH_MASK);

    uint64_t size = module->end - module->bias;
    for (uint32_t i = 0; index == 0 && i < profile->function_count; i++)
        if (profile->functions[i].module == 0)
            size = MAX(size, profile->functions[i].address + profile->functions[i].size);
    put(table, bias_of(profile, index), 8);
    put(table, size, 8);
}

static void put_header(struct mtuner *mtuner)
{
    const struct profile *profile = mtuner->profile;
    const uint8_t header[] = {0, profile->word_size == 8 ? 64 : 32, 1, 2, TOOLCHAIN_CUSTOM_1};
    g_byte_array_append(mtuner->bytes, header, sizeof header);
    put(mtuner->bytes, 1000000000, 8);

    g_autoptr(GByteArray) table = g_byte_array_new();
    put(table, 1, 1);
    for (uint32_t i = 0; i < profile->module_count; i++)
        put_module(table, profile, i);
    put(mtuner->bytes, table->len, 4);
    g_byte_array_append(mtuner->bytes, table->data, table->len);

    for (uint32_t i = 0; i < profile->heap_count; i++) {
        put(mtuner->bytes, RECORD_HEAP_NAME, 1);
        put_text(mtuner->bytes, profile->heaps[i].name, 0);
        put(mtuner->bytes, i + 1, 8);
    }
}

static void put_address(const struct mtuner *mtuner, GByteArray *bytes, uint64_t address)
{
    put(bytes, address, mtuner->profile->word_size == 8 ? 8 : 4);
}

/* Declares each level that is new. Past the last number, a tag counts as its parent. */
static uint32_t declare_tag(struct mtuner *mtuner, const char *tag)
{
    g_auto(GStrv) names = g_strsplit(tag, "/", -1);
    g_autoptr(GString) key = g_string_new("");
    const char *parent_name = "";
    uint32_t parent = 0;
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        g_string_append_printf(key, "/%s", *name);
        uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(mtuner->tags, key->str));
        if (id == 0) {
            id = g_hash_table_size(mtuner->tags) + 1;
            if (id > MAX_TAG)
                break;
            g_hash_table_insert(mtuner->tags, g_strdup(key->str), GUINT_TO_POINTER(id));
            put(mtuner->bytes, RECORD_DECLARE_TAG, 1);
            put_text(mtuner->bytes, *name, 0);
            put_text(mtuner->bytes, parent_name, 0);
            put(mtuner->bytes, id, 4);
            if (parent != 0)
                put(mtuner->bytes, parent, 4);
        }
        parent = id;
        parent_name = *name;
    }
    return parent;
}

/* One address for each machine frame: that of the call if it is known, or else the function's. */
static GByteArray *encode_stack(const struct mtuner *mtuner, uint32_t node)
{
    const struct profile *profile = mtuner->profile;
    struct stack stack;
    stack_of_node(profile, node, &stack);
    uint64_t addresses[MAX_STACK_FRAMES] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < stack.count; i++) {
        const struct location *location = &profile->locations[stack.locations[i]];
        const struct function *function = &profile->functions[location->function];
        uint64_t address = location->address ? location->address : function->address;
        if (!location->inlined)
            addresses[count++] = address + bias_of(profile, function->module);
    }
    GByteArray *bytes = g_byte_array_new();
    put(bytes, FULL_STACK, 1);
    put(bytes, MAX(count, 1), 2);
    for (uint32_t i = 0; i < MAX(count, 1); i++)
        put_address(mtuner, bytes, addresses[i]);
    return bytes;
}

static void put_tag_change(struct mtuner *mtuner, enum record_type type, uint32_t thread)
{
    if (mtuner->thread_tags[thread] != 0) {
        put(mtuner->bytes, type, 1);
        put(mtuner->bytes, mtuner->thread_tags[thread], 4);
        put(mtuner->bytes, thread + 1, 8);
    }
}

static const struct path_state *enter_path(struct mtuner *mtuner, uint32_t path, uint32_t thread)
{
    struct path_state *state = &mtuner->paths[path];
    if (!state->stack) {
        state->stack = encode_stack(mtuner, mtuner->profile->paths[path].node);
        state->tag = declare_tag(mtuner, mtuner->profile->paths[path].tag);
    }
    if (mtuner->thread_tags[thread] != state->tag) {
        put_tag_change(mtuner, RECORD_LEAVE_TAG, thread);
        mtuner->thread_tags[thread] = state->tag;
        put_tag_change(mtuner, RECORD_ENTER_TAG, thread);
    }
    return state;
}

static uint64_t take_address(struct mtuner *mtuner, uint32_t heap, uint64_t address)
{
    if (!mtuner->taken)
        return address;
    uint64_t vacant = address;
    while (g_hash_table_contains(mtuner->taken, &vacant))
        vacant++;
    g_hash_table_add(mtuner->taken, g_memdup2(&vacant, sizeof vacant));
    if (vacant != address)
        g_hash_table_insert(mtuner->moved[heap], g_memdup2(&address, sizeof address),
                            g_memdup2(&vacant, sizeof vacant));
    return vacant;
}

static uint64_t release_address(struct mtuner *mtuner, uint32_t heap, uint64_t address)
{
    if (!mtuner->taken)
        return address;
    const uint64_t *moved = g_hash_table_lookup(mtuner->moved[heap], &address);
    uint64_t written = moved ? *moved : address;
    g_hash_table_remove(mtuner->moved[heap], &address);
    g_hash_table_remove(mtuner->taken, &written);
    return written;
}

/* The loader sorts by time, and not stably on every platform. */
static void put_time(struct mtuner *mtuner, uint64_t time)
{
    mtuner->time = MAX(mtuner->time + 1, time);
    put(mtuner->bytes, mtuner->time, 8);
}

static void put_operation(struct mtuner *mtuner, enum record_type type, const struct event *event,
                          uint64_t address)
{
    put(mtuner->bytes, type, 1);
    put(mtuner->bytes, mtuner->profile->paths[event->block.path].heap + 1, 8);
    put(mtuner->bytes, event->thread + 1, 8);
    put_address(mtuner, mtuner->bytes, address);
    if (type == RECORD_REALLOCATE)
        put_address(mtuner, mtuner->bytes, mtuner->moving_address);
    put_time(mtuner, event->time);
}

/* A capture does not say where a block was freed, so the stack is one null frame. */
static void put_free(struct mtuner *mtuner, const struct event *event, uint64_t address)
{
    put_operation(mtuner, RECORD_FREE, event, address);
    put(mtuner->bytes, FULL_STACK, 1);
    put(mtuner->bytes, 1, 2);
    put_address(mtuner, mtuner->bytes, 0);
}

static bool put_allocation(struct mtuner *mtuner, const struct event *event, uint32_t heap)
{
    const struct block *block = &event->block;
    if (block->size > UINT32_MAX)
        return FAIL(mtuner->error,
                    "MTuner cannot hold a block of %" PRIu64 " bytes; "
                    "--max-size 4294967295 leaves such blocks out",
                    block->size);
    /* To MTuner, a reallocation to no bytes ends the block. */
    bool reallocation = event->reallocation && block->size > 0;
    if (event->reallocation && !reallocation)
        put_free(mtuner, event, mtuner->moving_address);
    const struct path_state *path = enter_path(mtuner, block->path, event->thread);
    put_operation(mtuner, reallocation ? RECORD_REALLOCATE : RECORD_ALLOCATE, event,
                  take_address(mtuner, heap, block->address));
    put(mtuner->bytes, block->size, 4);
    put(mtuner->bytes, 0, 4);
    g_byte_array_append(mtuner->bytes, path->stack->data, path->stack->len);
    mtuner->allocations++;
    return true;
}

static void put_marker(struct mtuner *mtuner, const struct event *event)
{
    static const uint32_t colours[] = {
        [MARKER_MARK] = 0xff3b82f6, [MARKER_SNAPSHOT] = 0xff22a06b, [MARKER_FAILURE] = 0xffe5484d};
    const struct marker *marker = &mtuner->profile->markers[event->marker];
    bool is_new;
    uint32_t id = number_of_string(mtuner->marker_names, marker->name, &is_new) + 1;
    if (is_new) {
        put(mtuner->bytes, RECORD_DECLARE_MARKER, 1);
        put_text(mtuner->bytes, marker->name, 0);
        put(mtuner->bytes, id, 4);
        put(mtuner->bytes, colours[marker->kind], 4);
    }
    put(mtuner->bytes, RECORD_MARKER, 1);
    put(mtuner->bytes, id, 4);
    put(mtuner->bytes, event->thread + 1, 8);
    put_time(mtuner, event->time);
}

static void flush(struct mtuner *mtuner)
{
    fwrite(mtuner->bytes->data, 1, mtuner->bytes->len, mtuner->stream);
    g_byte_array_set_size(mtuner->bytes, 0);
}

static bool put_event(const struct event *event, void *data)
{
    struct mtuner *mtuner = data;
    uint32_t heap = mtuner->profile->paths[event->block.path].heap;
    if (event->kind == EVENT_ALLOCATE)
        mtuner->failed = !put_allocation(mtuner, event, heap);
    else if (event->kind == EVENT_FREE && event->reallocation)
        mtuner->moving_address = release_address(mtuner, heap, event->block.address);
    else if (event->kind == EVENT_FREE)
        put_free(mtuner, event, release_address(mtuner, heap, event->block.address));
    else if (event->kind == EVENT_MARKER)
        put_marker(mtuner, event);
    if (mtuner->bytes->len < FLUSH_BYTES)
        return !mtuner->failed;
    flush(mtuner);
    return !mtuner->failed && !ferror(mtuner->stream);
}

static GHashTable *address_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_value);
}

bool export_mtuner(FILE *stream, const struct export_job *job, GError **error)
{
    const struct profile *profile = job->profile;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autofree struct path_state *paths = g_new0(struct path_state, profile->path_count);
    g_autofree uint32_t *thread_tags = g_new0(uint32_t, profile->thread_count);
    g_autoptr(GHashTable) tags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(Numbering) marker_names = numbering_new();
    g_autoptr(GHashTable) taken = profile->heap_count > 1 ? address_table_new(NULL) : NULL;
    g_autoptr(GPtrArray) moved = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (uint32_t i = 0; i < profile->heap_count; i++)
        g_ptr_array_add(moved, address_table_new(g_free));
    struct mtuner mtuner = {
        profile,     stream, error,        bytes, paths,
        thread_tags, tags,   marker_names, taken, .moved = (GHashTable **)moved->pdata};
    put_header(&mtuner);
    bool done = profile_replay(profile, put_event, &mtuner, error) && !mtuner.failed &&
                (mtuner.allocations > 0 ||
                 FAIL(error, "nothing was allocated, and MTuner opens no such file"));
    if (done)
        flush(&mtuner);
    for (uint32_t i = 0; i < profile->path_count; i++)
        g_clear_pointer(&paths[i].stack, g_byte_array_unref);
    return done;
}
