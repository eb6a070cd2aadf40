/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The least that draws the usual bare-metal runtime into a link. It is not run. */
#include "check.h"

#include <stdlib.h>

int main(void)
{
    void *block = malloc(1);
    KEEP(block);
    free(block);
    return 0;
}
