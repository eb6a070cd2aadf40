/* SPDX-License-Identifier: 0BSD */
/* Runs jobs, one at a time, on a stack of the recorder's own.

   A job is a coroutine. When it pauses, its caller is back on its own stack and lets interrupts in.
   Whoever needs the runtime meanwhile, be it a handler or another task, first resumes that job and
   sees it through. So nobody waits, nothing is lost, and no handler runs on the recorder's stack.
 */
#include "state.h"

/* The port's. The first calls FUNCTION with the stack pointer at TOP, and the second goes on with
   the job that has paused. Both return when it ends or pauses. */
void memprof_call_on_stack(struct memprof_job *job, void (*function)(struct memprof_job *),
                           void *top);
void memprof_resume_job(void *top);

#ifdef MEMPROF_PAUSES
#define CAN_CHANGE_STACKS true
#else
#pragma weak memprof_call_on_stack
#define CAN_CHANGE_STACKS memprof_call_on_stack
#endif

/* Other cores would wait for a job that had paused. */
extern const char memprof_with_cores __attribute__((weak));

struct memprof_coroutine memprof_coroutine;

static MEMPROF_NOINLINE void perform(struct memprof_job *job)
{
    memprof_state.job_depth++;
    if (&memprof_with_cores)
        memprof_coroutine.caller = NULL;
    memprof_state.interrupt = (uint16_t)memprof_port_interrupt();
    memprof_pause();
    if (unlikely(!memprof_state.capture_bytes))
        memprof_begin_capture();
    job->object = job->work(job->object, job->number);
    job->work = NULL;
    memprof_state.job_depth--;
}

/* memprof stack knows this name. A job comes from within another by way of the port's clock. */
static MEMPROF_NOINLINE void perform_in_place(struct memprof_job *job)
{
    void *caller = memprof_coroutine.caller;
    if (!caller) {
        perform(job);
        return;
    }
    memprof_coroutine.caller = NULL;
    perform(job);
    memprof_coroutine.caller = caller;
}

MEMPROF_INLINE bool starts_on_own_stack(void)
{
    return !memprof_state.job_depth && CAN_CHANGE_STACKS && memprof_layout.stack &&
           !&memprof_with_guard && memprof_masks_everything();
}

/* With pauses its calls are all tail calls, so one copy takes no more stack than two. */
#ifdef MEMPROF_PAUSES
static MEMPROF_NOINLINE
#else
MEMPROF_INLINE
#endif
    void
    advance(struct memprof_job *job)
{
    if (HAS_PAUSED_JOB)
        memprof_resume_job(memprof_layout.stack);
    else if (!job->work) /* another has finished it */
        return;
    else if (starts_on_own_stack())
        memprof_call_on_stack(job, perform, memprof_layout.stack);
    else
        perform_in_place(job);
}

MEMPROF_INLINE void run(struct memprof_job *job)
{
    do {
        uintptr_t lock = memprof_lock();
        advance(job);
        memprof_unlock(lock);
    } while (job->work);
}

void memprof_run_job(struct memprof_job *job)
{
    run(job);
}

void *memprof_run(void *object, uintptr_t number, memprof_work *work)
{
    struct memprof_job job = {work, object, number};
    run(&job);
    return job.object;
}

void *memprof_run_and_send(void *object, uintptr_t number, memprof_work *work)
{
    return memprof_send_if_due(memprof_run(object, number, work));
}

static void *do_nothing(void *object, __attribute__((unused)) uintptr_t number)
{
    return object;
}

void MEMPROF_ABI(begin)(void)
{
    memprof_link_needs_specs_or_memprof_cc();
    memprof_run(NULL, 0, do_nothing);
}

uintptr_t memprof_settle_and_lock(void)
{
    for (;; MEMPROF_ABI(begin)()) {
        uintptr_t lock = memprof_lock();
        if (!HAS_PAUSED_JOB) {
            memprof_state.interrupt = (uint16_t)memprof_port_interrupt();
            return lock;
        }
        memprof_unlock(lock);
    }
}
