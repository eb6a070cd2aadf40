/* SPDX-License-Identifier: 0BSD */
#include "leak/stacks.h"

#include "arch.h"
#include "containers/regions.h"
#include "heap/blocks.h"
#include "heap/heap.h"
#include "leak/mark.h"
#include "leak/other_threads.h"
#include "sys/runtime_stack.h"
#include "thread/frames.h"

__thread uintptr_t memprof_thread_frames_end;

static void exclude(uintptr_t start, uintptr_t end)
{
    memprof_ranges_add(&memprof_not_read, start, end);
}

/* Empty if they are not known: a mapping may hold more than the stack. */
static struct memprof_range bounds_of(const struct memprof_stack_record *stack,
                                      const struct memprof_stack_view *view)
{
    const struct memprof_range unknown = {0};
    if (!stack)
        return unknown;
    uintptr_t top = stack->is_main ? memprof_libc_main_stack_top() : stack->link.first;
    struct memprof_range mapping = memprof_range_after(view->writable, top);
    if (!memprof_range_holds(mapping, top))
        return unknown;
    uintptr_t floor = stack->floor ? stack->floor + memprof_whole_pages(1) : 0;
    bool is_guarded = memprof_range_after(view->unreadable, mapping.start - 1).end == mapping.start;
    if (!floor && !is_guarded && !stack->is_main)
        return unknown;
    return (struct memprof_range){MAX(floor, mapping.start), top + 1};
}

static bool exclude_below(uintptr_t stack_pointer, struct memprof_range stack)
{
    bool is_inside = memprof_range_holds(stack, stack_pointer);
    if (is_inside)
        exclude(stack.start, stack_pointer);
    return is_inside;
}

static bool runs_fiber(const struct memprof_stack_record *stack)
{
    const struct memprof_context *running = stack->context->sampler.running;
    return running && running != stack->context && running != &memprof_no_context;
}

/* The lowest address that the interrupted code may have in use. */
static uintptr_t lowest_in_use(const ucontext_t *saved)
{
    return memprof_arch_ucontext_stack_pointer(saved) - memprof_arch_red_zone(saved);
}

/* A handler may have switched to another fiber, and its stack may be gone. */
static bool is_intact(const struct memprof_signal_frame *frame)
{
    char byte;
    return frame->saved && memprof_copy_safely(&byte, (uintptr_t)frame->saved, 1) == 1;
}

/* A record brings padding into its frame, where old pointers survive. */
static void exclude_gaps_in_frames(uintptr_t live_from)
{
    enum { MOST_FRAMES = 1000 };
    const struct memprof_context *context = memprof_running_context;
    if (context == &memprof_no_context)
        return;
    struct memprof_walk walk;
    memprof_walk_begin(&walk, context, MEMPROF_ABI(thread).top, live_from);
    for (int i = 0; i < MOST_FRAMES && memprof_walk_step(&walk, context) && walk.may_write; i++) {
        uintptr_t end = (uintptr_t)(walk.record + 1);
        exclude((uintptr_t)walk.record,
                end + (walk.flags & MEMPROF_DESCRIPTOR_GAP_ABOVE ? sizeof end : 0));
        if (walk.flags & MEMPROF_DESCRIPTOR_GAP_AT_BOTTOM)
            exclude(walk.bottom, walk.bottom + sizeof end);
    }
}

