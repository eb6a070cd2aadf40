/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The inline probes in GIMPLE, for any target. */
#include "passes.h"

#include "probe-writer.h"

namespace
{

tree load_from_thread(probe_code &code, int word)
{
    static tree variable;
    if (!variable) {
        variable = keep_tree(
            build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier(MEMPROF_ABI_NAME(thread)),
                       build_array_type_nelts(ptr_type_node, MEMPROF_THREAD_WORDS)));
        TREE_PUBLIC(variable) = DECL_EXTERNAL(variable) = TREE_ADDRESSABLE(variable) = 1;
        DECL_ARTIFICIAL(variable) = DECL_IGNORED_P(variable) = 1;
        SET_DECL_ASSEMBLER_NAME(variable, DECL_NAME(variable));
        set_decl_tls_model(variable, TLS_MODEL_INITIAL_EXEC);
    }
    return code.load(build_fold_addr_expr(variable), word_bytes(word), ptr_type_node, true);
}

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

    tree enter(branching_code &code, bool counts, bool is_cold) override
    {
        tree counters = is_cold ? call_enter(code) : find_counters(code);
        if (counts)
            count(code, counters, 0);
        return counters;
    }

    void reach(branching_code &code, bool is_cold) override
    {
        if (!is_cold)
            code.begin_rare(LT_EXPR, code.stack_pointer(),
                            code.load(load_from_thread(code, MEMPROF_THREAD_CONTEXT),
                                      word_bytes(MEMPROF_CONTEXT_STACK_LIMIT)));
        call_with_frame(code, RUNTIME_REACH);
        if (!is_cold)
            code.end_rare();
    }

    probe_frame push(branching_code &code, tree counters, bool counts, push_kind kind) override
    {
        bool is_cold = kind == PUSH_COLD;
        if (!counters)
            counters = enter(code, counts, is_cold);
        if (is_cold)
            return {counters, call_with_frame(code, RUNTIME_PUSH), NULL_TREE};
        tree context = load_from_thread(code, MEMPROF_THREAD_CONTEXT);
        tree top = code.load(context, word_bytes(MEMPROF_CONTEXT_TOP));
        if (is_heap_only)
            code.begin_rare(GE_EXPR, top, code.load(context, word_bytes(MEMPROF_CONTEXT_END)));
        else
            code.begin_rare(LT_EXPR, code.stack_pointer(),
                            code.load(top, word_bytes(MEMPROF_SLOT_STACK_LIMIT)));
        tree pushed = call_with_frame(code, RUNTIME_PUSH);
        code.otherwise();
        if (kind == PUSH_WHOLE) {
            code.store(top, word_bytes(MEMPROF_SLOT_SITE), counters);
            occupy(code, context, top);
        }
        code.end_rare();
        return {counters, code.merge(top, pushed), NULL_TREE};
    }

    void check_callback(branching_code &code, probe_frame frame) override
    {
        tree word = pointer_sized_int_node;
        tree own = own_slot(code, frame);
        tree site = code.load(own, word_bytes(MEMPROF_SLOT_SITE - MEMPROF_SLOT_WORDS), word);
        tree external =
            code.compute(BIT_AND_EXPR, word, site, build_int_cst(word, MEMPROF_SITE_EXTERNAL));
        code.begin_rare(NE_EXPR, external, build_zero_cst(word));
        code.call(runtime_function(RUNTIME_CALLBACK), {frame.counters, own});
        code.end_rare();
    }

    void direct_call(probe_code &code, probe_frame frame, site_probe site) override
    {
        if (site.marks)
            code.store(frame.slot, word_bytes(MEMPROF_SLOT_SITE),
                       code.offset(frame.counters, site.offset | site.flags));
        if (site.occupies)
            occupy(code, context_of(code, frame.slot), frame.slot);
        if (site.counts)
            count(code, frame.counters, site.offset);
    }

    void indirect_call(branching_code &code, probe_frame frame, site_probe site,
                       tree target) override
    {
        site.counts = false;
        direct_call(code, frame, site);
        /* GCC's variable tracking takes cubic time over a long run of these branches. */
        const unsigned most_inline = 100;
        bool is_inline = indirect_calls++ < most_inline;
        if (is_inline)
            code.begin_rare(NE_EXPR, code.load(frame.counters, site.offset), target);
        code.call(runtime_function(RUNTIME_INDIRECT),
                  {code.offset(frame.counters, site.offset), target});
        if (!is_inline)
            return;
        code.otherwise();
        count(code, code.load(frame.counters, site.offset + MEMPROF_COUNTER_SIZE), 0);
        code.end_rare();
    }

    void pop(probe_code &code, probe_frame frame) override
    {
        set_top(code, context_of(code, frame.slot), frame.slot, 0);
    }

    void leave_mark(probe_code &code, probe_frame frame, unsigned mark, bool restarts) override
    {
        tree own = own_slot(code, frame);
        HOST_WIDE_INT marks =
            word_bytes(MEMPROF_SLOT_SITE - MEMPROF_SLOT_WORDS) +
            (BYTES_BIG_ENDIAN ? 0 : word_bytes(1) - MEMPROF_MARK_BITS / BITS_PER_UNIT);
        tree value = build_int_cstu(uint16_type_node, mark);
        code.store(own, marks,
                   restarts ? value
                            : code.compute(BIT_IOR_EXPR, uint16_type_node,
                                           code.load(own, marks, uint16_type_node, true), value));
    }

    void resume(probe_code &code, probe_frame frame) override
    {
        set_top(code, context_of(code, frame.slot), frame.slot, 1);
    }

  private:
    static tree own_slot(probe_code &code, probe_frame frame)
    {
        return frame.slot ? frame.slot
                          : code.load(load_from_thread(code, MEMPROF_THREAD_CONTEXT),
                                      word_bytes(MEMPROF_CONTEXT_TOP));
    }

    static tree context_of(probe_code &code, tree slot)
    {
        return code.load(slot, word_bytes(MEMPROF_SLOT_CONTEXT));
    }

    static void set_top(probe_code &code, tree context, tree slot, int slots_above)
    {
        code.store(context, word_bytes(MEMPROF_CONTEXT_TOP),
                   code.offset(slot, word_bytes(slots_above * MEMPROF_SLOT_WORDS)));
    }

    static void occupy(probe_code &code, tree context, tree slot)
    {
        set_top(code, context, slot, 1);
        code.store(slot, word_bytes(MEMPROF_SLOT_STACK_POINTER), code.stack_pointer());
    }

    tree call_enter(probe_code &code) const
    {
        return code.call(runtime_function(RUNTIME_ENTER), {build_fold_addr_expr(descriptor)});
    }

    tree call_with_frame(probe_code &code, runtime_entry entry) const
    {
        return code.call(runtime_function(entry),
                         {build_fold_addr_expr(descriptor), code.stack_pointer(),
                          is_heap_only ? null_pointer_node : code.frame_top()});
    }

    tree find_counters(branching_code &code) const
    {
        tree word = pointer_sized_int_node;
        tree offset = code.convert(word, code.load(build_fold_addr_expr(descriptor), 0,
                                                   signed_type_for(uint32_type_node)));
        tree sum = code.compute(PLUS_EXPR, word,
                                code.convert(word, load_from_thread(code, MEMPROF_THREAD_COUNTERS)),
                                offset);
        tree usual = code.convert(ptr_type_node, sum);
        code.begin_rare(LT_EXPR, sum, offset);
        tree entered = call_enter(code);
        code.end_rare();
        return code.merge(usual, entered);
    }

    unsigned indirect_calls = 0;
};

} // namespace

std::unique_ptr<probe_writer> portable_probe_writer(tree descriptor, bool is_heap_only)
{
    return std::unique_ptr<probe_writer>(new portable_writer(descriptor, is_heap_only));
}
