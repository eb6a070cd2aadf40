/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The probes of <memprof/abi.h>, one at a time. inline-probes.cc decides where they go. */
#ifndef MEMPROF_PLUGIN_PROBE_WRITER_H
#define MEMPROF_PLUGIN_PROBE_WRITER_H

#include "builder.h"
#include "passes.h"

/* What an earlier probe has found. A probe finds for itself whichever is null. */
struct probe_values {
    tree counters;
    tree thread_offset; /* of the thread's state from the thread pointer: the same in all threads */
    tree thread;        /* its address, until the next call, in which a fiber can change threads */
};

/* What the first probe of a function does besides. */
struct entry_work {
    bool counts, checks_callback;
};

struct probe_subject {
    tree descriptor;
    tree record; /* null if the function makes only tail calls */
    bool is_heap_only;
    bool has_few_sites; /* a byte holds any */
};

class probe_writer
{
  public:
    explicit probe_writer(probe_subject subject) : subject(subject) {}
    virtual ~probe_writer() = default;

    /* IS_COLD asks for a call in place of the inline work. A cold push publishes, with site 0. */
    virtual probe_values enter(branching_code &code, entry_work work, bool is_cold) = 0;
    virtual void reach(branching_code &code, bool is_cold) = 0;
    /* Without COUNTERS it enters first. */
    virtual probe_values push(branching_code &code, tree counters, entry_work work, push_plan plan,
                              bool is_cold) = 0;
    /* An indirect call that is counted needs branches. */
    virtual void direct_call(probe_code &code, probe_values known, const call_site &site,
                             site_plan plan) = 0;
    virtual void indirect_call(branching_code &code, probe_values known, const call_site &site,
                               site_plan plan) = 0;
    virtual void pop(probe_code &code, probe_values known) = 0;
    /* Before a tail call, in the place of the pop if it POPS. */
    virtual void leave_mark(probe_code &code, probe_values known, bool pops, unsigned mark,
                            bool restarts) = 0;
    /* Whether finding the thread's offset again costs more than a register to hold it. */
    virtual bool is_thread_offset_dear() const = 0;

  protected:
    tree record_field(int word, tree type = ptr_type_node) const
    {
        return runtime_memory(build_fold_addr_expr(subject.record), word_bytes(word), type, true);
    }

    static HOST_WIDE_INT counter_offset(const call_site &site)
    {
        return static_cast<HOST_WIDE_INT>(site.counter) * MEMPROF_COUNTER_SIZE;
    }

    const probe_subject subject;
};

/* In code for an executable, whose unit then defines the thread's state if no other does. */
bool is_thread_state_local();
/* Null where GCC finds the state by itself. The other two take this result as OFFSET. */
tree find_thread_offset(probe_code &code);
/* The address of the running thread's state. */
tree find_thread_state(probe_code &code, tree offset);
void store_thread_top(probe_code &code, tree offset, tree link);
/* For a rare way: a call that costs the usual way no frame and no saved registers, if the target
   has one. Returns the result, or null for a void function. */
tree call_rarely(probe_code &code, runtime_entry entry, const std::vector<tree> &arguments);

std::unique_ptr<probe_writer> portable_probe_writer(probe_subject subject);
/* Null on other targets, and for a function that cannot use it. */
std::unique_ptr<probe_writer> x86_64_probe_writer(probe_subject subject);
/* The MEMPROF_DESCRIPTOR_GAP_ flags of the frame that has just been laid out. 0 on other targets.
 */
unsigned x86_64_frame_gaps();
/* A call from assembly writes below the stack pointer. Does nothing on other targets. */
void x86_64_give_up_red_zone();

#endif