/* The alternate stack, or a fiber's, may lie in a live frame of the thread's. */
static void exclude_own_stack(const struct memprof_stack_view *view)
{
    enum { SEARCH_DEPTH = 1024 };
    const struct memprof_exit_frames *own = view->own;
    const struct memprof_context *running = memprof_running_context;
    struct memprof_range alternate = memprof_alternate_stack(),
                         thread = bounds_of(memprof_own_stack, view), present = thread;
    if (memprof_own_stack && runs_fiber(memprof_own_stack)) {
        exclude_below(memprof_own_stack->left_at, thread);
        bool has_bounds = running->record->kind == MEMPROF_FIBER;
        present =
            (struct memprof_range){running->stack.floor, has_bounds ? running->stack.ceiling : 0};
    }
    if (!exclude_below(own->live_from, alternate) && !exclude_below(own->live_from, present))
        exclude((uintptr_t)__builtin_dwarf_cfa() - SEARCH_DEPTH, own->live_from);
    if (!memprof_range_holds(alternate, own->live_from) && memprof_own_stack) {
        const stack_t *hidden = &memprof_own_stack->context->sampler.signal_stack;
        exclude((uintptr_t)hidden->ss_sp, (uintptr_t)hidden->ss_sp + hidden->ss_size);
    }
    for (size_t i = 0; i < own->signal_count; i++) {
        const struct memprof_signal_frame *noted = &own->signal_frames[i];
        if (!is_intact(noted))
            continue;
        struct memprof_range frame = {noted->start, lowest_in_use(noted->saved)};
        bool is_on_alternate = memprof_range_holds(alternate, frame.start);
        if (is_on_alternate && !memprof_range_holds(alternate, frame.end)) {
            exclude(frame.start, alternate.end);
            exclude_below(frame.end, present);
        } else if (is_on_alternate || (memprof_range_holds(present, frame.start) &&
                                       memprof_range_holds(present, frame.end))) {
            exclude(frame.start, frame.end);
        }
    }
}

static void exclude_running_stack(const struct memprof_stack_record *stack,
                                  const struct memprof_stack_view *view)
{
    const struct memprof_context *context = stack->context;
    const ucontext_t *stopped_at = stack->stopped_at;
    struct memprof_range bounds = bounds_of(stack, view);
    if (runs_fiber(stack)) {
        exclude_below(stack->left_at, bounds);
    } else if (stopped_at) {
        exclude_below(lowest_in_use(stopped_at), bounds);
    } else if (!view->is_last_search) {
        uintptr_t innermost = memprof_innermost_frame(context);
        if (!innermost || !exclude_below(innermost, bounds))
            exclude(bounds.start, bounds.end);
    }
}

bool memprof_is_still_stack(const struct memprof_stack_record *stack)
{
    const struct memprof_stack_record *owner = NULL;
    memprof_copy_safely(&owner, stack->link.first, sizeof(void *));
    return owner == stack;
}

/* libc's frames that ran the thread's destructors have gaps too. */
static uintptr_t end_of_dead_frames(const struct memprof_stack_record *stack)
{
    uintptr_t end = 0, offset = (uintptr_t)&memprof_thread_frames_end - memprof_own_stack_address();
    memprof_copy_safely(&end, stack->link.first + offset, sizeof end);
    return stack->ended_at && end > stack->ended_at ? end : stack->ended_at;
}

/* libc keeps the stack of a thread that has ended, with its variables and its result. Only the
   pointer to its table of further storage is still in use, which points just inside that block. */
static void exclude_dead_storage(const struct memprof_stack_record *stack)
{
    enum { INTO_TABLE = 2 * sizeof(uintptr_t) };
    static union {
        pid_t numbers[MEMPROF_LIBC_DESCRIPTOR_SIZE / sizeof(pid_t)];
        uintptr_t words[MEMPROF_LIBC_DESCRIPTOR_SIZE / sizeof(uintptr_t)];
    } copy;
    const struct memprof_region *region = memprof_region_after(stack->link.first);
    if (!stack->ended_at || !region || region->kind != MEMPROF_STACK_REGION ||
        region->start > stack->ended_at)
        return;
    size_t size = region->end - stack->descriptor < sizeof copy ? region->end - stack->descriptor
                                                                : sizeof copy;
    if (memprof_copy_safely(&copy, stack->descriptor, size) != size)
        return;
    bool was_joined = memprof_libc_was_joined(copy.numbers, memprof_thread_id());
    if (!was_joined && stack->context->thread == stack->thread &&
        !memprof_context_is_over(stack->context))
        return;
    exclude(stack->ended_at, region->end);
    for (size_t i = 0; i < size / sizeof *copy.words; i++)
        if (!was_joined || memprof_counted_block(copy.words[i] - INTO_TABLE))
            memprof_mark_later(copy.words[i]);
}

