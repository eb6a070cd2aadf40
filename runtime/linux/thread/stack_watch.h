/* SPDX-License-Identifier: 0BSD */
/* Tells which call entered the code without probes that wrote on a stack. A watch takes down the
   running path, and lasts until the next function with probes pushes its record. Only the frames of
   that path can make calls meanwhile, and their counters show which did. Hold the lock. */
#ifndef MEMPROF_THREAD_STACK_WATCH_H
#define MEMPROF_THREAD_STACK_WATCH_H

#include "thread/frames.h"

/* Frames, outermost first, and what probes have added to them in all. */
struct memprof_stack_path {
    const struct memprof_stack_frame *frames;
    size_t count, growth;
    uintptr_t bottom;
    uint32_t last_site; /* in the place of the innermost frame's own, unless it is 0 */
};

/* A smaller space between two frames is not shown apart. */
enum { MEMPROF_MOST_ARGUMENT_BYTES = 64 };

/* Whether the frame that ends at FRAME_TOP was called through frames without probes. The walk is
   at the next one that has them. */
MEMPROF_INLINE bool memprof_has_unprobed_caller(const struct memprof_walk *walk, uintptr_t link,
                                                uintptr_t bottom, uintptr_t frame_top)
{
    return link & MEMPROF_LINK_EXTERNAL && frame_top > bottom &&
           walk->bottom > frame_top + MEMPROF_MOST_ARGUMENT_BYTES;
}

/* The same for the outermost frame that has probes. */
MEMPROF_INLINE bool memprof_has_unprobed_entry(uintptr_t entry, uintptr_t bottom,
                                               uintptr_t frame_top)
{
    return frame_top > bottom && entry > frame_top + MEMPROF_MOST_ARGUMENT_BYTES;
}

/* FLAGS are those of the function's descriptor. */
MEMPROF_INLINE size_t memprof_frame_growth(uint32_t flags)
{
    return (flags >> MEMPROF_DESCRIPTOR_GROWTH_SHIFT & MEMPROF_DESCRIPTOR_GROWTH_MASK) *
           sizeof(uintptr_t);
}

MEMPROF_INLINE struct memprof_stack_frame memprof_peak_frame(unsigned kind, uint32_t site,
                                                             uint32_t flags, size_t bytes)
{
    size_t growth = memprof_frame_growth(flags);
    return (struct memprof_stack_frame){
        .frame_key = {site, (uint16_t)MIN(growth, bytes), (uint16_t)kind},
        .bytes = (uint32_t)bytes};
}

/* Returns the running path, which is empty if it is too long to watch. */
struct memprof_stack_path memprof_watch_begin(struct memprof_context *context,
                                              struct memprof_new_frame frame);

/* The same again, unless another context has taken the watch over. */
struct memprof_stack_path memprof_watched_path(const struct memprof_context *context);
/* The path of the code at STACK_POINTER. It leaves the watch as it is. */
struct memprof_stack_path memprof_running_path(struct memprof_context *context,
                                               uintptr_t stack_pointer);

/* The path up to the one function that has made calls since, or an empty one. TOP is the record of
   a function whose latest call is the one that ends the watch, or null. */
struct memprof_stack_path memprof_watch_verdict(const struct memprof_context *context,
                                                const struct memprof_frame_record *top);

#endif
