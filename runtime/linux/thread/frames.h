/* SPDX-License-Identifier: 0BSD */
/* Follows the links between frame records. Any link may be stale: a jump or a switch of stacks
   leaves them behind, and the stack that one leads to may be gone. So a walk reads only memory
   that is known to be there, believes only records that a function could have written, and
   ends at a link that leaves the stack. */
#ifndef MEMPROF_THREAD_FRAMES_H
#define MEMPROF_THREAD_FRAMES_H

#include "thread/context.h"
#include "thread/marks.h"

/* The runtime's part of a record's site. Both speak of the frames outside the record's own, which
   stay as they are while it lives. */
#define MEMPROF_RECORD_HAS_PATH UINT32_C(0x80000000) /* its path field names them */
enum {
    MEMPROF_RECORD_IN_PEAK = 1 << 30, /* the stack peak starts with them */
    MEMPROF_RECORD_SITE_MASK = (1 << 24) - 1
};

/* Its counter's address, give or take the flags: the same only for the same site. */
MEMPROF_INLINE uintptr_t memprof_site_identity(const struct memprof_frame_record *record,
                                               uint32_t site)
{
    return (uintptr_t)record->counters + (uintptr_t)site * MEMPROF_COUNTER_SIZE;
}

/* Tells walks what the function's records look like. Hold the lock. */
bool memprof_frames_admit(const struct memprof_function_descriptor *descriptor, uint32_t offset);

/* What is left of a descriptor, whose library may be unloaded. */
struct memprof_function_shape {
    uint32_t counters, below, above;
};
/* Zeros if no function has these counters. */
struct memprof_function_shape memprof_function_shape(const char *counters);
/* The offset of the first counter of the function that has the one at offset SITE; or 0. */
uint32_t memprof_function_of_site(uint32_t site, struct memprof_function_shape *shape);
/* Whether a function that has run could have written this. */
bool memprof_could_be_record(const struct memprof_frame_record *record);

/* Where probes count when they can have nothing better. Their frames are unknown ones. */
extern uint64_t memprof_spill_counters[MEMPROF_MAX_FUNCTION_COUNTERS] MEMPROF_HIDDEN;

MEMPROF_INLINE bool memprof_is_spilled(const char *counter)
{
    return (uintptr_t)counter - (uintptr_t)memprof_spill_counters < sizeof memprof_spill_counters;
}

/* The offset of a counter; one that no function owns if it was spilled. */
uint32_t memprof_counter_offset(const char *counter);

/* Code at STACK_POINTER may read whole records from there up to this address. */
MEMPROF_INLINE uintptr_t memprof_last_safe_record(const struct memprof_context *context,
                                                  uintptr_t stack_pointer)
{
    bool is_own = stack_pointer >= context->stack.floor && stack_pointer < context->stack.ceiling;
    return (likely(is_own) ? context->stack.ceiling
                           : (stack_pointer | (MEMPROF_SMALLEST_PAGE - 1)) + 1) -
           sizeof(struct memprof_frame_record);
}

/* TOP is the context's. STACK_POINTER is where its code runs, or 0 to take TOP's word for that. */
void memprof_walk_begin(struct memprof_walk *walk, const struct memprof_context *context,
                        uintptr_t top, uintptr_t stack_pointer);
/* Goes one frame outwards. False at the end, with the link that led nowhere left in the walk. */
bool memprof_walk_step(struct memprof_walk *walk, const struct memprof_context *context);

/* Gives LIST the rest of the walk's frames, innermost first, or those up to the first for which
   IS_LAST holds. False if there is no memory for all. */
bool memprof_walk_list(struct memprof_walk *walk, const struct memprof_context *context,
                       struct memprof_frame_list *list,
                       bool (*is_last)(const struct memprof_frame_record *record));

/* The running code has moved to another stack for good, as in the child of clone. */
void memprof_frames_go_on_elsewhere(void);

/* The context's top, wherever that is kept now. */
uintptr_t memprof_top_of(const struct memprof_context *context);
/* The stack pointer of its innermost function that has a record, or 0. */
uintptr_t memprof_innermost_frame(const struct memprof_context *context);

#endif
