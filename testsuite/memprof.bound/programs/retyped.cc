/* SPDX-License-Identifier: GPL-3.0-or-later */
/* C++'s own ways to change the type of a pointer to a function. lint: GCC only */
#include "paint.h"

volatile int sink;

struct apple;
struct orange;
struct peeler {
    APART void peel(apple *)
    {
        FRAME(500);
    }
} tool;
void (peeler::*for_apples)(apple *) = &peeler::peel;

extern "C" APART void by_member_cast()
{
    (tool.*reinterpret_cast<void (peeler::*)(orange *)>(for_apples))(nullptr);
    sink = 1;
}

static APART void slice(apple *)
{
    FRAME(800);
}
void (*slicer)(apple *) = slice;

extern "C" APART void by_bit_cast()
{
    __builtin_bit_cast(void (*)(orange *), slicer)(nullptr);
    sink = 1;
}

int main()
{
    MEASURE(by_member_cast);
    MEASURE(by_bit_cast);
}
