/* SPDX-License-Identifier: 0BSD */
/* For a build without the plugin: include this at the end of FreeRTOSConfig.h to give each task
   its own paths and stack peak. The macros expand inside the kernel's tasks.c.

   With the plugin, freertos.rules does that. In the POSIX port, tasks are threads already. */
#if !defined MEMPROF_FREERTOS_H && !defined __ASSEMBLER__
#define MEMPROF_FREERTOS_H

#include <memprof/firmware.h>

#if !defined MEMPROF_FREERTOS_RULES && !defined __linux__
#define traceTASK_CREATE(task) memprof_task_create(task, (task)->pcTaskName)
#define traceTASK_DELETE(task) memprof_task_delete(task)
#define traceTASK_SWITCHED_IN() memprof_task_switch(pxCurrentTCB)

/* The kernel announces its first task and then calls this function, which never
   returns. It must stay out of that task's frames, so its declarations, which
   say (void), get an attribute. */
#define xPortStartScheduler(parameters) MEMPROF_START_SCHEDULER_##parameters
#define MEMPROF_START_SCHEDULER_ xPortStartScheduler()
#define MEMPROF_START_SCHEDULER_void                                                               \
    __attribute__((no_instrument_function)) xPortStartScheduler(void)
#endif

#endif
