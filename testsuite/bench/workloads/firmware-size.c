/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Draws the bare-metal runtime into a link, to be measured. It is not run. lint: GCC only */
#include "check.h"

#include <memprof/firmware.h>
#include <memprof/port.h>
#include <stdlib.h>

#ifndef EVENTS
#define MEMPROF_KEEP_EVENTS 0
#endif
#ifdef MINIMAL
#include <memprof/minimal.h>
#else
#include <memprof/storage.h>
#endif

void memprof_port_emit(const void *bytes, size_t length)
{
    KEEP(bytes);
    KEEP(length);
}

#ifndef MINIMAL
uint32_t memprof_port_clock(void)
{
    return 0;
}

static NOINLINE MEMPROF_ALLOC(1) void *pool_take(size_t size)
{
    return realloc(calloc(1, size), 2 * size);
}

static NOINLINE void *tail_caller(void *(*next)(size_t))
{
    return next(1);
}

static void use_everything(size_t size)
{
    char buffer[size];
    KEEP(buffer);
    KEEP(tail_caller(pool_take));
    memprof_stop();
    memprof_start();
    memprof_tag_push("");
    memprof_tag_pop();
    memprof_mark("");
    memprof_snapshot("");
    memprof_task_create(buffer, "");
    memprof_task_switch(buffer);
    memprof_task_delete(buffer);
    memprof_clock_wrapped();
}
#endif

int main(void)
{
    void *block = malloc(1);
    KEEP(block);
#ifndef MINIMAL
    use_everything((size_t)block);
#endif
    free(block);
    memprof_flush();
    return 0;
}
