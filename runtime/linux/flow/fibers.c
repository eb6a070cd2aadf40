/* SPDX-License-Identifier: 0BSD */
#include "flow/fibers.h"

#include "arch.h"
#include "flow/jumps.h"
#include "thread/stack.h"
#include "thread/stack_records.h"
#include "thread/stack_use.h"

enum {
    MOST_STACKS = 1 << 16,
    MOST_CONTEXTS = MEMPROF_MOST_CONTEXTS - 4096, /* the rest are for threads */
    MOST_DISPLACED = 1024
};

struct fiber {
    struct memprof_link link; /* the ucontext that it is suspended in, or 0 */
    uintptr_t floor, ceiling, left_at;
    struct memprof_context *context; /* null until it runs */
    /* The fiber whose frame holds this one's stack. */
    _Atomic(struct fiber *) outer;
    bool was_refused;
};

/* Sorted by ceiling. Two stacks are apart, or one is inside the other. */
static _Atomic(struct fiber *) *placed;
static atomic_size_t placed_count;
/* Odd while the holder of the lock changes the array. */
static atomic_uint version;
/* Suspended fibers whose stack went to another. Most are over, but a library
   that shares one stack by copying brings them back. */
static struct memprof_hash displaced;
static bool forgot_displaced;
static struct memprof_spares spare_fibers;
static unsigned contexts_held;
static __thread struct fiber *latest;

