/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "failure.h"
#include "model/profile.h"

const struct resident_part resident_parts[MEMPROF_PART_COUNT] = {
    [MEMPROF_PART_LIVE] = {"live_bytes", "live blocks"},
    [MEMPROF_PART_OVERHEAD] = {"overhead_bytes", "allocator's overhead"},
    [MEMPROF_PART_FREE] = {"free_bytes", "free in the allocator"},
    [MEMPROF_PART_MAPPINGS] = {"mapping_bytes", "program's mappings"},
    [MEMPROF_PART_STACKS] = {"stack_bytes", "stacks"},
    [MEMPROF_PART_DATA] = {"static_bytes", "static variables"},
    [MEMPROF_PART_FILES] = {"file_bytes", "code and files"},
    [MEMPROF_PART_MEMPROF] = {"memprof_bytes", "memprof"},
    [MEMPROF_PART_OTHER] = {"other_bytes", "not explained"}};

bool resident_is_known(const struct profile *profile, GError **error)
{
    return profile->resident.peak_bytes > 0 ||
           FAIL(error, "resident memory was not measured: that needs a Linux process that can read "
                       "/proc");
}
