/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Does more of one KIND of thing than the default RAM can hold. Its pool hands out addresses and
   no memory, so that it runs on the smallest board. */
#include "../heap.h"

#include <memprof/storage.h>

#ifndef KIND
#define KIND blocks
#endif
#define FOUR_TIMES(statement) statement statement statement statement
#define MANY_TIMES(statement) FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(statement))))

DECLARE_POOL

NOINLINE void take(void)
{
    static uintptr_t address;
    KEEP(pool_take(4, address += 8));
}

NOINLINE void blocks(void)
{
    for (int i = 0; i < 1000; i++)
        take();
    for (uintptr_t address = 8; address <= 400 * 8; address += 8)
        pool_give((void *)address);
}

NOINLINE void churn(void)
{
    pool_give(pool_take(4, 8));
    KEEP(0);
}

NOINLINE void branch(int depth)
{
    if (depth) {
        branch(depth - 1);
        KEEP(0);
        branch(depth - 1);
    } else {
        churn();
    }
    KEEP(0);
}

NOINLINE void paths(void)
{
    branch(9);
    KEEP(0);
}

NOINLINE void leaf(void)
{
    KEEP(0);
}

NOINLINE void sites(void)
{
    for (volatile int round = 0; round < 3; round++) {
        FOUR_TIMES(MANY_TIMES(leaf();))
    }
}

static const char *numbered(unsigned number)
{
    static char name[] = "number 000";
    for (int digit = 9; digit > 6; digit--, number /= 10)
        name[digit] = (char)('0' + number % 10);
    return name;
}

NOINLINE void tasks(void)
{
    static char boss, worker;
    memprof_task_create(&boss, "boss");
    for (unsigned i = 0; i < 300; i++) {
        memprof_task_create(&worker, numbered(i));
        memprof_task_switch(&worker);
        churn();
        memprof_task_switch(&boss);
        memprof_task_delete(&worker);
    }
}

NOINLINE void markers(void)
{
    for (unsigned i = 0; i < 300; i++)
        memprof_mark(numbered(i));
}

int main(void)
{
    KIND();
    return 0;
}
