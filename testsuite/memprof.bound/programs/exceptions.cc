/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The deepest call is in code that only an exception reaches. lint: GCC only */
#include "paint.h"

volatile int sink;

static APART void cleans_up()
{
    FRAME(9000);
}

static APART void throws()
{
    throw 1;
}

extern "C" APART void catches()
{
    try {
        throws();
    } catch (int) {
        cleans_up();
    }
    sink = 1;
}

int main()
{
    catches();
    MEASURE(catches);
    return 0;
}
