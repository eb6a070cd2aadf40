/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/builder.h"

#include "capture/limits.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

/* An index holds item numbers alone, as a copy of each key would double the profile's size.
   GLib gives its callbacks no context, so the key being sought is here. */
static _Thread_local struct {
    const GArray *keys;
    const void *key;
    size_t size;
} sought;

static const struct {
    size_t item_size;
    uint32_t limit;
    const char *what;
} shapes[LIST_COUNT] = {
    [LIST_PROBLEMS] = {sizeof(char *), MAX_RECORDS, "problems"},
    [LIST_NOTES] = {sizeof(char *), MAX_RECORDS, "notes"},
    [LIST_MODULES] = {sizeof(struct module), MAX_MODULES, "modules"},
    [LIST_FUNCTIONS] = {sizeof(struct function), MAX_FUNCTIONS, "functions"},
    [LIST_UNUSED_FUNCTIONS] = {sizeof(struct unused_function), MAX_FUNCTIONS, "functions"},
    [LIST_LOCATIONS] = {sizeof(struct location), MAX_RECORDS, "source lines"},
    [LIST_NODES] = {sizeof(struct node), MAX_FRAMES, "frames"},
    [LIST_PATHS] = {sizeof(struct path), MAX_PATHS, "allocating paths"},
    [LIST_FAULTS] = {sizeof(struct fault_record), MAX_PATHS, "faulty paths"},
    [LIST_SHARES] = {sizeof(struct share), MAX_RECORDS, "totals"},
    [LIST_HEAPS] = {sizeof(struct heap), MAX_HEAPS, "heaps"},
    [LIST_THREADS] = {sizeof(struct thread), MAX_THREADS, "threads"},
    [LIST_CALL_SITES] = {sizeof(struct call_site), MAX_RECORDS, "call sites"},
    [LIST_ARCS] = {sizeof(struct arc), MAX_RECORDS, "arcs"},
    [LIST_MARKERS] = {sizeof(struct marker), MAX_RECORDS, "markers"},
};

static guint hash_sought(G_GNUC_UNUSED gconstpointer number)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < sought.size; i += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)sought.key + i, sizeof word);
        hash = (hash + word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (guint)(hash >> 32);
}

/* Numbers in an index count from 1; a search passes 0. */
static gboolean is_sought(gconstpointer left, gconstpointer right)
{
    if (left && right)
        return left == right;
    size_t index = GPOINTER_TO_UINT(left ? left : right) - 1;
    size_t stride = g_array_get_element_size((GArray *)sought.keys);
    return memcmp(sought.keys->data + index * stride, sought.key, sought.size) == 0;
}

struct builder *builder_new(const char *file_name, const struct load_options *options)
{
    struct builder *builder = g_new0(struct builder, 1);
    builder->profile.builder = builder;
    builder->options = options;
    builder->file_name = g_strdup(file_name);
    builder->file = (struct capture_file){.descriptor = -1, .progress = options->progress};
    builder->strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    builder->kept = g_ptr_array_new_with_free_func(g_free);
    builder->peak_holdings = g_array_new(FALSE, FALSE, sizeof(struct holding));
    builder->latest_holdings = g_array_new(FALSE, FALSE, sizeof(struct holding));
    /* Even an empty list has an address, to which its count may be added. */
    for (size_t i = 0; i < LIST_COUNT; i++)
        builder->lists[i] =
            (struct list){g_array_sized_new(FALSE, FALSE, (guint)shapes[i].item_size, 1),
                          .index = g_hash_table_new(hash_sought, is_sought)};

    const char *empty = builder_string(builder, ""), *name = builder_string(builder, "(unknown)");
    builder_append(builder, LIST_FUNCTIONS,
                   &(struct function){name, name, name, empty, .module = PROFILE_NONE});
    builder_location(builder, (struct location){.file = empty});
    builder_append(builder, LIST_NODES, &(struct node){0});
    builder_path(builder, &(struct path){.tag = empty, .type = empty});
    builder_append(builder, LIST_HEAPS,
                   &(struct heap){.name = builder_string(builder, SYSTEM_HEAP)});
    return builder;
}

void builder_free(struct builder *builder)
{
    for (size_t i = 0; i < LIST_COUNT; i++) {
        g_array_unref(builder->lists[i].items);
        g_hash_table_unref(builder->lists[i].index);
        g_clear_pointer(&builder->lists[i].keys, g_array_unref);
    }
    if (builder->file.descriptor >= 0)
        close(builder->file.descriptor);
    g_hash_table_unref(builder->strings);
    g_ptr_array_unref(builder->kept);
    g_array_unref(builder->peak_holdings);
    g_array_unref(builder->latest_holdings);
    g_free(builder->wanted_paths);
    g_free(builder->charged_paths);
    g_free(builder->refusal);
    g_free(builder->file_name);
    g_free(builder);
}

#define PUBLISH(array, count, name)                                                                \
    (builder->profile.array = (void *)builder->lists[name].items->data,                            \
     builder->profile.count = COUNT(builder, name))

void builder_seal(struct builder *builder)
{
    builder->sealed = true;
    PUBLISH(problems, problem_count, LIST_PROBLEMS);
    PUBLISH(notes, note_count, LIST_NOTES);
    PUBLISH(modules, module_count, LIST_MODULES);
    PUBLISH(functions, function_count, LIST_FUNCTIONS);
    PUBLISH(unused_functions, unused_function_count, LIST_UNUSED_FUNCTIONS);
    PUBLISH(locations, location_count, LIST_LOCATIONS);
    PUBLISH(nodes, node_count, LIST_NODES);
    PUBLISH(paths, path_count, LIST_PATHS);
    PUBLISH(faults, fault_count, LIST_FAULTS);
    PUBLISH(shares, share_count, LIST_SHARES);
    PUBLISH(heaps, heap_count, LIST_HEAPS);
    PUBLISH(threads, thread_count, LIST_THREADS);
    PUBLISH(call_sites, call_site_count, LIST_CALL_SITES);
    PUBLISH(arcs, arc_count, LIST_ARCS);
    PUBLISH(markers, marker_count, LIST_MARKERS);
}

