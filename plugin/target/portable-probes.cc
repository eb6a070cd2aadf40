/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The inline probes in GIMPLE, for any target. */
#include "passes.h"

#include "probe-writer.h"

namespace
{

void count(probe_code &code, tree base, HOST_WIDE_INT offset)
{
    tree before = code.load(base, offset, uint64_type_node, true);
    code.store(base, offset,
               code.compute(PLUS_EXPR, uint64_type_node, before, build_one_cst(uint64_type_node)));
}

class portable_writer : public probe_writer
{
  public:
    using probe_writer::probe_writer;

    probe_values enter(branching_code &code, entry_work work, bool is_cold) override
    {
        probe_values found = {};
        if (is_cold) {
            found.counters = code.call(runtime_function(RUNTIME_ENTER), {descriptor_address()});
        } else {
            tree offset = find_offset(code);
            tree counters = offset;
            if (!subject.is_heap_only) {
                found.thread = thread_of(code, {});
                counters = add_thread_counters(code, found.thread, offset);
                code.leave_if(LT_EXPR, counters, offset);
            }
            found =
                rejoin(code, {code.convert(ptr_type_node, counters), NULL_TREE, found.thread},
                       [&] { return call_rarely(code, RUNTIME_ENTER, {descriptor_address()}); });
        }
        if (work.counts)
            count(code, found.counters, 0);
        if (work.checks_callback)
            check_callback(code, found.counters, load_top(code, thread_of(code, found)));
        return found;
    }

    void reach(branching_code &code, bool is_cold) override
    {
        if (is_cold) {
            code.call(runtime_function(RUNTIME_REACH), reach_arguments(code));
            return;
        }
        check_stack(code, thread_of(code, {}));
        code.begin_rare();
        call_rarely(code, RUNTIME_REACH, reach_arguments(code));
        code.end_rare();
    }

    probe_values push(branching_code &code, tree counters, entry_work work, push_plan plan,
                      bool is_cold) override
    {
        probe_values found = {};
        tree link = NULL_TREE;
        if (is_cold) {
            found.counters =
                code.call(runtime_function(RUNTIME_PUSH), {descriptor_address(), record_address()});
            found.thread_offset = find_thread_offset(code);
        } else {
            found = prepare_push(code, counters);
            link = load_top(code, found.thread);
            store_field(code, MEMPROF_RECORD_LINK, link);
            store_field(code, MEMPROF_RECORD_COUNTERS, found.counters);
            store_field(code, MEMPROF_RECORD_SITE, build_int_cstu(uint32_type_node, plan.site));
            if (plan.publishes)
                publish(code, found, false);
        }
        if (work.counts)
            count(code, found.counters, 0);
        if (work.checks_callback)
            check_callback(code, found.counters, link ? link : load_link(code));
        return found;
    }

    void direct_call(probe_code &code, probe_values known, const call_site &site,
                     site_plan plan) override
    {
        mark_site(code, known, site, plan);
        if (site.counted)
            count(code, counters_of(code, known), counter_offset(site));
    }

    void indirect_call(branching_code &code, probe_values known, const call_site &site,
                       site_plan plan) override
    {
        mark_site(code, known, site, plan);
        tree target = code.convert(ptr_type_node, call_target(site.call));
        tree counters = counters_of(code, known);
        /* GCC's variable tracking takes cubic time over a long run of these branches. */
        const unsigned most_inline = 100;
        bool is_inline = indirect_calls++ < most_inline;
        if (is_inline) {
            code.leave_if(NE_EXPR, code.load(counters, counter_offset(site)), target);
            count(code, code.load(counters, counter_offset(site) + MEMPROF_COUNTER_SIZE), 0);
            code.begin_rare();
        }
        code.call(runtime_function(RUNTIME_INDIRECT),
                  {code.offset(counters, counter_offset(site)), target});
        if (is_inline)
            code.end_rare();
    }

    void pop(probe_code &code, probe_values known) override
    {
        set_top(code, known, load_link(code));
    }

    void leave_mark(probe_code &code, probe_values known, bool pops, unsigned mark,
                    bool restarts) override
    {
        const int shift = 64 - MEMPROF_MARK_BITS;
        tree word = pointer_sized_int_node;
        if (!pops)
            known.thread = thread_of(code, known);
        tree link = pops ? load_link(code) : load_top(code, known.thread);
        if (POINTER_SIZE < 64) {
            code.call(runtime_function(RUNTIME_MARK),
                      {link, build_int_cstu(word, mark | (restarts ? MEMPROF_MARK_RESTARTS : 0))});
            return;
        }
        if (restarts)
            link = code.compute(BIT_AND_EXPR, word, link,
                                build_int_cstu(word, (HOST_WIDE_INT_1U << shift) - 1));
        set_top(code, known,
                code.compute(BIT_IOR_EXPR, word, link,
                             build_int_cstu(word, static_cast<uint64_t>(mark) << shift)));
    }

    bool is_thread_offset_dear() const override
    {
        return true;
    }

  private:
    tree descriptor_address() const
    {
        return build_fold_addr_expr(subject.descriptor);
    }

    tree record_address() const
    {
        return build_fold_addr_expr(subject.record);
    }

    std::vector<tree> reach_arguments(probe_code &code) const
    {
        return {descriptor_address(), code.stack_pointer(), code.frame_top()};
    }

