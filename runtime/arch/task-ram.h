/* SPDX-License-Identifier: 0BSD */
/* Bare metal: the words of RAM that a firmware with a transport and tasks has by default. */
#ifndef MEMPROF_ARCH_TASK_RAM_H
#define MEMPROF_ARCH_TASK_RAM_H

#if defined __thumb__ && !defined __thumb2__
/* Thumb-1 makes no tail calls, so its paths have more frames. */
#define MEMPROF_TASK_RAM_WORDS 2048
#else
#define MEMPROF_TASK_RAM_WORDS 1900
#endif

#endif
