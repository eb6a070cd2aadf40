/* SPDX-License-Identifier: 0BSD */
/* Only realloc and declared allocators bring this into a link. The totals of other firmware have
   no code for blocks that move, or that are freed all at once. */
#include "state.h"

/* A link with events has neither. */
#pragma weak memprof_count_any_totals
#pragma weak memprof_count_regional_totals

const char memprof_with_all_operations = 0;

void *memprof_count_totals(void *call, uintptr_t result)
{
    return (memprof_count_regional_totals ? memprof_count_regional_totals
                                          : memprof_count_any_totals)(call, result);
}
