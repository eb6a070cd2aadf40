/* SPDX-License-Identifier: 0BSD */
#include "thread/stack_use.h"

#include "arch.h"
#include "sys/runtime_stack.h"
#include "thread/paint.h"
#include "thread/stack_peak.h"
#include "thread/stack_saving.h"

#include <string.h>

enum {
    SLACK = MEMPROF_ARCH_RUNTIME_BYTES,
    /* Leftovers are seldom deeper, and blanking them copies a forked child's pages. */
    MOST_BLANKED = 64 << 10
};

__thread struct memprof_stack_extent memprof_thread_extent;

/* Not until a function that checks its stack has run. */
static _Atomic enum { NOT_YET, MEASURING, UNDER_VALGRIND } state;

/* How deep earlier threads and fibers went on stacks that the program supplied. No more of such
   memory is known to be stack. */
static struct memprof_range used_before[127];

static struct memprof_range *used_before_at(uintptr_t top)
{
    return &used_before[top % (sizeof used_before / sizeof *used_before)];
}

static void lower_mark(struct memprof_stack_use_state *use, uintptr_t mark)
{
    if (mark < use->mark) {
        use->mark = mark;
        memprof_paint_shorten(&use->paint, mark);
    }
}

static void restore_mark(struct memprof_stack_use_state *use)
{
    if (use->low_mark)
        lower_mark(use, use->low_mark);
    use->low_mark = 0;
}

void memprof_stack_use_reached(struct memprof_context *context, uintptr_t stack_pointer)
{
    if (stack_pointer > SLACK)
        lower_mark(&context->stack_use, stack_pointer - SLACK);
}

/* Where the runtime has its frames, if it left the program's stack at this place. */
static struct memprof_range around(uintptr_t stack_pointer)
{
    return (struct memprof_range){stack_pointer - SLACK, stack_pointer + SLACK};
}

static struct memprof_range own_frames(const struct memprof_context *context)
{
    return context == memprof_running_context ? around(memprof_stack_left_at)
                                              : (struct memprof_range){0};
}

/* The path that the stack was WRITTEN under, if no watch tells. A record that is left behind may
   have survived in a buffer of a call that was made from further out, or be a later call's. But
   such a call is unlikely to end just below the mark: that is the path of the mark again. */
static struct memprof_stack_path likely_path(const struct memprof_context *context,
                                             struct memprof_range written)
{
    enum { NEARBY = 1024, FEW_BYTES = 64 };
    const struct memprof_stack_use_state *use = &context->stack_use;
    uintptr_t beyond = use->mark - written.start;
    struct memprof_stack_path path = {0}, marked = {.growth = use->written_growth};
    bool is_nearby = written.end + NEARBY >= use->mark;
    /* A call that is always made has no counter of its own. */
    if (is_nearby && use->is_watched && !use->follows_peak)
        path = memprof_peak_path_left_behind(context, memprof_watched_path(context));
    if (is_nearby && path.count == 0 &&
        (use->follows_peak || beyond <= SLACK + (use->extent.entry - use->mark) / 8))
        path = memprof_peak_path_left_behind(context, memprof_peak_probed_path(context));
    if (use->mark != use->extent.entry - use->written)
        marked = memprof_peak_probed_path(context);
    return beyond <= SLACK && path.growth + FEW_BYTES < marked.growth ? marked : path;
}

static void account(struct memprof_context *context, struct memprof_range written,
                    const struct memprof_frame_record *top)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    if (!written.start || written.start >= use->extent.entry)
        return;
    struct memprof_stack_path path =
        use->is_watched ? memprof_watch_verdict(context, top) : (struct memprof_stack_path){0};
    if (path.count == 0)
        path = likely_path(context, written);
    if (path.count > 0 && path.bottom <= written.start)
        path = (struct memprof_stack_path){0};
    bool is_handlers = use->wrapper.start - written.start <= SLACK &&
                       (path.count == 0 || path.bottom >= use->wrapper.end);
    memprof_peak_offer(context, path,
                       written.start + (is_handlers ? use->wrapper.end - use->wrapper.start : 0));
    lower_mark(use, written.start);
    use->written = use->extent.entry - written.start;
    use->written_growth = path.growth;
}

static void look(struct memprof_context *context, struct memprof_range in_use,
                 const struct memprof_frame_record *top)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    if (context == memprof_running_context && memprof_stack_mapped_at > use->paint.floor &&
        memprof_stack_mapped_at < use->paint.top) {
        memprof_paint_forget(&use->paint, around(memprof_stack_mapped_at - SLACK));
        memprof_stack_mapped_at = 0;
    }
    if (use->paint.top && !context->noting_stack)
        account(context, memprof_paint_look(&use->paint, use->mark, in_use), top);
}

