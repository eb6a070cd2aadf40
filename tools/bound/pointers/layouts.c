/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where two layouts share memory, a pointer in one may be read as the pointer at the same offset in
   the other. So the functions that they point to get each other's types, and the objects that they
   point to share memory in turn. */
#include "config.h"

#include "bound/pointers/layouts.h"

#include <string.h>

struct overlay {
    struct layout *one, *other;
    enum overlap overlap;
};

struct layout *layout_named(struct layouts *layouts, const char *name)
{
    struct layout *layout = g_hash_table_lookup(layouts->by_name, name);
    if (layout)
        return layout;
    layout = g_new(struct layout, 1);
    *layout = (struct layout){"", .fields = g_array_new(FALSE, FALSE, sizeof(struct layout_field)),
                              g_ptr_array_new(), g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(layouts->by_name, (char *)name, layout);
    g_ptr_array_add(layouts->all, layout);
    return layout;
}

static void layout_free(gpointer data)
{
    struct layout *layout = data;
    g_array_unref(layout->fields);
    g_ptr_array_unref(layout->holders);
    g_ptr_array_unref(layout->definitions);
    g_hash_table_unref(layout->partners);
    g_free(layout);
}

static void read_layouts(struct layouts *layouts)
{
    GPtrArray *lines = layouts->facts->retypings;
    for (guint i = 0; i < lines->len; i++) {
        const char **words = lines->pdata[i];
        if (g_str_equal(words[0], "layout")) {
            struct layout *layout = layout_named(layouts, words[1]);
            layout->type = words[2];
            layout->is_function = !*words[3];
            layout->size = layout->is_function ? INT64_MAX : g_ascii_strtoll(words[3], NULL, 10);
        } else if (g_str_equal(words[0], "points")) {
            struct layout *holder = layout_named(layouts, words[1]);
            struct layout_field field = {g_ascii_strtoll(words[2], NULL, 10),
                                         g_ascii_strtoll(words[3], NULL, 10),
                                         layout_named(layouts, words[4])};
            g_array_append_val(holder->fields, field);
            g_ptr_array_add(field.target->holders, holder);
        }
    }
}

static void find_definitions(struct layouts *layouts)
{
    g_autoptr(GHashTable) opaque = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < layouts->all->len; i++)
        if (LAYOUT(layouts->all, i)->size == 0 && *LAYOUT(layouts->all, i)->type)
            g_hash_table_insert(opaque, (char *)LAYOUT(layouts->all, i)->type,
                                LAYOUT(layouts->all, i));
    for (guint i = 0; i < layouts->all->len; i++) {
        struct layout *layout = LAYOUT(layouts->all, i);
        struct layout *stand_in = layout->size ? g_hash_table_lookup(opaque, layout->type) : NULL;
        if (stand_in) {
            g_ptr_array_add(stand_in->definitions, layout);
            g_ptr_array_add(layout->holders, stand_in);
        }
    }
}

static void find_ways_to_functions(struct layouts *layouts)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (guint i = 0; i < layouts->all->len; i++)
        if (LAYOUT(layouts->all, i)->is_function)
            g_ptr_array_add(pending, LAYOUT(layouts->all, i));
    while (pending->len > 0) {
        struct layout *layout = g_ptr_array_steal_index(pending, pending->len - 1);
        if (!layout->leads_to_function)
            g_ptr_array_extend(pending, layout->holders, NULL, NULL);
        layout->leads_to_function = true;
    }
}

/* A layout's name depends only on the tags that it points to, and units may disagree on those. */
static void overlay_namesakes(struct layouts *layouts, const struct layout *holder)
{
    for (guint i = 0; i < holder->fields->len; i++) {
        const struct layout_field *one = FIELD(holder, i);
        for (guint j = 0; j < i && !one->target->is_function; j++)
            if (FIELD(holder, j)->start == one->start &&
                FIELD(holder, j)->target->type == one->target->type)
                layouts_overlay(layouts, one->target, FIELD(holder, j)->target, OVERLAP_POSSIBLE);
    }
}

struct layouts *layouts_new(struct facts *facts)
{
    struct layouts *layouts = g_new(struct layouts, 1);
    *layouts = (struct layouts){facts,
                                g_hash_table_new(NULL, NULL),
                                g_ptr_array_new_with_free_func(layout_free),
                                .pending = g_array_new(FALSE, FALSE, sizeof(struct overlay)),
                                {g_ptr_array_new(), g_ptr_array_new()}};
    layouts->data = layout_named(layouts, facts_string(facts, MEMPROF_TYPE_DATA));
    layouts->nothing = layout_named(layouts, facts_string(facts, MEMPROF_TYPE_VOID));
    read_layouts(layouts);
    find_definitions(layouts);
    find_ways_to_functions(layouts);
    for (guint i = 0; i < layouts->all->len; i++)
        overlay_namesakes(layouts, LAYOUT(layouts->all, i));
    return layouts;
}

