/* SPDX-License-Identifier: 0BSD */
/* Stands between the kernel and the program's signal handlers, so that a
   handler has counters of its own, and is not taken for a callback of the code
   that it interrupts. */
#ifndef MEMPROF_INTERCEPT_HANDLERS_H
#define MEMPROF_INTERCEPT_HANDLERS_H

typedef void memprof_handler(int);

/* What to install in HANDLER's place. It runs that handler for ever, so it does
   no harm if the program gets hold of it. Either takes any value. */
memprof_handler *memprof_handler_wrap(memprof_handler *handler);
memprof_handler *memprof_handler_unwrap(memprof_handler *installed);

#endif
