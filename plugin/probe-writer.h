/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The probes of <memprof/abi.h>, one at a time. inline-probes.cc decides where they go. */
#ifndef MEMPROF_PLUGIN_PROBE_WRITER_H
#define MEMPROF_PLUGIN_PROBE_WRITER_H

#include "builder.h"

/* What earlier probes have found. Any may be null. */
struct probe_frame {
    tree counters, slot, context;
};

/* What a call does at its counter. */
struct site_probe {
    HOST_WIDE_INT offset;
    int flags;
    bool marks, counts;
    bool occupies; /* the push has only found the slot */
};

enum push_kind {
    PUSH_COLD,
    PUSH_WHOLE,
    PUSH_LAZY /* finds the slot, and leaves it to the first call to occupy it */
};

class probe_writer
{
  public:
    probe_writer(tree descriptor, bool is_heap_only)
        : descriptor(descriptor), is_heap_only(is_heap_only)
    {
    }
    virtual ~probe_writer() = default;

    /* IS_COLD asks for a call in place of the inline work. */
    virtual tree enter(branching_code &code, bool counts, bool is_cold) = 0;
    virtual void reach(branching_code &code, bool is_cold) = 0;
    /* Without COUNTERS it enters first. */
    virtual probe_frame push(branching_code &code, tree counters, bool counts, push_kind kind) = 0;
    virtual void check_callback(branching_code &code, probe_frame frame) = 0;
    virtual void direct_call(probe_code &code, probe_frame frame, site_probe site) = 0;
    virtual void indirect_call(branching_code &code, probe_frame frame, site_probe site,
                               tree target) = 0;
    virtual void pop(probe_code &code, probe_frame frame) = 0;
    /* Before a tail call, with the frame's slot, if it has one, popped. */
    virtual void leave_mark(probe_code &code, probe_frame frame, unsigned mark, bool restarts) = 0;
    /* Makes the frame's slot the top one again. */
    virtual void resume(probe_code &code, probe_frame frame) = 0;

  protected:
    const tree descriptor;
    const bool is_heap_only;
};

std::unique_ptr<probe_writer> portable_probe_writer(tree descriptor, bool is_heap_only);
/* Null on other targets, and for a function that cannot use it. */
std::unique_ptr<probe_writer> x86_64_probe_writer(tree descriptor, bool is_heap_only);
/* A call from assembly writes below the stack pointer. Does nothing on other targets. */
void x86_64_give_up_red_zone();

#endif
