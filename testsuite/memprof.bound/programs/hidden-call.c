/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A structure of pointers is read as another, by way of void *, and the function is called with
   an argument that it does not have. The test's rule denies that.
   lint: GCC only */
#include "paint.h"

struct apple;
struct orange;
struct for_apples {
    void (*peel)(struct apple *);
};
struct for_oranges {
    void (*peel)(struct orange *, int);
};

static void peel_apple(struct apple *unused)
{
    FRAME(3000);
    (void)unused;
}

struct for_apples apples = {peel_apple};
void *volatile fruit = &apples;
volatile int sink;

APART void prepare(void)
{
    ((struct for_oranges *)fruit)->peel(0, 0);
    sink = 1;
}

int main(void)
{
    prepare();
    return 0;
}