static void take_for_paint(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    if (use->paint.top)
        memprof_paint_look(&use->paint, use->mark, own_frames(context));
}

static void blank_below(uintptr_t end, uintptr_t floor)
{
    if (end > floor)
        memprof_paint_blank(
            (struct memprof_range){end - floor > MOST_BLANKED ? end - MOST_BLANKED : floor, end},
            true);
}

/* LEFTOVERS is where earlier calls of the same program may have written. */
static void begin(struct memprof_context *context, struct memprof_range leftovers)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    const struct memprof_stack_extent *extent = &use->extent;
    use->has_begun = true;
    if (!extent->entry)
        return;
    memprof_peak_begin(context);
    use->peak_at_start = memprof_peak_bytes(context);
    context->peak_base = extent->entry;
    if (state == UNDER_VALGRIND) /* which forbids reading below the stack pointer */
        return;
    uintptr_t floor = memprof_extent_floor(extent);
    memprof_paint_begin(&use->paint, (struct memprof_range){floor, extent->entry},
                        !use->is_main       ? floor
                        : use->paint.mapped ? use->paint.mapped
                                            : extent->entry);
    use->mark = extent->entry - (use->written > SLACK ? use->written : SLACK);
    if (extent->blank_from) {
        use->paint.resident = extent->blank_from;
        return;
    }
    uintptr_t end = own_frames(context).start;
    if (leftovers.end && end > floor && end < extent->entry)
        blank_below(end, leftovers.start > floor ? leftovers.start : floor);
    take_for_paint(context);
}

static void observe_guard(bool begins);

static void begin_life(struct memprof_context *context)
{
    if (state == NOT_YET) {
        state = memprof_is_under_valgrind() ? UNDER_VALGRIND : MEASURING;
        memprof_guard_observer = observe_guard;
    }
    struct memprof_stack_use_state *use = &context->stack_use;
    if (use->is_main)
        use->extent = memprof_main_extent();
    const struct memprof_range *before = used_before_at(use->extent.top);
    begin(context, before->end == use->extent.top ? *before : (struct memprof_range){0});
}

void memprof_stack_use_reset(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    memset(use, 0, offsetof(struct memprof_stack_use_state, growth));
    use->paint.floor = use->paint.top = 0;
    use->next_look = UINTPTR_MAX;
    use->is_main = context->stack.may_grow;
    if (context->thread)
        use->extent = memprof_thread_extent;
    /* It may never run a function that has probes. */
    if (use->extent.blank_from)
        begin_life(context);
}

static uintptr_t blank_own_stack(uintptr_t unused, uintptr_t also_unused)
{
    (void)unused;
    (void)also_unused;
    struct memprof_stack_extent *extent = &memprof_thread_extent;
    extent->blank_from =
        memprof_paint_blank((struct memprof_range){memprof_extent_floor(extent),
                                                   around(memprof_stack_left_at).start + SLACK / 2},
                            false);
    return 0;
}

void memprof_stack_use_prepare(struct memprof_stack_extent extent, bool is_libcs)
{
    memprof_thread_extent = extent;
    if (is_libcs && state == MEASURING)
        memprof_on_runtime_stack(blank_own_stack, 0, 0);
}

void memprof_stack_use_end_watch(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    if (use->limit && context->stack_limit == UINTPTR_MAX) {
        context->stack_limit = use->limit;
        memprof_thread_state_update();
    }
    restore_mark(use);
    use->limit = use->is_watched = use->wants_watch = use->follows_peak = false;
}

/* Sends the next push to memprof_stack_note. */
static void raise_limit(struct memprof_context *context)
{
    if (context->stack_limit != UINTPTR_MAX)
        context->stack_use.limit = context->stack_limit;
    MEMPROF_ABI(thread).stack_limit = context->stack_limit = UINTPTR_MAX;
}

/* Probes have made the deepest path longer than the plain build's, and a call from further out may
   need more without passing it. No frame gets there unseen during a watch, so that can look at all
   that lies below the plain build's peak. */
