/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The inline probes in x86-64 assembly. Each is one statement that holds its own rare path, so it
   costs GCC's later passes little, and its fast path needs no frame. */
#include "passes.h"

#include "probe-writer.h"

#include <memprof/abi-x86-64.h>

namespace
{

/* The text of one asm statement. r10 and r11 are its own. */
class asm_probe
{
  public:
    explicit asm_probe(probe_code &code) : code(code) {}

    /* Outputs come before inputs. */
    std::string output(tree &result)
    {
        result = make_ssa_name(ptr_type_node);
        outputs.push_back({"=&r", result});
        return register_operand(outputs.size() - 1);
    }

    std::string input(tree value)
    {
        inputs.push_back({"r", value});
        return register_operand(outputs.size() + inputs.size() - 1);
    }

    /* Reading it makes GCC finish the prologue first. */
    void needs_frame()
    {
        input(code.stack_pointer());
    }

    void add(const std::string &line)
    {
        *current += "\n\t" + line;
    }

    void add(const std::string &operation, const std::string &from, const std::string &to)
    {
        add(operation + "\t" + from + ", " + to);
    }

    /* As a memory operand, it costs nothing where this line does not run. */
    void load_frame_top()
    {
        std::string operand = "%" + std::to_string(outputs.size() + inputs.size());
        inputs.push_back({"m", runtime_memory(code.frame_top(), 0, char_type_node, false)});
        add("{leaq\t" + operand + ", %%r10|.intel_syntax noprefix\n\tlea\tr10, " + operand +
            "\n\t.att_syntax}");
    }

    void call(const char *symbol)
    {
        add(std::string("call\t*") + symbol + "@GOTPCREL(%%rip)");
        has_call = true;
        tail = 0;
    }

    void take_result(const std::string &from, const std::string &to)
    {
        const int move_bytes = 3, load_bytes = 4;
        add("movq", from, to);
        tail += from.back() == ')' ? load_bytes : move_bytes;
    }

    void leave_if(const char *condition)
    {
        add(std::string("j") + condition + "\t__memprof_stub.%=");
    }

    /* Lines go in the stub, until it jumps back here. */
    void begin_stub()
    {
        current = &stub;
    }

    void end_stub(int expected_tail)
    {
        gcc_assert(tail == expected_tail);
        current = &text;
        text += "\n.Lmemprof_back%=:\n\t.subsection 1\n\t.type\t__memprof_stub.%=, @function\n"
                "__memprof_stub.%=:" +
                stub +
                "\n\t.byte\t0xe9\n\t.long\t.Lmemprof_back%= - . - 4\n"
                "\t.size\t__memprof_stub.%=, . - __memprof_stub.%=\n\t.previous";
    }

    void finish()
    {
        std::vector<const char *> clobbers;
        for (const char *scratch : {"r10", "r11"})
            if (has_call || text.find(std::string("%%") + scratch) != std::string::npos)
                clobbers.push_back(scratch);
        code.assembly("{|.att_syntax}" + text + "{|\n\t.intel_syntax noprefix}", outputs, inputs,
                      clobbers);
    }

  private:
    /* V leaves out the prefix that -masm=intel would. */
    static std::string register_operand(size_t number)
    {
        return "%%%V" + std::to_string(number);
    }

    probe_code &code;
    std::vector<asm_operand> outputs, inputs;
    std::string text, stub;
    std::string *current = &text;
    bool has_call = false;
    int tail = 0;
};

const char r10[] = "%%r10", r11[] = "%%r11", rsp[] = "%%rsp";

std::string at(HOST_WIDE_INT offset, const std::string &base)
{
    return std::to_string(offset) + "(" + base + ")";
}

std::string field(int word, const std::string &base)
{
    return at(word_bytes(word), base);
}

void find_thread(asm_probe &probe)
{
    probe.add("movq", MEMPROF_ABI_NAME(thread) "@gottpoff(%%rip)", r11);
}

std::string thread_field(int word)
{
    return "%%fs:" + field(word, r11);
}

/* Leaves it in r11. */
void find_context(asm_probe &probe)
{
    find_thread(probe);
    probe.add("movq", thread_field(MEMPROF_THREAD_CONTEXT), r11);
}

class x86_64_writer : public probe_writer
{
  public:
    using probe_writer::probe_writer;

