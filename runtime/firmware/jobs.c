/* SPDX-License-Identifier: 0BSD */
/* Runs jobs, one at a time, on a stack of the recorder's own.

   A job is a coroutine. When it pauses, its caller is back on its own stack and lets interrupts in.
   Whoever needs the runtime meanwhile, be it a handler or another task, first resumes that job and
   sees it through. So nobody waits, nothing is lost, and no handler runs on the recorder's stack.
 */
#include "state.h"

/* The port's, if it has them. The first calls FUNCTION with the stack pointer at TOP, and the
   second goes on with a job. They return null when it ends, or what to resume when it calls the
   third. */
__attribute__((weak)) void *
memprof_call_on_stack(struct memprof_job *job, void (*function)(struct memprof_job *), void *top);
__attribute__((weak)) void *memprof_resume_job(void *paused, void *top);
__attribute__((weak)) void memprof_leave_job(void *top);

/* Other cores would wait for a job that had paused. */
extern const char memprof_with_cores __attribute__((weak));

#ifdef MEMPROF_PAUSES
enum { CAN_PAUSE = true, TURNS_BETWEEN_PAUSES = 1 };

__attribute__((weak)) void memprof_pause(void)
{
    memprof_state.turns = 0;
    if (memprof_state.may_pause && memprof_state.job_depth == 1)
        memprof_leave_job(memprof_layout.stack);
}

__attribute__((weak)) void memprof_pause_soon(void)
{
    if (++memprof_state.turns > TURNS_BETWEEN_PAUSES)
        memprof_pause();
}
#else
enum { CAN_PAUSE = false };
#endif

static MEMPROF_NOINLINE void perform(struct memprof_job *job)
{
    memprof_state.interrupt = (uint16_t)memprof_port_interrupt();
    memprof_pause();
    if (unlikely(!memprof_state.capture_bytes))
        memprof_begin_capture();
    job->object = job->work(job->object, job->number);
    job->work = NULL;
}

/* memprof stack knows this name. */
static MEMPROF_NOINLINE void perform_in_place(struct memprof_job *job)
{
    perform(job);
}

MEMPROF_INLINE bool takes_own_stack(void)
{
    if (unlikely(!memprof_state.capture_bytes))
        memprof_state.has_own_stack =
            memprof_call_on_stack && memprof_layout.stack && !&memprof_with_guard;
    bool takes_it = memprof_state.has_own_stack && memprof_masks_everything();
    memprof_state.may_pause = CAN_PAUSE && takes_it && !&memprof_with_cores;
    return takes_it;
}

static MEMPROF_NOINLINE bool starts_on_own_stack(void)
{
    return memprof_state.job_depth == 1 && takes_own_stack();
}

/* A job comes from within another by way of the port's clock. */
MEMPROF_INLINE void run(struct memprof_job *job)
{
    do {
        uintptr_t lock = memprof_lock();
        if (!memprof_state.job_depth++ && CAN_PAUSE && memprof_state.paused_job)
            memprof_state.paused_job =
                memprof_resume_job(memprof_state.paused_job, memprof_layout.stack);
        else if (job->work && starts_on_own_stack()) /* unless another has finished it */
            memprof_state.paused_job = memprof_call_on_stack(job, perform, memprof_layout.stack);
        else if (job->work)
            perform_in_place(job);
        memprof_keep_order();
        memprof_state.job_depth--;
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
        if (!memprof_state.paused_job || memprof_state.job_depth) {
            memprof_state.interrupt = (uint16_t)memprof_port_interrupt();
            return lock;
        }
        memprof_unlock(lock);
    }
}
