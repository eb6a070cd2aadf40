/* SPDX-License-Identifier: 0BSD */
#ifndef MEMPROF_INTERCEPT_HANDLERS_H
#define MEMPROF_INTERCEPT_HANDLERS_H

#include <ucontext.h>

/* A tick that finds a thread entering a wait raises its signal when the thread next leaves the
   kernel. The kernel may have meant to restart the call then, as after a stop, or to run a handler
   under the call's own mask, as in sigsuspend. A sample makes the call fail with EINTR instead, so
   this has it made again. */
void memprof_restart_sampled_call(ucontext_t *ucontext);

#endif
