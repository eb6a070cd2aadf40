/* SPDX-License-Identifier: 0BSD */
/* Sees every copy of the process that libc makes. */
#ifndef MEMPROF_INTERCEPT_FORKS_H
#define MEMPROF_INTERCEPT_FORKS_H

void memprof_forks_start(void);

#endif