    tree enter(branching_code &code, bool counts, bool is_cold) override
    {
        asm_probe probe(code);
        tree result = NULL_TREE;
        std::string counters = probe.output(result);
        if (!is_cold) {
            find_thread(probe);
            find_counters(probe, counters);
            probe.begin_stub();
        }
        probe.add("leaq", descriptor_operand(), r11);
        probe.call(is_cold ? MEMPROF_ABI_NAME(enter_saving) : MEMPROF_ABI_NAME(enter_for_stub));
        probe.take_result(r11, counters);
        if (!is_cold)
            probe.end_stub(MEMPROF_STUB_TAIL_enter);
        if (counts)
            probe.add("incq\t" + at(0, counters));
        probe.finish();
        return result;
    }

    void reach(branching_code &code, bool is_cold) override
    {
        asm_probe probe(code);
        probe.needs_frame();
        if (!is_cold) {
            find_context(probe);
            probe.add("cmpq", field(MEMPROF_CONTEXT_STACK_LIMIT, r11), rsp);
            probe.leave_if("b");
            probe.begin_stub();
        }
        pass_frame(probe);
        probe.call(is_cold ? MEMPROF_ABI_NAME(reach_saving) : MEMPROF_ABI_NAME(reach_for_stub));
        if (!is_cold)
            probe.end_stub(MEMPROF_STUB_TAIL_reach);
        probe.finish();
    }

    probe_frame push(branching_code &code, tree known_counters, bool counts,
                     push_kind kind) override
    {
        bool is_cold = kind == PUSH_COLD;
        asm_probe probe(code);
        probe_frame frame = {known_counters, NULL_TREE, NULL_TREE};
        std::string slot = probe.output(frame.slot);
        std::string context = is_cold ? "" : probe.output(frame.context);
        std::string counters =
            known_counters ? probe.input(known_counters) : probe.output(frame.counters);
        probe.needs_frame();
        if (!is_cold) {
            find_thread(probe);
            if (!known_counters)
                find_counters(probe, counters);
            find_slot(probe, context, slot);
            if (kind == PUSH_WHOLE) {
                probe.add("movq", counters, field(MEMPROF_SLOT_SITE, slot));
                occupy(probe, context, slot);
            }
            probe.begin_stub();
        }
        pass_frame(probe);
        probe.call(is_cold ? MEMPROF_ABI_NAME(push_saving) : MEMPROF_ABI_NAME(push_for_stub));
        probe.take_result(r11, slot);
        if (!is_cold || !known_counters)
            probe.take_result(r10, known_counters ? r10 : counters);
        if (!is_cold) {
            probe.take_result(field(MEMPROF_SLOT_CONTEXT, r11), context);
            probe.end_stub(MEMPROF_STUB_TAIL_push);
        }
        if (counts)
            probe.add("incq\t" + at(0, counters));
        probe.finish();
        return frame;
    }

    void check_callback(branching_code &code, probe_frame frame) override
    {
        asm_probe probe(code);
        std::string own = own_slot(probe, frame);
        probe.add("testb", "$" + std::to_string(MEMPROF_SITE_EXTERNAL),
                  field(MEMPROF_SLOT_SITE - MEMPROF_SLOT_WORDS, own));
        probe.leave_if("nz");
        probe.begin_stub();
        if (frame.slot)
            probe.add("movq", own, r10);
        probe.add("movq", probe.input(frame.counters), r11);
        probe.call(MEMPROF_ABI_NAME(callback_for_stub));
        probe.end_stub(MEMPROF_STUB_TAIL_callback);
        probe.finish();
    }

    void direct_call(probe_code &code, probe_frame frame, site_probe site) override
    {
        asm_probe probe(code);
        if (site.marks)
            mark(probe, frame, site);
        if (site.counts)
            probe.add("incq\t" + (site.marks ? at(-site.flags, r11)
                                             : at(site.offset, probe.input(frame.counters))));
        probe.finish();
    }

    void indirect_call(branching_code &code, probe_frame frame, site_probe site,
                       tree target) override
    {
        asm_probe probe(code);
        std::string callee = probe.input(target);
        mark(probe, frame, site);
        probe.add("cmpq", callee, at(0, r11));
        probe.leave_if("ne");
        probe.add("movq", at(MEMPROF_COUNTER_SIZE, r11), r11);
        probe.add("incq\t" + at(0, r11));
        probe.begin_stub();
        probe.add("movq", callee, r10);
        probe.call(MEMPROF_ABI_NAME(indirect_for_stub));
        probe.end_stub(MEMPROF_STUB_TAIL_indirect);
        probe.finish();
    }

    void pop(probe_code &code, probe_frame frame) override
    {
        asm_probe probe(code);
        std::string slot = probe.input(frame.slot);
        probe.add("movq", slot, field(MEMPROF_CONTEXT_TOP, context_of(probe, frame, slot)));
        probe.finish();
    }

