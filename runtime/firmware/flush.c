/* SPDX-License-Identifier: 0BSD */
/* Brings the capture up to date, when the program asks and when it ends. */
#include "state.h"

#if MEMPROF_MINIMAL
static void flush(enum memprof_run_state state)
{
    memprof_send(NULL, state);
}
#else
void *memprof_update_header(__attribute__((unused)) void *object, uintptr_t state)
{
    if (memprof_state.job_depth > 1)
        return NULL;
    /* Asked each time: a board may set its clock up after recording has begun. */
    struct memprof_header *header = memprof_state.header;
    if (memprof_port_clock_rate)
        header->clock_rate = memprof_port_clock_rate();
    memprof_read_clock();
    header->state = (uint8_t)state;
    return header;
}

static void flush(enum memprof_run_state state)
{
    if (memprof_fail_open_call)
        memprof_fail_open_call();
    if (HAS_TRANSPORT) {
        memprof_send(NULL, state);
        return;
    }
    FOR_EACH_CONTEXT (context)
        memprof_measure_stack(context);
    memprof_run(NULL, state, memprof_update_header);
}
#endif

REPLACEABLE(memprof_flush);
void memprof_flush_alone(void)
{
    flush(MEMPROF_FLUSHED);
}

void MEMPROF_ABI(end)(void)
{
    if (memprof_has_begun())
        flush(MEMPROF_EXITED);
}
