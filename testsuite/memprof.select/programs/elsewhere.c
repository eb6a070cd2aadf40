/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "elsewhere.h"

#include "../../memprof.plugin/programs/leak.h"

NOINLINE void by_name(void (*callback)(void))
{
    LEAK(1);
    callback();
}

void marked(void)
{
    LEAK(2);
}

NOINLINE void by_attribute_included(void)
{
    LEAK(100);
}