static void raise_mark(struct memprof_context *context, struct memprof_stack_path path)
{
    enum { MOST_BYTES = 128 << 10 };
    struct memprof_stack_use_state *use = &context->stack_use;
    uintptr_t mark =
        MIN(path.bottom - SLACK, use->extent.entry - memprof_peak_bytes(context) - path.growth);
    if (mark <= use->mark || mark - use->mark > MOST_BYTES || use->saved.end)
        return;
    use->low_mark = use->mark;
    use->mark = mark;
    /* A call may write what an earlier one left there. The records of dead frames must stay. */
    struct memprof_range worn = {use->extent.entry - use->written,
                                 MIN(mark, memprof_peak_bottom(context) - SLACK)};
    if (worn.start < worn.end)
        memprof_paint_blank(worn, false);
    take_for_paint(context);
}

static void watch(struct memprof_context *context, struct memprof_new_frame frame)
{
    struct memprof_stack_path path = memprof_watch_begin(context, frame);
    if (path.count == 0)
        return;
    memprof_peak_offer(context, path, path.bottom);
    raise_mark(context, path);
    context->stack_use.is_watched = true;
    raise_limit(context);
}

void memprof_stack_use_new_function(struct memprof_context *context)
{
    enum { FIRST_FEW = 32, ONE_IN = 16, SPARE_CHECKS = 64, MOST_GRANTS = 64 };
    struct memprof_stack_use_state *use = &context->stack_use;
    if (context->counters.level > 0)
        return;
    if (use->spare_checks < SPARE_CHECKS / 2 && use->spare_grants < MOST_GRANTS &&
        memprof_peak_may_hide_another(context)) {
        use->spare_grants++;
        use->spare_checks = SPARE_CHECKS;
        raise_limit(context);
    }
    if (use->paint.top && !use->paint.was_costly &&
        (++use->new_functions <= FIRST_FEW || use->new_functions % ONE_IN == 0)) {
        use->wants_watch = true;
        raise_limit(context);
    }
}

static bool is_look_due(const struct memprof_stack_use_state *use, uintptr_t stack_pointer)
{
    return use->paint.top && stack_pointer - SLACK < use->mark && stack_pointer < use->next_look;
}

bool memprof_stack_use_is_quiet(const struct memprof_context *context, uintptr_t stack_pointer)
{
    const struct memprof_stack_use_state *use = &context->stack_use;
    return use->has_begun && !use->wants_watch && !use->is_watched &&
           !is_look_due(use, stack_pointer);
}

/* Looks become rarer as the peak goes down, so that their number follows its logarithm. Others come
   before and after a descent, which is a run of pushes that are each a new peak: only its frames
   can make the calls in between. */
bool memprof_stack_use_before_check(struct memprof_context *context, struct memprof_new_frame frame)
{
    enum { FIRST_FEW = 4, FEWEST_BYTES = 256, MOST_DESCENTS = 32 };
    struct memprof_stack_use_state *use = &context->stack_use;
    bool is_new = !use->has_begun;
    if (is_new)
        begin_life(context);
    if (!use->paint.top)
        return false;
    bool is_due = is_look_due(use, frame.bottom);
    bool wants_watch = use->wants_watch || is_due;
    bool descends = frame.bottom < memprof_peak_bottom(context) && use->descents < MOST_DESCENTS;
    if (use->follows_peak && !descends)
        use->descents += use->paint.was_costly ? MOST_DESCENTS / 4U : 1U;
    memprof_stack_use_reached(context, frame.bottom);
    if (!is_new && !use->saved.end &&
        (wants_watch || use->is_watched || descends != use->follows_peak)) {
        struct memprof_walk walk;
        memprof_walk_begin(&walk, context, MEMPROF_ABI(thread).top, frame.bottom);
        look(context, (struct memprof_range){0},
             memprof_walk_step(&walk, context) ? walk.record : NULL);
    }
    if (is_due && ++use->looks >= FIRST_FEW)
        use->next_look = frame.bottom - FEWEST_BYTES - (use->paint.top - frame.bottom) / 8;
    memprof_stack_use_end_watch(context);
    use->follows_peak = descends;
    return wants_watch;
}

void memprof_stack_use_after_check(struct memprof_context *context, struct memprof_new_frame frame,
                                   bool wants_watch)
{
    /* A handler's frames are gone when the program goes on. */
    context->stack_use.follows_peak &= context->counters.level == 0;
    if (wants_watch && context->counters.level == 0)
        watch(context, frame);
    if (context->stack_use.follows_peak)
        raise_limit(context);
}