    tree find_offset(branching_code &code) const
    {
        tree offset =
            code.convert(signed_type_for(pointer_sized_int_node),
                         code.load(descriptor_address(), 0, signed_type_for(uint32_type_node)));
        code.leave_if(LT_EXPR, offset, build_zero_cst(TREE_TYPE(offset)));
        return code.convert(pointer_sized_int_node, offset);
    }

    static tree add_thread_counters(probe_code &code, tree thread, tree offset)
    {
        tree word = pointer_sized_int_node;
        return code.compute(PLUS_EXPR, word,
                            code.load(thread, word_bytes(MEMPROF_THREAD_COUNTERS), word, true),
                            offset);
    }

    static void check_stack(branching_code &code, tree thread)
    {
        code.leave_if(
            LT_EXPR, code.stack_pointer(),
            code.load(thread, word_bytes(MEMPROF_THREAD_STACK_LIMIT), ptr_type_node, true));
    }

    /* Ends the usual way, which has found USUAL, and writes the rare one. */
    template <typename counters_finder>
    static probe_values rejoin(branching_code &code, probe_values usual,
                               counters_finder call_runtime)
    {
        code.begin_rare();
        probe_values rare = {call_runtime(), NULL_TREE, NULL_TREE};
        rare.thread_offset = usual.thread ? find_thread_offset(code) : NULL_TREE;
        rare.thread = usual.thread ? find_thread_state(code, rare.thread_offset) : NULL_TREE;
        code.end_rare();
        return {code.merge(usual.counters, rare.counters),
                usual.thread_offset ? code.merge(usual.thread_offset, rare.thread_offset)
                                    : NULL_TREE,
                usual.thread ? code.merge(usual.thread, rare.thread) : NULL_TREE};
    }

    probe_values prepare_push(branching_code &code, tree counters) const
    {
        tree offset = counters ? NULL_TREE : find_offset(code);
        tree thread_offset = find_thread_offset(code);
        tree thread = find_thread_state(code, thread_offset);
        if (counters && subject.is_heap_only)
            return {counters, thread_offset, thread};
        if (!subject.is_heap_only)
            check_stack(code, thread);
        if (!counters)
            counters = code.convert(ptr_type_node, subject.is_heap_only
                                                       ? offset
                                                       : add_thread_counters(code, thread, offset));
        return rejoin(code, {counters, thread_offset, thread}, [&] {
            return call_rarely(code, RUNTIME_DEEPEN, {descriptor_address(), record_address()});
        });
    }

    static tree thread_offset_of(probe_code &code, probe_values known)
    {
        return known.thread_offset ? known.thread_offset : find_thread_offset(code);
    }

    static tree thread_of(probe_code &code, probe_values known)
    {
        return known.thread ? known.thread : find_thread_state(code, thread_offset_of(code, known));
    }

    tree counters_of(probe_code &code, probe_values known) const
    {
        return known.counters ? known.counters
                              : code.load(record_address(), word_bytes(MEMPROF_RECORD_COUNTERS),
                                          ptr_type_node, true);
    }

    void store_field(probe_code &code, int word, tree value) const
    {
        code.store(record_address(), word_bytes(word), value);
    }

    tree load_link(probe_code &code) const
    {
        return code.load(record_address(), word_bytes(MEMPROF_RECORD_LINK), pointer_sized_int_node,
                         true);
    }

    static tree load_top(probe_code &code, tree thread)
    {
        return code.load(thread, word_bytes(MEMPROF_THREAD_TOP), pointer_sized_int_node, true);
    }

    static void set_top(probe_code &code, probe_values known, tree link)
    {
        if (known.thread)
            code.store(known.thread, word_bytes(MEMPROF_THREAD_TOP), link);
        else
            store_thread_top(code, thread_offset_of(code, known), link);
    }

    void publish(probe_code &code, probe_values known, bool is_external) const
    {
        tree address = code.convert(pointer_sized_int_node, record_address());
        set_top(code, known,
                is_external ? code.compute(PLUS_EXPR, TREE_TYPE(address), address,
                                           build_int_cst(TREE_TYPE(address), MEMPROF_LINK_EXTERNAL))
                            : address);
    }

    void mark_site(probe_code &code, probe_values known, const call_site &site,
                   site_plan plan) const
    {
        if (plan.stores_site && subject.has_few_sites)
            code.store(record_address(),
                       word_bytes(MEMPROF_RECORD_SITE) + (BYTES_BIG_ENDIAN ? 3 : 0),
                       build_int_cstu(unsigned_char_type_node, site.counter));
        else if (plan.stores_site)
            store_field(code, MEMPROF_RECORD_SITE, build_int_cstu(uint32_type_node, site.counter));
        if (plan.publishes)
            publish(code, known, plan.is_external);
    }

    static void check_callback(branching_code &code, tree counters, tree link)
    {
        tree word = TREE_TYPE(link);
        code.leave_if(
            NE_EXPR,
            code.compute(BIT_AND_EXPR, word, link, build_int_cst(word, MEMPROF_LINK_EXTERNAL)),
            build_zero_cst(word));
        code.begin_rare();
        call_rarely(code, RUNTIME_CALLBACK, {counters, code.convert(ptr_type_node, link)});
        code.end_rare();
    }

    unsigned indirect_calls = 0;
};

} // namespace

std::unique_ptr<probe_writer> portable_probe_writer(probe_subject subject)
{
    return std::unique_ptr<probe_writer>(new portable_writer(subject));
}
