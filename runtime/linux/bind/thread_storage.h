/* SPDX-License-Identifier: 0BSD */
/* An executable defines the thread's state for the whole process. If it does not export that,
   the runtime and the libraries have bound to the runtime's own. */
#ifndef MEMPROF_BIND_THREAD_STORAGE_H
#define MEMPROF_BIND_THREAD_STORAGE_H

/* Binds them to the executable's after all. Call it once, before the thread has a context. */
void memprof_bind_thread_state(void);

#endif