bool memprof_stack_use_interrupted(uintptr_t stack_pointer)
{
    struct memprof_paint *paint = &memprof_running_context->stack_use.paint;
    uintptr_t here = (uintptr_t)__builtin_dwarf_cfa();
    bool is_there = here > paint->floor && here < paint->top;
    if (is_there)
        memprof_paint_forget(paint, (struct memprof_range){here - 2 * SLACK, stack_pointer});
    return is_there;
}

void memprof_stack_use_tick(void)
{
    enum { PERIOD = 16, COSTLY_PERIOD = 1024 };
    struct memprof_context *context = memprof_running_context;
    struct memprof_stack_use_state *use = &context->stack_use;
    if (use->paint.top && ++use->ticks % (use->paint.was_costly ? COSTLY_PERIOD : PERIOD) == 0 &&
        !use->saved.end && memprof_try_lock()) {
        look(context, (struct memprof_range){0}, NULL);
        memprof_unlock();
    }
}

/* A stack that was freed has been written at its floor, and one in a frame that has returned at its
   top. */
static void look_at_suspended(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    if (!memprof_innermost_frame(context))
        return;
    struct memprof_range written = memprof_paint_look(&use->paint, use->mark, around(0));
    if (written.start && !memprof_paint_is_at_floor(&use->paint, written.start))
        account(context, written, NULL);
    else if (written.start)
        use->paint.top = 0;
}

static void settle(struct memprof_context *context)
{
    bool is_suspended = !context->thread && !context->running_in;
    struct memprof_stack_use_state *use = &context->stack_use;
    if (use->is_main && use->record) {
        use->extent.size = memprof_main_stack_size();
        if (use->paint.top && memprof_extent_floor(&use->extent) < use->paint.floor &&
            use->extent.size && use->extent.size < INT32_MAX)
            use->paint.floor = memprof_extent_floor(&use->extent);
    }
    if (use->paint.top && is_suspended) {
        look_at_suspended(context);
    } else if (use->paint.top && !context->noting_stack) {
        look(context, own_frames(context), NULL);
        memprof_peak_check_dead_frames(context);
    }
    /* Of all its lives, a context shows the stack of the deepest. */
    if (use->record && use->extent.entry && memprof_peak_bytes(context) > use->peak_at_start) {
        use->record->size = use->extent.size;
        use->record->outside_bytes = (uint32_t)use->extent.outside;
    }
}

void memprof_stack_use_end(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    if (!use->has_begun)
        return;
    settle(context);
    restore_mark(use);
    if (use->paint.top && !use->extent.blank_from && use->mark > use->paint.floor)
        *used_before_at(use->extent.top) =
            (struct memprof_range){use->mark - sizeof(uintptr_t), use->extent.top};
    use->paint.floor = use->paint.top = use->is_watched = false;
}

static uintptr_t abandon(uintptr_t context, uintptr_t unused)
{
    (void)unused;
    memprof_stack_use_end((struct memprof_context *)context);
    return 0;
}

void memprof_stack_use_abandon(struct memprof_context *context)
{
    if (context->stack_use.paint.top)
        memprof_leave_program_stack(abandon, (uintptr_t)context, 0);
}

enum fiber_step { ENTERS, PAUSES, LEAVES };

static uintptr_t follow_fiber(uintptr_t step, uintptr_t unused)
{
    (void)unused;
    struct memprof_context *context = memprof_running_context;
    memprof_lock();
    if (step == ENTERS)
        begin_life(context);
    else if (step == PAUSES)
        look(context, own_frames(context), NULL);
    else
        memprof_stack_use_end(context);
    memprof_unlock();
    return 0;
}

static bool runs_fiber_at(uintptr_t address)
{
    const struct memprof_context *context = memprof_running_context;
    return context != &memprof_no_context && context->record->kind == MEMPROF_FIBER &&
           address > context->stack.floor && address <= context->stack.ceiling;
}

void memprof_stack_use_enter_fiber(uintptr_t entry)
{
    struct memprof_context *context = memprof_running_context;
    if (!runs_fiber_at(entry))
        return;
    context->stack_use.extent = (struct memprof_stack_extent){
        context->stack.ceiling, context->stack.ceiling - context->stack.floor, .entry = entry};
    if (state != NOT_YET)
        memprof_on_runtime_stack(follow_fiber, ENTERS, 0);
}