static size_t first_above(uintptr_t address)
{
    size_t low = 0, high = placed_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (placed[middle]->ceiling <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The innermost one. A stack pointer belongs to the byte below it: a new fiber's
   can equal its ceiling, and that of the frame around a fiber's stack its floor. */
static struct fiber *fiber_at(uintptr_t stack_pointer)
{
    uintptr_t address = stack_pointer - 1;
    for (;; memprof_arch_relax()) {
        unsigned before = version;
        size_t index = first_above(address);
        struct fiber *fiber = index < placed_count ? placed[index] : NULL;
        while (fiber && fiber->floor > address && version == before)
            fiber = fiber->outer;
        atomic_thread_fence(memory_order_acquire);
        if (before % 2 == 0 && version == before)
            return fiber;
    }
}

static struct fiber *running_fiber(void)
{
    return latest && latest->context == memprof_running_context ? latest : NULL;
}

/* The functions from here to place are for the holder of the lock. */
static void retire(struct fiber *fiber)
{
    if (fiber->context) {
        memprof_context_release(fiber->context);
        contexts_held--;
    }
    fiber->context = NULL;
    memprof_spares_add(&spare_fibers, fiber);
}

static struct fiber *take_displaced(uintptr_t ucontext)
{
    return memprof_hash_take(&displaced, ucontext, 0);
}

static void forget_displaced(uintptr_t ucontext)
{
    struct fiber *fiber = take_displaced(ucontext);
    if (fiber)
        retire(fiber);
}

static void forget_any_displaced(void)
{
    const struct fiber *fiber = memprof_hash_next(&displaced, NULL);
    forgot_displaced = true;
    if (fiber)
        forget_displaced(fiber->link.first);
}

static void displace(struct fiber *fiber)
{
    if (fiber->context)
        memprof_stack_use_abandon(fiber->context);
    forget_displaced(fiber->link.first);
    if (fiber->link.first && displaced.count >= MOST_DISPLACED)
        forget_any_displaced();
    if (!fiber->link.first || !memprof_hash_insert(&displaced, &memprof_common_arena, &fiber->link))
        retire(fiber);
}

/* The version orders these. */
static void move(size_t to, size_t from)
{
    atomic_store_explicit(&placed[to], atomic_load_explicit(&placed[from], memory_order_relaxed),
                          memory_order_relaxed);
}

/* Takes the fiber, and those inside it, off their stacks. */
static void vacate(const struct fiber *fiber)
{
    size_t first = first_above(fiber->floor), end = first_above(fiber->ceiling);
    version++;
    for (size_t i = first; i < end; i++)
        displace(placed[i]);
    for (size_t i = end; i < placed_count; i++)
        move(i - (end - first), i);
    placed_count -= end - first;
    version++;
}

static bool is_in_frame_of(const struct fiber *fiber, const struct fiber *outer)
{
    return fiber->floor > outer->floor && fiber->ceiling < outer->ceiling &&
           (outer == running_fiber() || (outer->left_at && outer->left_at < fiber->floor));
}

static const struct fiber *find_overlap(const struct fiber *fiber)
{
    size_t index = first_above(fiber->floor);
    if (index < placed_count && placed[index]->ceiling <= fiber->ceiling)
        return placed[index];
    const struct fiber *other = fiber_at(fiber->ceiling);
    return other == fiber->outer ? NULL : other;
}

static void place(struct fiber *fiber)
{
    struct fiber *outer = fiber_at(fiber->floor + 1);
    while (outer && !is_in_frame_of(fiber, outer))
        outer = outer->outer;
    fiber->outer = outer;
    for (const struct fiber *other; (other = find_overlap(fiber));)
        vacate(other);
    if (placed_count == MOST_STACKS) {
        memprof_lose(MEMPROF_LOST_PATHS);
        retire(fiber);
        return;
    }
    size_t index = first_above(fiber->floor);
    version++;
    for (size_t i = placed_count; i > index; i--)
        move(i, i - 1);
    placed[index] = fiber;
    placed_count++;
    version++;
}

void memprof_fiber_end(uintptr_t address)
{
    memprof_lock();
    struct fiber *fiber = fiber_at(address);
    if (fiber) {
        fiber->link.first = 0;
        vacate(fiber);
    }
    memprof_unlock();
}

static void give_context(struct fiber *fiber)
{
    memprof_lock();
    if (contexts_held == MOST_CONTEXTS)
        forget_any_displaced();
    if (contexts_held < MOST_CONTEXTS)
        fiber->context = memprof_context_create(MEMPROF_FIBER, "fiber");
    if (fiber->context) {
        contexts_held++;
        fiber->context->stack = (struct memprof_stack_bounds){fiber->floor, fiber->ceiling, false};
    } else {
        fiber->was_refused = true;
        memprof_lose(MEMPROF_LOST_PATHS);
    }
    memprof_unlock();
}

/* A fiber that never returned leaves its stack on record. It is over if another's frame is there
   now: the running context's innermost one above FLOOR. */
static void end_fiber_under_frame(uintptr_t floor)
{
    const struct memprof_context *context = memprof_running_context;
    struct memprof_walk walk;
    memprof_walk_begin(&walk, context, MEMPROF_ABI(thread).top, (uintptr_t)__builtin_dwarf_cfa());
    do {
        if (!memprof_walk_step(&walk, context))
            return;
    } while (walk.bottom <= floor);
    const struct fiber *fiber = fiber_at(walk.bottom);
    if (fiber && fiber->context != context && !fiber->was_refused)
        memprof_fiber_end(walk.bottom);
}

static void end_fiber_among_frames(uintptr_t stack_pointer)
{
    const struct fiber *fiber = fiber_at(stack_pointer);
    end_fiber_under_frame(fiber ? fiber->floor : 0);
}

/* A task of the API stays what its scheduler says. */
static bool follows_fibers(void)
{
    const struct memprof_context *context =
        placed_count > 0 || latest ? memprof_context_here() : NULL;
    return context && context->record->kind != MEMPROF_TASK;
}

static void switch_to_stack(uintptr_t stack_pointer)
{
    struct fiber *from = running_fiber(), *to = fiber_at(stack_pointer);
    if (from && from != to)
        memprof_stack_use_pause();
    if (from)
        from->left_at = (uintptr_t)__builtin_dwarf_cfa();
    else if (memprof_own_stack)
        memprof_own_stack->left_at = (uintptr_t)__builtin_dwarf_cfa();
    if (to && !to->context && !to->was_refused)
        give_context(to);
    if (to)
        to->link.first = 0;
    latest = to;
    memprof_context_switch(to ? to->context : NULL);
}

void memprof_resume_at(uintptr_t stack_pointer)
{
    if (follows_fibers()) {
        end_fiber_among_frames(stack_pointer);
        /* A thread that jumps within one stack stays itself, whatever was there before. */
        if (fiber_at(stack_pointer) != fiber_at((uintptr_t)__builtin_dwarf_cfa()) || latest)
            switch_to_stack(stack_pointer);
    }
    memprof_unwind_to(stack_pointer);
}

static bool is_displaced(const ucontext_t *ucontext)
{
    return displaced.count > 0 && memprof_hash_find(&displaced, (uintptr_t)ucontext, 0);
}

static void bring_back(const ucontext_t *ucontext, uintptr_t stack_pointer)
{
    memprof_lock();
    struct fiber *fiber = take_displaced((uintptr_t)ucontext);
    if (fiber && stack_pointer > fiber->floor && stack_pointer <= fiber->ceiling)
        place(fiber);
    else if (fiber)
        retire(fiber);
    memprof_unlock();
}

void memprof_ucontext_resume(const ucontext_t *ucontext)
{
    uintptr_t stack_pointer = memprof_arch_ucontext_stack_pointer(ucontext);
    if (is_displaced(ucontext))
        bring_back(ucontext, stack_pointer);
    const struct fiber *to = forgot_displaced ? fiber_at(stack_pointer) : NULL;
    if (to && to->link.first && to->link.first != (uintptr_t)ucontext)
        memprof_lose(MEMPROF_LOST_PATHS);
    if (follows_fibers())
        switch_to_stack(stack_pointer);
    memprof_unwind_to(stack_pointer);
}

void memprof_ucontext_save(const ucontext_t *ucontext)
{
    if (!follows_fibers())
        return;
    if (is_displaced(ucontext))
        bring_back(ucontext, 0);
    end_fiber_under_frame(0);
    struct fiber *fiber = running_fiber();
    if (fiber)
        fiber->link.first = (uintptr_t)ucontext;
}

void memprof_fiber_add(const ucontext_t *ucontext)
{
    memprof_lock();
    uintptr_t floor = (uintptr_t)ucontext->uc_stack.ss_sp;
    if (!placed)
        placed = memprof_map(MOST_STACKS * sizeof(void *), PROT_READ | PROT_WRITE);
    struct fiber *fiber = placed ? memprof_spares_take(&spare_fibers, sizeof *fiber) : NULL;
    if (fiber) {
        *fiber = (struct fiber){.floor = floor, .ceiling = floor + ucontext->uc_stack.ss_size};
        place(fiber);
    } else {
        memprof_lose(MEMPROF_LOST_PATHS);
    }
    forget_displaced((uintptr_t)ucontext);
    memprof_unlock();
}

void memprof_ucontext_set(const ucontext_t *ucontext)
{
    if (follows_fibers())
        end_fiber_among_frames(memprof_arch_ucontext_stack_pointer(ucontext));
    memprof_ucontext_resume(ucontext);
}