    void leave_mark(probe_code &code, probe_frame frame, unsigned mark, bool restarts) override
    {
        asm_probe probe(code);
        HOST_WIDE_INT marks = word_bytes(MEMPROF_SLOT_SITE + 1 - MEMPROF_SLOT_WORDS) -
                              MEMPROF_MARK_BITS / BITS_PER_UNIT;
        probe.add(restarts ? "movw" : "orw", "$" + std::to_string(mark),
                  at(marks, own_slot(probe, frame)));
        probe.finish();
    }

    void resume(probe_code &code, probe_frame frame) override
    {
        asm_probe probe(code);
        std::string slot = probe.input(frame.slot);
        set_top_above(probe, context_of(probe, {NULL_TREE, frame.slot, NULL_TREE}, slot), slot);
        probe.finish();
    }

  private:
    static std::string own_slot(asm_probe &probe, probe_frame frame)
    {
        if (frame.slot)
            return probe.input(frame.slot);
        find_context(probe);
        probe.add("movq", field(MEMPROF_CONTEXT_TOP, r11), r10);
        return r10;
    }

    std::string descriptor_operand() const
    {
        return std::string(symbol_of(descriptor)) + "(%%rip)";
    }

    void find_counters(asm_probe &probe, const std::string &counters) const
    {
        probe.add("movslq", descriptor_operand(), counters);
        probe.add("addq", thread_field(MEMPROF_THREAD_COUNTERS), counters);
        probe.leave_if("c");
    }

    void find_slot(asm_probe &probe, const std::string &context, const std::string &slot) const
    {
        probe.add("movq", thread_field(MEMPROF_THREAD_CONTEXT), context);
        probe.add("movq", field(MEMPROF_CONTEXT_TOP, context), slot);
        if (is_heap_only)
            probe.add("cmpq", field(MEMPROF_CONTEXT_END, context), slot);
        else
            probe.add("cmpq", field(MEMPROF_SLOT_STACK_LIMIT, slot), rsp);
        probe.leave_if(is_heap_only ? "ae" : "b");
    }

    /* Loading it from the slot makes the next push wait longer. */
    static std::string context_of(asm_probe &probe, probe_frame frame, const std::string &slot)
    {
        if (frame.context)
            return probe.input(frame.context);
        probe.add("movq", field(MEMPROF_SLOT_CONTEXT, slot), r11);
        return r11;
    }

    /* So does an add to memory. */
    static void set_top_above(asm_probe &probe, const std::string &context, const std::string &slot)
    {
        probe.add("leaq", field(MEMPROF_SLOT_WORDS, slot), r10);
        probe.add("movq", r10, field(MEMPROF_CONTEXT_TOP, context));
    }

    static void occupy(asm_probe &probe, const std::string &context, const std::string &slot)
    {
        set_top_above(probe, context, slot);
        probe.add("movq", rsp, field(MEMPROF_SLOT_STACK_POINTER, slot));
    }

    /* Leaves the site in r11. */
    static void mark(asm_probe &probe, probe_frame frame, site_probe site)
    {
        probe.add("leaq", at(site.offset | site.flags, probe.input(frame.counters)), r11);
        if (!site.marks)
            return;
        std::string slot = probe.input(frame.slot);
        probe.add("movq", r11, field(MEMPROF_SLOT_SITE, slot));
        if (site.occupies) {
            probe.needs_frame();
            occupy(probe, probe.input(frame.context), slot);
        }
    }

    void pass_frame(asm_probe &probe) const
    {
        if (!is_heap_only)
            probe.load_frame_top();
        probe.add("leaq", descriptor_operand(), r11);
    }
};

} // namespace

#if defined MASK_NO_RED_ZONE && defined TARGET_LP64

void x86_64_give_up_red_zone()
{
    target_flags |= MASK_NO_RED_ZONE;
    global_options_set.x_target_flags |= MASK_NO_RED_ZONE;
}

/* With -fsplit-stack, the linker must see the calls to the runtime, to find them a large stack. */
static bool has_x86_64_probes()
{
    return !flag_split_stack && TARGET_64BIT && TARGET_LP64 && !TARGET_RED_ZONE &&
           ix86_cmodel != CM_LARGE && ix86_cmodel != CM_LARGE_PIC && !fixed_regs[R10_REG] &&
           !fixed_regs[R11_REG];
}

#else

void x86_64_give_up_red_zone() {}

static bool has_x86_64_probes()
{
    return false;
}

#endif

std::unique_ptr<probe_writer> x86_64_probe_writer(tree descriptor, bool is_heap_only)
{
    return std::unique_ptr<probe_writer>(
        has_x86_64_probes() ? new x86_64_writer(descriptor, is_heap_only) : nullptr);
}
