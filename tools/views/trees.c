/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The tree of callees from the outermost frames, and of callers from the innermost. */
#include "config.h"

#include "views/view.h"

enum { TOP_DOWN_DEPTH = 60, BOTTOM_UP_DEPTH = 12, DEEPEST_INDENT = 40 };

/* A row of a tree: nodes that have one function. */
struct branch {
    uint32_t location, level; /* the roots are at level 1 */
    uint64_t value;
    bool many_lines;
    GArray *members; /* of ranked */
};

struct tree {
    struct view *view;
    const uint64_t *sums;                       /* by node */
    const uint32_t *first_child, *next_sibling; /* null for a tree of callers */
    uint64_t total;
    GArray *pending; /* of branch; the next to show is last */
};

static int compare_branches(gconstpointer left, gconstpointer right)
{
    const struct branch *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->location < b->location) - (a->location > b->location);
}

/* Groups nodes by function, and queues the groups that are large enough. */
static void queue_branches(struct tree *tree, const GArray *nodes, const struct branch *parent)
{
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct branch));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < nodes->len; i++) {
        uint32_t location = tree->view->profile->nodes[RANKED(nodes, i).index].location;
        gpointer function = GUINT_TO_POINTER(tree->view->profile->locations[location].function);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, function));
        if (number == 0) {
            struct branch group = {location, parent->level + 1, .members = ranking_new()};
            number = g_array_append_val(groups, group)->len;
            g_hash_table_insert(numbers, function, GUINT_TO_POINTER(number));
        }
        struct branch *group = &g_array_index(groups, struct branch, number - 1);
        group->many_lines |= group->location != location;
        group->value += RANKED(nodes, i).value;
        g_array_append_val(group->members, RANKED(nodes, i));
    }
    g_array_sort(groups, compare_branches);
    for (uint32_t i = 0; i < groups->len; i++) {
        struct branch *group = &g_array_index(groups, struct branch, i);
        if ((double)group->value >= tree->view->threshold * (double)tree->total)
            g_array_append_val(tree->pending, *group);
        else
            g_array_unref(group->members);
    }
}

static void expand(struct tree *tree, const struct branch *branch)
{
    g_autoptr(GArray) next = ranking_new();
    for (uint32_t i = 0; i < branch->members->len; i++) {
        struct ranked member = RANKED(branch->members, i);
        uint32_t parent = tree->view->profile->nodes[member.index].parent;
        if (!tree->first_child && parent != 0)
            ranking_add(next, parent, member.value);
        for (uint32_t child = tree->first_child && member.index ? tree->first_child[member.index]
                                                                : 0;
             child != 0; child = tree->next_sibling[child])
            ranking_add(next, child, tree->sums[child]);
    }
    queue_branches(tree, next, branch);
}

static void show_tree(struct tree *tree, const GArray *roots, const char *title, uint32_t depth)
{
    struct view *view = tree->view;
    const struct metric_description *metric = &metric_descriptions[view->metric];
    tree->total = view->profile->heaps[view->heap].metrics[view->metric];
    heap_heading(view, "%s, by %s: %s", title, metric->name,
                 format_quantity(tree->total, metric->unit).text);
    g_autoptr(GArray) pending = tree->pending = g_array_new(FALSE, FALSE, sizeof(struct branch));
    queue_branches(tree, roots, &(struct branch){0});
    while (pending->len > 0) {
        struct branch branch = g_array_index(pending, struct branch, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        put_share(view, branch.value, tree->total, metric->unit);
        unsigned deepest = MIN(DEEPEST_INDENT, view->terminal->width / 4);
        put(view->terminal, STYLE_PLAIN, "%*s", (int)MIN(branch.level - 1, deepest), "");
        if (branch.level - 1 > deepest)
            put(view->terminal, STYLE_DIM, "[%u] ", branch.level);
        uint32_t function = view->profile->locations[branch.location].function;
        if (branch.many_lines)
            put_name(view->terminal, STYLE_PLAIN, view->profile->functions[function].label, 0);
        else
            put_location(view, branch.location);
        end_line(view->terminal);
        if (branch.level < (view->depth ? view->depth : depth))
            expand(tree, &branch);
        g_array_unref(branch.members);
    }
}

void view_top_down(struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree uint64_t *sums = profile_node_sums(profile, view->heap, view->metric, true);
    g_autofree uint32_t *first_child = NULL, *next_sibling = NULL;
    profile_link_children(profile, &first_child, &next_sibling);
    g_autoptr(GArray) roots = ranking_new();
    uint64_t frameless = sums[0];
    for (uint32_t node = first_child[0]; node != 0; node = next_sibling[node]) {
        ranking_add(roots, node, sums[node]);
        frameless -= sums[node];
    }
    ranking_add(roots, 0, frameless);
    show_tree(&(struct tree){view, sums, first_child, .next_sibling = next_sibling}, roots,
              "Top down", TOP_DOWN_DEPTH);
}

void view_bottom_up(struct view *view)
{
    g_autofree uint64_t *sums = profile_node_sums(view->profile, view->heap, view->metric, false);
    g_autoptr(GArray) roots = ranking_new();
    for (uint32_t node = 0; node < view->profile->node_count; node++)
        ranking_add(roots, node, sums[node]);
    show_tree(&(struct tree){.view = view}, roots, "Bottom up", BOTTOM_UP_DEPTH);
}
