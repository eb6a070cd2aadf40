/* SPDX-License-Identifier: 0BSD */
/* A signal that ends the process takes its stacks away. So where the program leaves such a signal
   its default action, the runtime first saves the last paths. The program cannot see that. */
#ifndef MEMPROF_PROCESS_FATAL_SIGNALS_H
#define MEMPROF_PROCESS_FATAL_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* For the holder of the lock. */
void memprof_fatal_signals_start(void);
/* Before a seccomp filter, which might keep the handler from ending the process. */
void memprof_fatal_signals_stop(void);

/* After the program has given the signal its default action. */
void memprof_fatal_signal_is_default(int number);
/* Whether HANDLER stands for the default action. */
bool memprof_is_fatal_signal_handler(void (*handler)(int));

#endif
