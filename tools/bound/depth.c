/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The deepest path from every routine. Callees are settled before their callers, one strongly
   connected component at a time.

   A rule may limit how many frames of a function exist at once. The calls that re-enter such a
   function are cut, and what remains must have no cycle that adds to the stack. The bound is then
   the way to a cut, each limited function's longest way round as often as it may occur, and the
   deepest way down from the last. */
#include "config.h"

#include "bound/program.h"

struct way {
    int64_t bytes;           /* NO_BOUND if there is none */
    const struct call *next; /* null at its end */
};

struct depth_node {
    unsigned order, lowest, next_call, component, group;
    bool is_stacked, is_active, closes_cycle;
    int64_t limit; /* or 0 */
    struct way down, to_cut;
    struct routine *last_limited; /* of its component, where the way down starts; or null */
    struct routine *first_limited, *next_limited;
};

typedef void component_handler(struct program *program, struct routine **members, guint count);

static bool is_cut(const struct routine *caller, const struct call *call)
{
    return call->callee->node->limit && call->callee->node->component == caller->node->component;
}

/* Tarjan's algorithm, without recursion. It stays inside a component once those are known. */
static void find_components(struct program *program, struct routine **routines, guint count,
                            component_handler *handle)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    unsigned component = count ? routines[0]->node->component : 0, order = 0;
    for (guint i = 0; i < count; i++) {
        struct depth_node *node = routines[i]->node;
        node->order = node->next_call = 0;
        node->closes_cycle = false;
    }
    for (guint i = 0; i < count; i++) {
        if (routines[i]->node->order == 0)
            g_ptr_array_add(active, routines[i]);
        while (active->len > 0) {
            struct routine *routine = ROUTINE(active, active->len - 1);
            struct depth_node *node = routine->node;
            if (node->order == 0) {
                node->order = node->lowest = ++order;
                node->is_stacked = node->is_active = true;
                g_ptr_array_add(stack, routine);
            }
            if (node->next_call < routine->calls->len) {
                const struct call *call = CALL(routine, node->next_call++);
                struct depth_node *callee = call->callee->node;
                if (callee->component != component || (component && is_cut(routine, call)))
                    continue;
                if (callee->order == 0)
                    g_ptr_array_add(active, call->callee);
                else if (callee->is_stacked)
                    node->lowest = MIN(node->lowest, callee->order);
                if (callee->is_active)
                    (call->callee->is_choice ? node : callee)->closes_cycle = true;
                continue;
            }
            node->is_active = false;
            g_ptr_array_set_size(active, (gint)active->len - 1);
            if (active->len > 0) {
                struct depth_node *caller = ROUTINE(active, active->len - 1)->node;
                caller->lowest = MIN(caller->lowest, node->lowest);
            }
            if (node->lowest != node->order)
                continue;
            guint first = stack->len;
            do
                ROUTINE(stack, --first)->node->is_stacked = false;
            while (ROUTINE(stack, first) != routine);
            handle(program, (struct routine **)stack->pdata + first, stack->len - first);
            g_ptr_array_set_size(stack, (gint)first);
        }
    }
}

static bool lengthen(struct way *way, const struct call *call, int64_t rest)
{
    if (rest == NO_BOUND || MIN(call->offset + rest, GREATEST_BOUND) <= way->bytes)
        return false;
    *way = (struct way){MIN(call->offset + rest, GREATEST_BOUND), call};
    return true;
}

static bool relax(struct routine *routine)
{
    struct depth_node *node = routine->node;
    bool changed = false;
    for (guint i = 0; i < routine->calls->len; i++) {
        const struct call *call = CALL(routine, i);
        const struct depth_node *callee = call->callee->node;
        if (callee->component != node->component) {
            changed |= lengthen(&node->down, call, call->callee->bound);
        } else if (is_cut(routine, call)) {
            changed |= lengthen(&node->to_cut, call, 0);
        } else {
            changed |= lengthen(&node->down, call, callee->down.bytes);
            changed |= lengthen(&node->to_cut, call, callee->to_cut.bytes);
        }
    }
    return changed;
}

/* A cycle through a guess at a pointer's targets is less likely to be real recursion. */
static void blame_cycle(struct program *program, struct routine **members, guint count)
{
    bool is_guess = false;
    for (guint i = 0; i < count; i++)
        is_guess |= members[i] == program->any_target || members[i]->is_retyped;
    for (guint i = 0; i < count; i++) {
        struct routine *routine = members[i];
        if (!routine->obstacle && !is_guess && routine->node->closes_cycle) {
            routine->obstacle = OBSTACLE_RECURSION;
            routine->obstacle_address = 0;
        }
        for (guint j = 0; j < routine->calls->len && is_guess && !routine->obstacle; j++) {
            const struct routine *callee = CALL(routine, j)->callee;
            if (callee->node->group == routine->node->group &&
                (callee == program->any_target || callee->is_retyped))
                routine->obstacle = callee->is_retyped ? OBSTACLE_RETYPED : OBSTACLE_POINTER;
        }
    }
}