/* The program may have put the memory to another use, which would overwrite what the kernel saved.
 */
static void exclude_idle_alternate_stack(const struct memprof_stack_record *stack,
                                         const struct memprof_stack_view *view)
{
    uintptr_t saved = (uintptr_t)stack->on_alternate;
    stack_t used;
    if (!saved || (!stack->ended_at && stack->context->counters.level > 0) ||
        memprof_copy_safely(&used, saved + offsetof(ucontext_t, uc_stack), sizeof used) !=
            sizeof used)
        return;
    struct memprof_range range = {(uintptr_t)used.ss_sp, (uintptr_t)used.ss_sp + used.ss_size};
    if (memprof_range_holds(range, saved) && !memprof_range_holds(range, view->own->live_from) &&
        !memprof_range_holds(bounds_of(stack, view), saved))
        memprof_ranges_add(&memprof_not_roots, range.start, range.end);
}

bool memprof_exclude_dead_stacks(const struct memprof_stack_view *view)
{
    bool are_others_running = false;
    exclude_own_stack(view);
    exclude_gaps_in_frames(view->own->live_from);
    FOR_EACH_STACK_RECORD (stack) {
        exclude_idle_alternate_stack(stack, view);
        if (stack == memprof_own_stack || !memprof_is_still_stack(stack))
            continue;
        if (memprof_is_other_running_thread(stack)) {
            are_others_running = true;
            exclude_running_stack(stack, view);
        } else {
            exclude_below(end_of_dead_frames(stack), bounds_of(stack, view));
            exclude_dead_storage(stack);
        }
    }
    return are_others_running;
}

static void mark_from_words(const uintptr_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memprof_mark_later(words[i]);
}

static void mark_from_context(const ucontext_t *saved)
{
    mark_from_words((const uintptr_t *)MEMPROF_CONTEXT_REGISTERS(saved->uc_mcontext),
                    MEMPROF_CONTEXT_REGISTER_COUNT);
}

static void mark_if_stopped_on(const ucontext_t *saved, const void *stack, size_t size)
{
    uintptr_t lowest = memprof_arch_ucontext_stack_pointer(saved) & -sizeof lowest,
              offset = lowest - (uintptr_t)stack;
    if (offset < size)
        mark_from_words((const uintptr_t *)lowest, (size - offset) / sizeof lowest);
}

/* The runtime's stacks are no roots, but their live frames may have saved the program's registers.
 */
static void mark_from_stopped_thread(const struct memprof_stack_record *stack,
                                     const ucontext_t *saved)
{
    const stack_t *hidden = &stack->context->sampler.signal_stack;
    mark_from_context(saved);
    mark_if_stopped_on(saved, hidden->ss_sp, hidden->ss_size);
    for (const struct memprof_runtime_stack *own = memprof_runtime_stacks; own; own = own->older)
        mark_if_stopped_on(saved, own, sizeof *own);
}

/* Those of execl are in a frame that is left out. */
static void mark_from_exec_words(void)
{
    uintptr_t word;
    for (uintptr_t at = (uintptr_t)memprof_way_out.words;
         at && memprof_copy_safely(&word, at, sizeof word) == sizeof word && word;
         at += sizeof word)
        memprof_mark_later(word);
}

void memprof_mark_from_registers(const struct memprof_stack_view *view)
{
    /* The stack itself may be a block. */
    memprof_mark_later(view->own->live_from);
    mark_from_words(view->own->registers, MEMPROF_MOST_REGISTERS);
    mark_from_exec_words();
    for (size_t i = 0; i < view->own->signal_count; i++)
        if (is_intact(&view->own->signal_frames[i]))
            mark_from_context(view->own->signal_frames[i].saved);
    FOR_EACH_STACK_RECORD (stack) {
        const ucontext_t *stopped_at = stack->stopped_at;
        if (stopped_at)
            mark_from_stopped_thread(stack, stopped_at);
        else if (view->is_last_search && memprof_is_other_running_thread(stack))
            /* Its newest block may be in its registers only. */
            memprof_mark_later(memprof_hide_address(stack->context->latest.system));
    }
    memprof_mark_pending();
}