bool builder_within(struct builder *builder, uint64_t count, uint64_t limit, const char *what)
{
    if (count > limit && !builder->refusal)
        builder->refusal =
            g_strdup_printf("it has more %s than the limit of %" PRIu64, what, limit);
    return count <= limit;
}

const char *builder_string(struct builder *builder, const char *text)
{
    g_autofree char *repaired = NULL;
    const char *known = g_hash_table_lookup(builder->strings, text);
    if (!known && !g_utf8_validate(text, -1, NULL)) {
        repaired = g_utf8_make_valid(text, -1);
        text = repaired;
        known = g_hash_table_lookup(builder->strings, text);
    }
    if (known)
        return known;
    size_t size = strlen(text) + 1;
    if (!builder_within(builder, builder->text_bytes + size, MAX_TEXT_BYTES, "bytes of names"))
        return g_hash_table_lookup(builder->strings, "");
    builder->text_bytes += size;
    char *copy = g_strdup(text);
    g_hash_table_add(builder->strings, copy);
    return copy;
}

const char *builder_take_string(struct builder *builder, char *text)
{
    const char *string = builder_string(builder, text);
    g_free(text);
    return string;
}

void *builder_keep(struct builder *builder, const GArray *records)
{
    builder->small_records += records->len;
    if (records->len == 0 || !builder_within(builder, builder->small_records, MAX_FRAMES,
                                             "stack frames and snapshot entries"))
        return NULL;
    size_t size = (size_t)records->len * g_array_get_element_size((GArray *)records);
    void *copy = g_memdup2(records->data, size);
    g_ptr_array_add(builder->kept, copy);
    return copy;
}

static bool has_room(struct builder *builder, enum list_name name)
{
    return !builder->sealed &&
           builder_within(builder, COUNT(builder, name) + 1, shapes[name].limit, shapes[name].what);
}

uint32_t builder_append(struct builder *builder, enum list_name name, const void *item)
{
    if (!has_room(builder, name))
        return 0;
    g_array_append_vals(builder->lists[name].items, item, 1);
    return COUNT(builder, name) - 1;
}

uint32_t builder_find(struct builder *builder, enum list_name name, const void *key, size_t size)
{
    const struct list *list = &builder->lists[name];
    sought.keys = list->keys ? list->keys : list->items;
    sought.key = key;
    sought.size = size;
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(list->index, NULL));
    sought.key = NULL;
    return number ? number - 1 : PROFILE_NONE;
}

uint32_t builder_intern(struct builder *builder, enum list_name name, const void *key, size_t size,
                        const void *item)
{
    struct list *list = &builder->lists[name];
    uint32_t index = builder_find(builder, name, key, size);
    if (index != PROFILE_NONE)
        return index;
    if (!has_room(builder, name))
        return 0;
    index = builder_append(builder, name, item);
    if (key != item) {
        if (!list->keys)
            list->keys = g_array_new(FALSE, TRUE, (guint)size);
        g_array_insert_vals(list->keys, index, key, 1);
    }
    sought.key = key;
    g_hash_table_add(list->index, GUINT_TO_POINTER(index + 1));
    sought.key = NULL;

    return index;
}

/* Interns an item whose key is its fields up to LAST. */
#define INTERN(name, item, last)                                                                   \
    builder_intern(builder, name, item,                                                            \
                   offsetof(__typeof__(*(item)), last) + sizeof((item)->last), item)

uint32_t builder_location(struct builder *builder, struct location location)
{
    return INTERN(LIST_LOCATIONS, &location, inlined);
}

uint32_t builder_node(struct builder *builder, uint32_t parent, uint32_t location)
{
    struct node node = {parent, location,
                        ITEM(builder, LIST_NODES, struct node, parent)->depth + 1};
    return INTERN(LIST_NODES, &node, location);
}

uint32_t builder_path(struct builder *builder, const struct path *path)
{
    return INTERN(LIST_PATHS, path, fault);
}

uint32_t builder_heap(struct builder *builder, const char *name)
{
    struct heap heap = {.name = name};
    return INTERN(LIST_HEAPS, &heap, name);
}

uint32_t builder_share(struct builder *builder, uint32_t path, uint32_t thread)
{
    struct share share = {.path = path, .thread = thread};
    return INTERN(LIST_SHARES, &share, thread);
}

void builder_add_fault(struct builder *builder, struct fault_record fault)
{
    struct fault_record blank = {.path = fault.path};
    uint32_t index = INTERN(LIST_FAULTS, &blank, path);
    struct fault_record *sum = ITEM(builder, LIST_FAULTS, struct fault_record, index);
    sum->count += fault.count;
    sum->bytes += fault.bytes;
}

void builder_add_calls(struct builder *builder, struct call_site site)
{
    uint64_t calls = site.calls;
    site.calls = 0;
    uint32_t index = INTERN(LIST_CALL_SITES, &site, location);
    ITEM(builder, LIST_CALL_SITES, struct call_site, index)->calls += calls;
    struct arc arc = {site.caller, site.callee, 0};
    index = INTERN(LIST_ARCS, &arc, callee);
    ITEM(builder, LIST_ARCS, struct arc, index)->calls += calls;
}

void builder_say(struct builder *builder, enum list_name name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *sentence = builder_take_string(builder, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    builder_intern(builder, name, &sentence, sizeof sentence, &sentence);
}
