/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/firmware/regions.h"

#include "capture/limits.h"
#include "symbols/demangle.h"

#include <inttypes.h>
#include <memprof/room.h>

struct region {
    uint64_t arena;
    uint32_t family; /* the profile's heap with the plain name */
    uint32_t heap;
};

static guint hash_region(gconstpointer key)
{
    const struct region *region = key;
    return g_int64_hash(&region->arena) * 31 + region->family;
}

static gboolean is_same_region(gconstpointer left, gconstpointer right)
{
    const struct region *a = left, *b = right;
    return a->arena == b->arena && a->family == b->family;
}

static void add_region(struct reading *reading, struct region region)
{
    if (!reading->regions)
        reading->regions = g_hash_table_new_full(hash_region, is_same_region, g_free, NULL);
    if (builder_within(reading->builder, g_hash_table_size(reading->regions), MAX_HEAPS, "heaps"))
        g_hash_table_add(reading->regions, g_memdup2(&region, sizeof region));
}

static const struct region *find_region(const struct reading *reading, uint32_t family,
                                        uint64_t arena)
{
    const struct region key = {arena, family, 0};
    return reading->regions ? g_hash_table_lookup(reading->regions, &key) : NULL;
}

/* Arena 0 has the plain name, and only a heap with regions has an entry for it. */
uint32_t add_named_heap(struct reading *reading, const char *name)
{
    struct builder *builder = reading->builder;
    if (!g_str_has_suffix(name, MEMPROF_REGIONS_SUFFIX))
        return builder_heap(builder, name);
    char *plain = g_strndup(name, strlen(name) - strlen(MEMPROF_REGIONS_SUFFIX));
    uint32_t heap = builder_heap(builder, builder_take_string(builder, plain));
    add_region(reading, (struct region){0, heap, heap});
    return heap;
}

/* A variable's name stays the same from build to build, which its address does not. */
static char *name_region(struct reading *reading, const char *family, uint64_t arena)
{
    enum { LARGEST_DECIMAL = 255 };
    if (arena <= LARGEST_DECIMAL)
        return g_strdup_printf("%s/%" PRIu64, family, arena);
    const struct symbol *variable =
        symbol_table_variable_at(&reading_binary(reading, 0)->symbols, arena);
    if (!variable)
        return g_strdup_printf("%s/0x%" PRIx64, family, arena);
    g_autofree char *demangled = demangle(variable->name);
    GString *name = g_string_new(family);
    g_string_append_printf(name, "/%s", demangled);
    if (arena != variable->start)
        g_string_append_printf(name, "+%" PRIu64, arena - variable->start);
    return g_string_free(name, FALSE);
}

static gboolean has_heap(gpointer key, G_GNUC_UNUSED gpointer value, gpointer heap)
{
    return ((const struct region *)key)->heap == GPOINTER_TO_UINT(heap);
}

uint32_t heap_of_arena(struct reading *reading, uint32_t index, uint64_t arena)
{
    struct builder *builder = reading->builder;
    uint32_t family = reading_heap(reading, index);
    const struct region *known = find_region(reading, family, arena);
    if (known || !find_region(reading, family, 0))
        return known ? known->heap : family;
    g_autofree char *name =
        name_region(reading, ITEM(builder, LIST_HEAPS, struct heap, family)->name, arena);
    uint32_t heap = builder_heap(builder, builder_string(builder, name));
    /* Static variables may share a name. */
    if (g_hash_table_find(reading->regions, has_heap, GUINT_TO_POINTER(heap)))
        heap = builder_heap(
            builder, builder_take_string(builder, g_strdup_printf("%s@0x%" PRIx64, name, arena)));
    add_region(reading, (struct region){arena, family, heap});
    return heap;
}

static void note_free_bytes(struct heap *heap, uint64_t bytes, uint64_t least)
{
    heap->free_bytes = heap->tells_free_bytes ? MIN(heap->free_bytes, bytes) : bytes;
    heap->least_free_bytes = heap->tells_free_bytes ? MIN(heap->least_free_bytes, least) : least;
    heap->tells_free_bytes = true;
}

void read_regions(struct reading *reading)
{
    struct cursor table = run_table(reading->run, MEMPROF_REGIONS, 0);
    unsigned word_size = reading->run->header.word_size;
    while (more_records(reading, &table)) {
        uint32_t index = (uint32_t)cursor_number(&table, sizeof(uint16_t));
        uint64_t own_index = cursor_number(&table, sizeof(uint16_t));
        cursor_number(&table, word_size - 4);
        uint64_t arena = cursor_number(&table, word_size);
        uint64_t bytes = cursor_number(&table, word_size), least = cursor_number(&table, word_size);
        if (index == 0)
            continue;
        uint32_t heap = heap_of_arena(reading, index, arena);
        if (own_index > 0 && own_index < reading->heaps->len)
            g_array_index(reading->heaps, uint32_t, own_index) = heap;
        if (bytes > 0 && least > 0)
            note_free_bytes(ITEM(reading->builder, LIST_HEAPS, struct heap, heap), bytes - 1,
                            least - 1);
    }
}
