/* SPDX-License-Identifier: 0BSD */
#include "sys/system.h"

#include "arch.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <string.h>

/* Further filters share the last bit. */
enum { LAST_BIT = 63 };

struct known_filter {
    struct memprof_filter filter;
    uint64_t bit;
    struct known_filter *older;
};

static _Atomic(struct known_filter *) newest;
static __thread uint64_t own_filters;
static __thread bool knows_own_filters;
/* Written only while the gate is closed. */
static uint64_t filters_on_all_threads;

static bool has_started;
/* Whether the filters from before exec are known to allow a change of the signal mask. */
static bool inherited_filter_allows_masks;

static atomic_uint threads_inside;
static __thread unsigned depth;
/* The thread that is installing a filter, or null. */
static _Atomic(const void *) closed_by;

/* libc's own, which the interceptor of that name does not see. */
#ifdef MEMPROF_SHARED
typedef long system_caller(long number, ...);

MEMPROF_INLINE system_caller *find_real_syscall(void)
{
    /* The first call comes before the interceptors do. */
    static system_caller *found;
    if (!found)
        found = syscall;
    return found;
}
#define real_syscall find_real_syscall()
#else
extern long real_syscall(long, ...) __asm__("__real_syscall");
#endif

long memprof_call_kernel(const struct memprof_call *call)
{
    const long *words = call->words;
    return real_syscall(call->number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

long memprof_gate_set_mask(int how, const unsigned long *signals, unsigned long *old)
{
    return real_syscall(SYS_rt_sigprocmask, (long)how, signals, old, (long)MEMPROF_MASK_SIZE);
}

/* A thread may never come back: a signal handler can jump away, and fork leaves threads behind. */
static bool may_wait_on(uint64_t since)
{
    memprof_arch_relax();
    return memprof_coarse_clock() - since < MEMPROF_CLOCK_RATE;
}

static bool is_closed(void)
{
    const void *closer = closed_by;
    return closer && closer != &depth;
}

static MEMPROF_NOINLINE void await_opening(void)
{
    for (; is_closed(); threads_inside++) {
        threads_inside--;
        for (uint64_t since = memprof_coarse_clock(); is_closed();)
            if (!may_wait_on(since))
                closed_by = NULL;
    }
}

void memprof_gate_enter(void)
{
    if (depth++ > 0)
        return;
    threads_inside++;
    if (unlikely(is_closed()))
        await_opening();
}

void memprof_gate_leave(void)
{
    if (--depth == 0)
        threads_inside--;
}

uint64_t memprof_gate_filters(void)
{
    if (!knows_own_filters) {
        const struct known_filter *last = newest;
        memprof_gate_inherit(last ? 2 * last->bit - 1 : 0);
    }
    return own_filters | filters_on_all_threads;
}

void memprof_gate_inherit(uint64_t filters)
{
    own_filters = filters;
    memprof_keep_order();
    knows_own_filters = true;
}

static bool allows(const struct memprof_call *call)
{
    if (unlikely(!has_started)) {
        has_started = true;
        memprof_inherited_filter_examine();
        inherited_filter_allows_masks = !memprof_inherited_filter_forbids(SYS_rt_sigprocmask);
    }
    if (memprof_inherited_filter_forbids(call->number))
        return false;
    uint64_t filters = memprof_gate_filters();
    for (const struct known_filter *known = filters ? newest : NULL; known; known = known->older)
        if (filters & known->bit && !memprof_filter_allows_call(&known->filter, call))
            return false;
    return true;
}

bool memprof_gate_allows(long number, ...)
{
    MEMPROF_READ_CALL(call, number);
    return allows(&call);
}

static __attribute__((flatten, noinline)) bool filters_allow_masks(void)
{
    static const struct memprof_call calls[] = {
        {SYS_rt_sigprocmask, {SIG_BLOCK, (long)calls, (long)calls, MEMPROF_MASK_SIZE}},
        {SYS_rt_sigprocmask, {SIG_SETMASK, (long)calls, 0, MEMPROF_MASK_SIZE}}};
    return allows(&calls[0]) && allows(&calls[1]);
}

/* Without filters this needs no frame: it is the deepest call of a probe on the program's stack. */
__attribute__((flatten)) bool memprof_gate_allows_masks(void)
{
    if (inherited_filter_allows_masks && !memprof_gate_filters())
        return true;
    return filters_allow_masks();
}

long memprof_gate_call(long number, ...)
{
    MEMPROF_READ_CALL(call, number);
    long result = -1;
    memprof_gate_enter();
    if (allows(&call))
        result = memprof_call_kernel(&call);
    else
        errno = EPERM;
    memprof_gate_leave();
    return result;
}

static bool is_same(const struct memprof_filter *one, const struct memprof_filter *other)
{
    return one->length == other->length &&
           (!one->length || memcmp(one->code, other->code, one->length * sizeof *one->code) == 0);
}

/* The bit of a copy of FILTER. Hold the lock. */
static uint64_t remember(const struct memprof_filter *filter)
{
    /* Strict mode stands in for any filter that finds no memory. */
    static struct known_filter strict;
    static unsigned count;
    for (const struct known_filter *known = newest; known; known = known->older)
        if (is_same(&known->filter, filter))
            return known->bit;
    size_t size = filter->length * sizeof *filter->code;
    struct known_filter *copy =
        size ? memprof_arena_take(&memprof_common_arena, sizeof *copy + size) : NULL;
    if (copy) {
        copy->filter = *filter;
        copy->filter.code = memcpy(copy + 1, filter->code, size);
    } else if ((copy = &strict)->bit) {
        return strict.bit;
    }
    copy->bit = UINT64_C(1) << (count < LAST_BIT ? count++ : LAST_BIT);
    copy->older = newest;
    newest = copy;
    return copy->bit;
}

long memprof_gate_install(const struct memprof_filter *filter, const struct memprof_call *call)
{
    memprof_note_process();
    uint64_t before = memprof_gate_filters();
    memprof_lock();
    uint64_t after = before | remember(filter);
    memprof_unlock();
    if (filter->is_for_all_threads) {
        uint64_t since = memprof_coarse_clock();
        while (!atomic_compare_exchange_strong(&closed_by, &(const void *){NULL}, &depth) &&
               may_wait_on(since))
            continue;
        while (threads_inside > (depth > 0) && may_wait_on(since))
            memprof_syscall(SYS_sched_yield);
    }
    /* First, as a signal handler may run as soon as the kernel returns. */
    memprof_gate_inherit(after);
    long result = memprof_call_kernel(call);
    bool gives_listener =
        call->number == SYS_seccomp && call->words[1] & (long)SECCOMP_FILTER_FLAG_NEW_LISTENER;
    if (result < 0 || (result > 0 && !gives_listener))
        memprof_gate_inherit(before);
    else if (filter->is_for_all_threads)
        filters_on_all_threads |= after;
    if (filter->is_for_all_threads)
        closed_by = NULL;
    return result;
}
