/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/groups.h"

#include "model/numbering.h"
#include "model/user-code.h"

const char *const grouping_nouns[] = {"file", "module", "type", "tag"};

uint32_t *profile_sites(const struct profile *profile)
{
    g_autoptr(Numbering) texts = numbering_new(), owners = numbering_new(), lines = numbering_new();
    g_autofree uint32_t *firsts = g_new(uint32_t, profile->location_count);
    uint32_t *sites = g_new(uint32_t, profile->location_count);
    for (uint32_t i = 0; i < profile->location_count; i++) {
        const struct location *location = &profile->locations[i];
        uint32_t name =
            number_of_string(texts, profile->functions[location->function].short_name, NULL);
        uint32_t owner =
            number_of_pair(owners, name, number_of_string(texts, location->file, NULL), NULL);
        bool is_new;
        uint32_t line = number_of_pair(lines, owner, location->line, &is_new);
        if (is_new)
            firsts[line] = i;
        sites[i] = firsts[line];
    }
    return sites;
}

static const char *module_of(const struct profile *profile, const struct path *path)
{
    uint32_t node = path->node;
    while (profile_node_location(profile, node)->inlined)
        node = profile->nodes[node].parent;
    uint32_t location = node ? profile->nodes[node].location : path->origin;
    uint32_t module = profile->functions[profile->locations[location].function].module;
    if (module == PROFILE_NONE)
        return "";
    return *profile->modules[module].path ? profile->modules[module].path : "the program";
}

const char *path_group(const struct profile *profile, const struct path *path,
                       enum grouping grouping)
{
    const char *name = grouping == BY_FILE ? profile->locations[path_location(profile, path)].file
                       : grouping == BY_MODULE ? module_of(profile, path)
                       : grouping == BY_TYPE   ? path->type
                                               : path->tag;
    return *name ? name : grouping == BY_TAG ? "untagged" : "unknown";
}

uint32_t *profile_run_ends(const struct profile *profile, bool all_frames)
{
    g_autofree bool *in_library = all_frames ? NULL : profile_library_locations(profile);
    uint32_t *ends = g_new0(uint32_t, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++) {
        uint32_t parent = profile->nodes[i].parent;
        uint32_t inner = profile->nodes[i].location, outer = profile->nodes[parent].location;
        bool joined = inner == outer || (in_library && in_library[inner] && in_library[outer]);
        ends[i] = joined && parent != 0 ? ends[parent] : i;
    }
    return ends;
}

/* With IN_ANY_ORDER, frames at one location share a row even if they are not neighbours. */
static void add_stack_rows(GArray *rows, const struct stack_frame *frames, uint32_t count,
                           bool in_any_order)
{
    g_autoptr(Numbering) numbers = numbering_new();
    const uint32_t first = rows->len;
    for (uint32_t i = 0; i < count; i++) {
        bool repeats = i > 0 && frames[i].location == frames[i - 1].location;
        uint32_t index = in_any_order ? first + number_of_pair(numbers, frames[i].location, 0, NULL)
                                      : rows->len - repeats;
        if (index == rows->len)
            g_array_append_val(rows, ((struct stack_row){.is_unprobed = frames[i].is_unprobed,
                                                         .location = frames[i].location}));
        g_array_index(rows, struct stack_row, index).frames++;
        g_array_index(rows, struct stack_row, index).bytes += frames[i].bytes;
    }
}

uint64_t thread_stack_headroom(const struct thread *thread)
{
    uint64_t room =
        thread->stack_size_bytes - MIN(thread->stack_size_bytes, thread->stack_reserved_bytes);
    return room - MIN(room, thread->stack_peak_bytes);
}

double thread_stack_percent(const struct thread *thread)
{
    return 100 * ((double)thread->stack_reserved_bytes + (double)thread->stack_peak_bytes) /
           (double)thread->stack_size_bytes;
}

GArray *thread_stack_rows(const struct thread *thread)
{
    const struct stack_frame *frames = thread->stack_peak_frames;
    const uint32_t count = thread->stack_peak_frame_count;
    g_autoptr(GHashTable) last_frames = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++)
        g_hash_table_insert(last_frames, GUINT_TO_POINTER(frames[i].location), GUINT_TO_POINTER(i));
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct stack_row));
    /* Each stretch ends where none of its locations comes again. */
    for (uint32_t start = 0, end = 0; start < count; start = ++end) {
        uint32_t locations = 0;
        for (uint32_t i = start; i <= end; i++) {
            uint32_t last = GPOINTER_TO_UINT(
                g_hash_table_lookup(last_frames, GUINT_TO_POINTER(frames[i].location)));
            end = MAX(end, last);
            locations += last == i;
        }
        uint32_t length = end + 1 - start;
        add_stack_rows(rows, frames + start, length, length / 2 >= locations);
    }
    return rows;
}