void memprof_stack_use_pause(void)
{
    enum { FIRST_FEW = 8, ONE_IN = 64, COSTLY_ONE_IN = 4096 };
    struct memprof_stack_use_state *use = &memprof_running_context->stack_use;
    if (use->paint.top && (++use->pauses <= (use->paint.was_costly ? 1 : FIRST_FEW) ||
                           use->pauses % (use->paint.was_costly ? COSTLY_ONE_IN : ONE_IN) == 0))
        memprof_on_runtime_stack(follow_fiber, PAUSES, 0);
}

void memprof_stack_use_leave_fiber(void)
{
    if (runs_fiber_at((uintptr_t)__builtin_dwarf_cfa()) &&
        memprof_running_context->stack_use.record)
        memprof_on_runtime_stack(follow_fiber, LEAVES, 0);
}

static uintptr_t catch_up(uintptr_t is_final, uintptr_t unused)
{
    (void)unused;
    struct memprof_context *own = memprof_running_context;
    struct memprof_stack_use_state *use = &own->stack_use;
    memprof_lock();
    if (is_final && use->is_main && use->paint.top && !memprof_innermost_frame(own))
        lower_mark(use, use->extent.entry - MEMPROF_EXIT_BYTES);
    for (struct memprof_context *context = memprof_contexts; context; context = context->next)
        if (context->stack_use.has_begun && !context->record->ended &&
            (context == own || !memprof_context_is_over(context)))
            settle(context);
    if (own != &memprof_no_context)
        use->guarded_looks = 0;
    if (is_final && use->paint.top)
        use->paint.floor = use->paint.top = 0;
    memprof_unlock();
    return 0;
}

void memprof_stacks_catch_up(bool is_final)
{
    if (state != NOT_YET)
        memprof_on_runtime_stack(catch_up, is_final, 0);
}

/* The frames that the child was forked in are the first of its peak. */
static void begin_in_child(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    begin(context, (struct memprof_range){use->mark - sizeof(uintptr_t), use->extent.top});
    uintptr_t here = memprof_stack_left_at;
    if (here <= use->paint.floor || here > use->paint.top)
        return;
    memprof_stack_use_reached(context, memprof_innermost_frame(context));
    watch(context, (struct memprof_new_frame){NULL, here, here});
}

void memprof_stack_use_after_fork(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    use->growth = use->written = use->written_growth = use->limit = use->looks =
        use->guarded_looks = 0;
    restore_mark(use);
    use->spoiled_peak = 0;
    use->record = NULL;
    use->next_look = UINTPTR_MAX;
    use->was_forked = use->paint.top;
    use->has_begun = use->is_watched = use->is_guarded = use->follows_peak = false;
    use->paint.floor = use->paint.top = use->extent.blank_from = 0;
}

static uintptr_t look_around_guard(uintptr_t begins, uintptr_t unused)
{
    (void)unused;
    struct memprof_context *context = memprof_running_context;
    memprof_lock();
    if (begins) {
        look(context, own_frames(context), NULL);
        /* The work at the end of a thread or a run would pass for a call from further out. */
        if (!memprof_innermost_frame(context)) {
            memprof_peak_check_dead_frames(context);
            context->stack_use.spoiled_peak = context->record->stack_peak_bytes;
        }
    } else if (context->stack_use.has_begun) {
        take_for_paint(context);
    } else {
        begin_in_child(context);
    }
    memprof_unlock();
    return 0;
}

/* The runtime's work under the guard must not count, nor hide what the program wrote before. At
   first it goes deep. Later, saving the stack will do: a program that maps memory all day must not
   wait for these looks. */
static void observe_guard(bool begins)
{
    enum { MOST_LOOKS = 128, DEEPEST_WORK = 16 << 10 };
    struct memprof_context *context = memprof_running_context;
    struct memprof_stack_use_state *use = &context->stack_use;
    uintptr_t here = (uintptr_t)__builtin_dwarf_cfa();
    if (begins && use->guarded_looks >= MOST_LOOKS)
        use->is_saved_for_guard = memprof_stack_save(context);
    if (!begins && use->is_saved_for_guard) {
        use->is_saved_for_guard = false;
        memprof_stack_restore(context);
    }
    if (begins ? here <= use->paint.floor || here > use->paint.top + MEMPROF_EXIT_BYTES ||
                     here > use->mark + DEEPEST_WORK || use->guarded_looks >= MOST_LOOKS ||
                     use->saved.end
               : !use->is_guarded && !(use->was_forked && !use->has_begun))
        return;
    if (begins)
        use->guarded_looks += use->paint.was_costly ? MOST_LOOKS / 4U : 1U;
    use->is_guarded = begins;
    memprof_leave_program_stack(look_around_guard, begins, 0);
}
