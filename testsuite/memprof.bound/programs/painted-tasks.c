/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Beside six-tasks.c: prints how much of the paint that FreeRTOS puts on each stack is gone.
   lint: GCC only */
#include "FreeRTOS.h"

#include "board.h"

#include <string.h>

enum { PAINT = 0xa5, TASK_BYTES = 400 * 4, MOST_TASKS = 8 };

static struct task {
    char name[configMAX_TASK_NAME_LEN];
    const unsigned char *stack;
    unsigned used;
} tasks[MOST_TASKS];

static void inspect(struct task *task)
{
    unsigned size = strcmp(task->name, "IDLE") == 0 ? configMINIMAL_STACK_SIZE * 4 : TASK_BYTES;
    unsigned unused = 0;
    while (task->stack && task->stack[unused] == PAINT)
        unused++;
    if (task->stack && size - unused > task->used)
        task->used = size - unused;
}

/* A null STACK says that the task ends. */
void note_task(const char *name, const void *stack)
{
    struct task *task = tasks;
    while (*task->name && strcmp(task->name, name) != 0)
        task++;
    strcpy(task->name, name);
    inspect(task);
    task->stack = stack;
}

__attribute__((destructor)) static void print_tasks(void)
{
    for (struct task *task = tasks; *task->name; task++) {
        inspect(task);
        board_print_number(strcmp(task->name, "IDLE") == 0 ? "prvIdleTask" : task->name,
                           task->used);
    }
}