/* A group is a component of what is left after the cuts. Tail calls may go round it for ever. */
static void settle_group(struct program *program, struct routine **members, guint count)
{
    unsigned group = program_new_visit(program);
    for (guint i = 0; i < count; i++)
        members[i]->node->group = group;
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; j < members[i]->calls->len; j++) {
            const struct call *call = CALL(members[i], j);
            if (call->offset > 0 && call->callee->node->group == group &&
                !is_cut(members[i], call)) {
                blame_cycle(program, members, count);
                return;
            }
        }
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (guint i = count; i-- > 0;)
            changed |= relax(members[i]) && count > 1;
    }
}

static void settle_component(struct program *program, struct routine **members, guint count)
{
    unsigned component = program_new_visit(program);
    bool has_cycle = count > 1, is_bounded = true;
    for (guint i = 0; i < count; i++)
        members[i]->node->component = component;
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; j < members[i]->calls->len; j++) {
            const struct routine *callee = CALL(members[i], j)->callee;
            has_cycle |= callee == members[i];
            is_bounded &= callee->node->component == component || callee->bound != NO_BOUND;
        }
    }
    for (guint i = 0; i < count && has_cycle; i++) {
        const struct rule *rule = routine_rule(program, members[i], RULE_RECURSION, NULL);
        members[i]->node->limit = rule ? rule->number : 0;
    }
    if (has_cycle)
        find_components(program, members, count, settle_group);
    else
        relax(members[0]);

    struct routine *last = NULL, *limited = NULL;
    int64_t rounds = 0, ending = 0;
    for (guint i = 0; i < count; i++) {
        struct depth_node *node = members[i]->node;
        is_bounded &= !members[i]->obstacle;
        if (!node->limit)
            continue;
        node->next_limited = limited;
        limited = members[i];
        int64_t round = MAX(node->to_cut.bytes, 0);
        rounds =
            MIN(rounds + MIN(round, GREATEST_BOUND / node->limit) * node->limit, GREATEST_BOUND);
        if (!last || node->down.bytes - round > ending) {
            last = members[i];
            ending = node->down.bytes - round;
        }
    }
    for (guint i = 0; i < count && is_bounded; i++) {
        struct depth_node *node = members[i]->node;
        int64_t deepest = last ? (node->limit ? 0 : node->to_cut.bytes) + rounds + ending : 0;
        members[i]->bound = MIN(MAX(node->down.bytes, deepest), GREATEST_BOUND);
        node->last_limited = deepest > node->down.bytes ? last : NULL;
        node->first_limited = limited;
    }
}

void program_find_depths(struct program *program)
{
    for (guint i = 0; i < program->routines->len; i++) {
        struct routine *routine = ROUTINE(program->routines, i);
        routine->node = g_new(struct depth_node, 1);
        *routine->node = (struct depth_node){.down = {routine->frame}, .to_cut = {NO_BOUND}};
        routine->bound = NO_BOUND;
    }
    find_components(program, (struct routine **)program->routines->pdata, program->routines->len,
                    settle_component);
}

static void add_frame(GArray *path, struct routine *routine, const struct call *call,
                      uint64_t times)
{
    struct bound_frame frame = {routine, call ? call->offset : routine->frame, times,
                                call ? call->site : 0, call && call->callee->is_retyped};
    if (times > 0 && !routine->is_choice && (frame.bytes > 0 || !routine->is_stub))
        g_array_append_val(path, frame);
}

static void add_way_to_cut(GArray *path, struct routine *routine, uint64_t times)
{
    for (const struct call *call; (call = routine->node->to_cut.next); routine = call->callee) {
        add_frame(path, routine, call, times);
        if (is_cut(routine, call))
            break;
    }
}

GArray *routine_deepest_path(struct routine *routine)
{
    GArray *path = g_array_new(FALSE, FALSE, sizeof(struct bound_frame));
    for (unsigned component = 0; routine;) {
        struct routine *last = routine->node->last_limited;
        if (last && routine->node->component != component) {
            if (!routine->node->limit)
                add_way_to_cut(path, routine, 1);
            for (struct routine *limited = routine->node->first_limited; limited;
                 limited = limited->node->next_limited)
                add_way_to_cut(path, limited, (uint64_t)limited->node->limit - (limited == last));
            routine = last;
        }
        component = routine->node->component;
        const struct call *call = routine->node->down.next;
        add_frame(path, routine, call, 1);
        routine = call ? call->callee : NULL;
    }
    return path;
}

GPtrArray *routine_cycle(struct routine *routine)
{
    g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, routine);
    for (guint i = 0; i < queue->len && !g_hash_table_contains(callers, routine); i++) {
        struct routine *caller = ROUTINE(queue, i);
        for (guint j = 0; j < caller->calls->len; j++) {
            struct routine *callee = CALL(caller, j)->callee;
            if (callee->node->group != routine->node->group ||
                g_hash_table_contains(callers, callee))
                continue;
            g_hash_table_insert(callers, callee, caller);
            g_ptr_array_add(queue, callee);
        }
    }
    GPtrArray *cycle = g_ptr_array_new();
    for (struct routine *member = g_hash_table_lookup(callers, routine);
         member && member != routine; member = g_hash_table_lookup(callers, member))
        g_ptr_array_insert(cycle, 0, member);
    return cycle;
}