void layouts_free(struct layouts *layouts)
{
    g_hash_table_unref(layouts->by_name);
    g_ptr_array_unref(layouts->all);
    g_array_unref(layouts->pending);
    g_ptr_array_unref(layouts->untyped[LAYOUT_LOST]);
    g_ptr_array_unref(layouts->untyped[LAYOUT_FOUND]);
    g_free(layouts);
}

void layouts_cast(struct layouts *layouts, const char *from, const char *to, enum overlap overlap)
{
    if (overlap == OVERLAP_SEEN)
        facts_relate(layouts->facts, layouts->facts->sources, to, from);
    facts_relate(layouts->facts, layouts->facts->all_sources, to, from);
}

void layouts_overlay(struct layouts *layouts, struct layout *one, struct layout *other,
                     enum overlap overlap)
{
    unsigned done = GPOINTER_TO_UINT(g_hash_table_lookup(one->partners, other));
    if (one == other || done >> overlap & 1 ||
        (!one->leads_to_function && !other->leads_to_function) ||
        (one->type == other->type && (one->size == 0 || other->size == 0)))
        return;
    g_hash_table_insert(one->partners, other, GUINT_TO_POINTER(done | 1U << overlap));
    g_array_append_val(layouts->pending, ((struct overlay){one, other, overlap}));
}

static bool overlaps(const struct layout_field *one, const struct layout_field *other)
{
    return one->start < other->end && other->start < one->end;
}

/* Whether LAYOUT has a pointer to a function, or one that leads there, where FIELD has one. */
static bool has_match(const struct layout *layout, const struct layout_field *field)
{
    for (guint i = 0; i < layout->fields->len; i++) {
        const struct layout *target = FIELD(layout, i)->target;
        if (overlaps(FIELD(layout, i), field) && target->leads_to_function &&
            target->is_function == field->target->is_function)
            return true;
    }
    return false;
}

static bool is_untyped(const struct layouts *layouts, const struct layout *target)
{
    return target == layouts->data || target == layouts->nothing;
}

/* The offset of ONE's first pointer for which OTHER has neither one of its kind nor a void *. */
static int64_t first_stray(const struct layouts *layouts, const struct layout *one,
                           const struct layout *other)
{
    int64_t first = INT64_MAX;
    for (guint i = 0; i < one->fields->len; i++) {
        const struct layout_field *field = FIELD(one, i);
        bool fits = field->start >= first || is_untyped(layouts, field->target);
        for (guint j = 0; j < other->fields->len && !fits; j++)
            fits = overlaps(field, FIELD(other, j)) &&
                   (is_untyped(layouts, FIELD(other, j)->target) ||
                    FIELD(other, j)->target->is_function == field->target->is_function);
        first = fits ? first : field->start;
    }
    return first;
}

static unsigned count_matches(const struct layout *one, const struct layout *other, bool *is_whole)
{
    unsigned count = 0;
    *is_whole = true;
    for (guint i = 0; i < one->fields->len; i++) {
        if (!FIELD(one, i)->target->leads_to_function)
            continue;
        bool matches = has_match(other, FIELD(one, i));
        count += matches;
        *is_whole &= matches;
    }
    return count;
}

/* Up to which offset the two begin alike. Past that, large structures have pointers at equal
   offsets by chance. A table has no one beginning. */
static int64_t common_beginning(const struct layouts *layouts, struct overlay overlay)
{
    const struct layout *one = overlay.one, *other = overlay.other;
    bool is_whole = false;
    if (overlay.overlap == OVERLAP_SEEN || one->is_function)
        return INT64_MAX;
    if (overlay.overlap == OVERLAP_OF_COPY && !(count_matches(one, other, &is_whole) && is_whole) &&
        !(count_matches(other, one, &is_whole) && is_whole))
        return 0;
    if (*one->type == '*' || *other->type == '*')
        return INT64_MAX;
    return MIN(first_stray(layouts, one, other), first_stray(layouts, other, one));
}

/* Whether two types of function differ only in what their pointers point to. */
static bool are_called_alike(const char *one, const char *other)
{
    while (*one && *other) {
        size_t length = strcspn(one, "(,)"), other_length = strcspn(other, "(,)");
        bool are_pointers =
            length && other_length && one[length - 1] == '*' && other[other_length - 1] == '*';
        if (one[length] != other[other_length] ||
            (!are_pointers && (length != other_length || strncmp(one, other, length) != 0)))
            return false;
        one += length + (one[length] != '\0');
        other += other_length + (other[other_length] != '\0');
    }
    return *one == *other;
}

static void pair_with_untyped(struct layouts *layouts, struct layout *layout, enum layout_use use)
{
    for (enum layout_use side = LAYOUT_LOST; side <= LAYOUT_FOUND; side++) {
        enum overlap overlap = side == use ? OVERLAP_OF_COPY : OVERLAP_POSSIBLE;
        bool is_whole = false;
        for (guint i = 0; i < layouts->untyped[side]->len; i++)
            if (count_matches(layout, LAYOUT(layouts->untyped[side], i), &is_whole) > 0)
                layouts_overlay(layouts, layout, LAYOUT(layouts->untyped[side], i), overlap);
    }
    g_ptr_array_add(layouts->untyped[use], layout);
}

