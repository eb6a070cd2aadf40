/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the cases of disguises.exp share. Each calls "deep" through a pointer of another type. */
#include "paint.h"

#include <stdarg.h>
#include <string.h>

struct apple;
struct orange;
struct decoy;
typedef void for_apple(struct apple *);
typedef void for_orange(struct orange *, int);
struct apple_methods {
    for_apple *peel;
};
struct orange_methods {
    for_orange *peel;
};

extern volatile int sink;
for_apple deep;
#ifdef __cplusplus
extern "C"
#endif
    void
    test(void);

#ifdef IS_MAIN
volatile int sink;

APART void deep(struct apple *unused)
{
    FRAME(800);
    (void)unused;
}

/* No call may reach it, though its address is taken. */
static void deeper(struct decoy *unused)
{
    FRAME(3000);
    (void)unused;
}
void (*decoy)(struct decoy *) = deeper;

int main(void)
{
    MEASURE_AS("test", test());
    return 0;
}
#endif