/* What the pointers in the layout lead to may be read by any code, or be any code. */
static void open_up(struct layouts *layouts, struct layout *root, enum layout_use use)
{
    unsigned mark = 0x100U << use;
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, root);
    while (pending->len > 0) {
        struct layout *layout = g_ptr_array_steal_index(pending, pending->len - 1);
        if (layout->uses & mark || !layout->leads_to_function)
            continue;
        layout->uses |= mark;
        if (layout->is_function && use == LAYOUT_LOST)
            layouts_cast(layouts, layout->type, MEMPROF_TYPE_DATA, OVERLAP_POSSIBLE);
        else if (layout->is_function)
            layouts_cast(layouts, MEMPROF_TYPE_NUMBER, layout->type,
                         use == LAYOUT_FIXED ? OVERLAP_SEEN : OVERLAP_POSSIBLE);
        g_ptr_array_extend(pending, layout->definitions, NULL, NULL);
        for (guint i = 0; i < layout->fields->len; i++)
            if (!layout->is_function || FIELD(layout, i)->start == 0)
                g_ptr_array_add(pending, FIELD(layout, i)->target);
    }
}

void layouts_use(struct layouts *layouts, struct layout *layout, enum layout_use use)
{
    if (layout->uses >> use & 1 || !layout->leads_to_function)
        return;
    layout->uses |= 1U << use;
    for (guint i = 0; i < layout->definitions->len; i++)
        layouts_use(layouts, LAYOUT(layout->definitions, i), use);
    if (use != LAYOUT_FOUND)
        open_up(layouts, layout, use);
    if (use <= LAYOUT_FOUND && layout->size > 0)
        pair_with_untyped(layouts, layout, use);
}

static bool has_field(const struct layout *layout, const struct layout_field *place,
                      const struct layout *target)
{
    for (guint i = 0; i < layout->fields->len; i++)
        if (FIELD(layout, i)->target == target && overlaps(FIELD(layout, i), place))
            return true;
    return false;
}

/* OTHER has something else than such a pointer there, so the pointer may be read without its type.
   An argument, or a void * that some code sets, may also be read as the pointer. */
static void leave_unmatched(struct layouts *layouts, const struct layout_field *field,
                            const struct layout *other, enum overlap overlap)
{
    struct layout *target = field->target;
    bool is_set = other->is_function || has_field(other, field, layouts->data);
    if (target->is_function)
        layouts_cast(layouts, target->type, MEMPROF_TYPE_DATA, overlap);
    else
        layouts_use(layouts, target, LAYOUT_LOST);
    if (is_set && target->is_function)
        layouts_cast(layouts, MEMPROF_TYPE_DATA, target->type, overlap);
    else if (is_set)
        layouts_use(layouts, target, LAYOUT_FOUND);
}

/* A pointer that both have, as to the table of a common base class, keeps its type. */
static void lay_fields(struct layouts *layouts, const struct layout *one,
                       const struct layout *other, enum overlap overlap, int64_t extent)
{
    for (guint i = 0; i < one->fields->len; i++) {
        const struct layout_field *field = FIELD(one, i);
        struct layout *target = field->target;
        if (!target->leads_to_function || has_field(other, field, target))
            continue;
        if ((overlap == OVERLAP_SEEN || one->is_function) && field->start < other->size &&
            !has_match(other, field))
            leave_unmatched(layouts, field, other, overlap);
        for (guint j = 0; j < other->fields->len; j++) {
            struct layout *partner = FIELD(other, j)->target;
            if (!overlaps(field, FIELD(other, j)) || is_untyped(layouts, partner) ||
                partner->is_function != target->is_function || has_field(one, field, partner))
                continue;
            if (MAX(field->start, FIELD(other, j)->start) >= extent &&
                !(target->is_function && are_called_alike(target->type, partner->type)))
                continue;
            if (target->is_function)
                layouts_cast(layouts, target->type, partner->type, overlap);
            layouts_overlay(layouts, target, partner, overlap);
        }
    }
}

void layouts_settle(struct layouts *layouts)
{
    while (layouts->pending->len > 0) {
        struct overlay next =
            g_array_index(layouts->pending, struct overlay, layouts->pending->len - 1);
        g_array_set_size(layouts->pending, layouts->pending->len - 1);
        int64_t extent = common_beginning(layouts, next);
        for (guint i = 0; i < next.one->definitions->len; i++)
            layouts_overlay(layouts, LAYOUT(next.one->definitions, i), next.other, next.overlap);
        for (guint i = 0; i < next.other->definitions->len; i++)
            layouts_overlay(layouts, next.one, LAYOUT(next.other->definitions, i), next.overlap);
        lay_fields(layouts, next.one, next.other, next.overlap, extent);
        lay_fields(layouts, next.other, next.one, next.overlap, extent);
    }
}
