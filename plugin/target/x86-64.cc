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
        return operand(outputs.size() - 1);
    }

    /* GCC then moves none of the program's loads past the probe, where a fault would seem to come
       from the call. */
    void writes(tree reference)
    {
        outputs.push_back({"=m", reference});
    }

    std::string input(tree value)
    {
        inputs.push_back({"r", value});
        return operand(outputs.size() + inputs.size() - 1);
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

    /* As an operand, its address costs nothing where the line does not run. */
    std::string memory(tree reference)
    {
        inputs.push_back({"m", reference});
        return operand(outputs.size() + inputs.size() - 1);
    }

    void call(const char *symbol)
    {
        add(std::string("call\t*") + symbol + "@GOTPCREL(%%rip)");
        has_call = true;
        if (current == &stub)
            stub += "\n.Lmemprof_returned%=:";
    }

    void take_result(const std::string &to)
    {
        add("movq", "%%r10", to);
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

    /* The assembler puts the jump TAIL bytes after the call, or fails. */
    void end_stub(int tail)
    {
        add(".org\t.Lmemprof_returned%= + " + std::to_string(tail) + ", 0x90");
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
        if (!text.empty())
            code.assembly(text, outputs, inputs, clobbers);
    }

  private:
    static std::string operand(size_t number)
    {
        return "%" + std::to_string(number);
    }

    probe_code &code;
    std::vector<asm_operand> outputs, inputs;
    std::string text, stub;
    std::string *current = &text;
    bool has_call = false;
};

const char r10[] = "%%r10", r11[] = "%%r11", rsp[] = "%%rsp";

std::string at(HOST_WIDE_INT offset, const std::string &base)
{
    return std::to_string(offset) + "(" + base + ")";
}

std::string constant(HOST_WIDE_INT value)
{
    return "$" + std::to_string(value);
}

/* Of a register operand. */
std::string low_half(const std::string &operand)
{
    return "%k" + operand.substr(1);
}

/* These give the register with the offset of the thread's state, or nothing where the linker knows
   that. */
std::string find_thread(asm_probe &probe, tree *result = nullptr)
{
    if (is_thread_state_local())
        return "";
    std::string place = result ? probe.output(*result) : r11;
    probe.add("movq", MEMPROF_ABI_NAME(thread) "@gottpoff(%%rip)", place);
    return place;
}

std::string thread_of(asm_probe &probe, probe_values known)
{
    return known.thread_offset ? probe.input(known.thread_offset) : find_thread(probe);
}

std::string thread_field(int word, const std::string &thread)
{
    return "%%fs:" + (thread.empty()
                          ? MEMPROF_ABI_NAME(thread) "@tpoff+" + std::to_string(word_bytes(word))
                          : at(word_bytes(word), thread));
}

class x86_64_writer : public probe_writer
{
  public:
    using probe_writer::probe_writer;

    probe_values enter(branching_code &code, entry_work work, bool is_cold) override
    {
        asm_probe probe(code);
        probe_values found = {};
        std::string counters = probe.output(found.counters);
        if (!is_cold) {
            std::string thread = find_thread(probe, &found.thread_offset);
            find_offset(probe, counters);
            if (!subject.is_heap_only) {
                probe.add("addq", thread_field(MEMPROF_THREAD_COUNTERS, thread), counters);
                probe.leave_if("c");
            }
            probe.begin_stub();
        }
        probe.add("leaq", descriptor_operand(), r11);
        probe.call(is_cold ? MEMPROF_ABI_NAME(enter_saving) : MEMPROF_ABI_NAME(enter_for_stub));
        probe.take_result(counters);
        if (!is_cold)
            probe.end_stub(MEMPROF_STUB_TAIL_enter);
        if (work.counts)
            probe.add("incq\t" + at(0, counters));
        probe.finish();
        if (work.checks_callback)
            check_callback(code, found, false);
        return found;
    }

    void reach(branching_code &code, bool is_cold) override
    {
        asm_probe probe(code);
        probe.needs_frame();
        if (!is_cold) {
            check_stack(probe, find_thread(probe));
            probe.begin_stub();
        }
        probe.add("leaq", probe.memory(runtime_memory(code.frame_top(), 0, char_type_node, false)),
                  r10);
        probe.add("leaq", descriptor_operand(), r11);
        probe.call(is_cold ? MEMPROF_ABI_NAME(reach_saving) : MEMPROF_ABI_NAME(reach_for_stub));
        if (!is_cold)
            probe.end_stub(MEMPROF_STUB_TAIL_reach);
        probe.finish();
    }

    probe_values push(branching_code &code, tree known_counters, entry_work work, push_plan plan,
                      bool is_cold) override
    {
        asm_probe probe(code);
        probe_values found = {known_counters, NULL_TREE, NULL_TREE};
        std::string thread = is_cold ? "" : find_thread(probe, &found.thread_offset);
        std::string counters =
            known_counters ? probe.input(known_counters) : probe.output(found.counters);
        std::string link = probe.memory(record_field(MEMPROF_RECORD_LINK));
        if (!is_cold) {
            if (!known_counters)
                find_offset(probe, counters);
            if (!subject.is_heap_only)
                check_stack(probe, thread);
            if (!known_counters && !subject.is_heap_only)
                probe.add("addq", thread_field(MEMPROF_THREAD_COUNTERS, thread), counters);
            probe.begin_stub();
        }
        probe.add("leaq", link, r10);
        probe.add("leaq", descriptor_operand(), r11);
        probe.call(is_cold ? MEMPROF_ABI_NAME(push_saving) : MEMPROF_ABI_NAME(deepen_for_stub));
        if (!known_counters)
            probe.take_result(counters);
        if (!is_cold) {
            probe.end_stub(MEMPROF_STUB_TAIL_deepen);
            probe.add("movq", thread_field(MEMPROF_THREAD_TOP, thread), r10);
            probe.add("movq", r10, link);
            probe.add("movq", counters, probe.memory(record_field(MEMPROF_RECORD_COUNTERS)));
            probe.add("movl", constant(plan.site), probe.memory(site_field()));
            if (plan.publishes)
                publish(probe, thread, false);
        }
        if (work.counts)
            probe.add("incq\t" + at(0, counters));
        probe.finish();
        if (work.checks_callback)
            check_callback(code, found, true);
        return found;
    }

    void direct_call(probe_code &code, probe_values known, const call_site &site,
                     site_plan plan) override
    {
        asm_probe probe(code);
        if (plan.stores_site || plan.publishes)
            probe.writes(site_field());
        mark_site(probe, known, site, plan);
        if (site.counted)
            probe.add("incq\t" + at(counter_offset(site), counters_of(probe, known)));
        probe.finish();
    }

    void indirect_call(branching_code &code, probe_values known, const call_site &site,
                       site_plan plan) override
    {
        asm_probe probe(code);
        if (plan.stores_site || plan.publishes)
            probe.writes(site_field());
        std::string callee = probe.input(code.convert(ptr_type_node, call_target(site.call)));
        mark_site(probe, known, site, plan);
        std::string counters = counters_of(probe, known);
        probe.add("cmpq", callee, at(counter_offset(site), counters));
        probe.leave_if("ne");
        probe.add("movq", at(counter_offset(site) + MEMPROF_COUNTER_SIZE, counters), r11);
        probe.add("incq\t" + at(0, r11));
        probe.begin_stub();
        probe.add("leaq", at(counter_offset(site), counters), r11);
        probe.add("movq", callee, r10);
        probe.call(MEMPROF_ABI_NAME(indirect_for_stub));
        probe.end_stub(MEMPROF_STUB_TAIL_indirect);
        probe.finish();
    }

    void pop(probe_code &code, probe_values known) override
    {
        asm_probe probe(code);
        probe.add("movq", probe.memory(record_field(MEMPROF_RECORD_LINK)), r10);
        probe.add("movq", r10, thread_field(MEMPROF_THREAD_TOP, thread_of(probe, known)));
        probe.finish();
    }

    /* A store of the marks alone would hold up the callee's load of the whole word. */
    void leave_mark(probe_code &code, probe_values known, bool pops, unsigned mark,
                    bool restarts) override
    {
        asm_probe probe(code);
        std::string top = thread_field(MEMPROF_THREAD_TOP, thread_of(probe, known));
        std::string link = pops ? probe.memory(record_field(MEMPROF_RECORD_LINK)) : top;
        if (restarts) {
            probe.add("movq", link, r10);
            probe.add("shlq", constant(MEMPROF_MARK_BITS), r10);
            probe.add("orq", constant(mark), r10);
            probe.add("rorq", constant(MEMPROF_MARK_BITS), r10);
        } else {
            probe.add("movabsq", constant(mark) + " << " + std::to_string(64 - MEMPROF_MARK_BITS),
                      r10);
            if (pops)
                probe.add("orq", link, r10);
        }
        probe.add(restarts || pops ? "movq" : "orq", r10, top);
        probe.finish();
    }

    bool is_thread_offset_dear() const override
    {
        return false;
    }

  private:
    std::string descriptor_operand() const
    {
        return std::string(symbol_of(subject.descriptor)) + "(%%rip)";
    }

    tree site_field() const
    {
        return record_field(MEMPROF_RECORD_SITE, uint32_type_node);
    }

    void find_offset(asm_probe &probe, const std::string &offset) const
    {
        probe.add("movl", descriptor_operand(), low_half(offset));
        probe.add("testl", low_half(offset), low_half(offset));
        probe.leave_if("s");
    }

    static void check_stack(asm_probe &probe, const std::string &thread)
    {
        probe.add("cmpq", thread_field(MEMPROF_THREAD_STACK_LIMIT, thread), rsp);
        probe.leave_if("b");
    }

    std::string counters_of(asm_probe &probe, probe_values known) const
    {
        if (known.counters)
            return probe.input(known.counters);
        probe.add("movq", probe.memory(record_field(MEMPROF_RECORD_COUNTERS)), r11);
        return r11;
    }

    void publish(asm_probe &probe, const std::string &thread, bool is_external) const
    {
        probe.add("leaq",
                  probe.memory(runtime_memory(build_fold_addr_expr(subject.record),
                                              is_external ? MEMPROF_LINK_EXTERNAL : 0,
                                              char_type_node, false)),
                  r10);
        probe.add("movq", r10, thread_field(MEMPROF_THREAD_TOP, thread));
    }

    void mark_site(asm_probe &probe, probe_values known, const call_site &site,
                   site_plan plan) const
    {
        if (plan.stores_site)
            probe.add(subject.has_few_sites ? "movb" : "movl", constant(site.counter),
                      probe.memory(site_field()));
        if (plan.publishes)
            publish(probe, thread_of(probe, known), plan.is_external);
    }

    void check_callback(probe_code &code, probe_values known, bool has_pushed) const
    {
        asm_probe probe(code);
        std::string link = has_pushed ? probe.memory(record_field(MEMPROF_RECORD_LINK))
                                      : thread_field(MEMPROF_THREAD_TOP, thread_of(probe, known));
        probe.add("testb", constant(MEMPROF_LINK_EXTERNAL), link);
        probe.leave_if("nz");
        probe.begin_stub();
        probe.add("movq", link, r10);
        probe.add("movq", probe.input(known.counters), r11);
        probe.call(MEMPROF_ABI_NAME(callback_for_stub));
        probe.end_stub(MEMPROF_STUB_TAIL_callback);
        probe.finish();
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
           !fixed_regs[R11_REG] && ix86_asm_dialect == ASM_ATT;
}

unsigned x86_64_frame_gaps()
{
    const ix86_frame &frame = cfun->machine->frame;
    if (!has_x86_64_probes() || crtl->stack_realign_needed || cfun->calls_alloca || cfun->stdarg ||
        frame.nsseregs > 0)
        return 0;
    HOST_WIDE_INT locals = constant_lower_bound(get_frame_size());
    bool has_above = frame.frame_pointer_offset - frame.reg_save_offset == UNITS_PER_WORD;
    bool has_bottom =
        frame.outgoing_arguments_size == 0 &&
        frame.stack_pointer_offset - frame.frame_pointer_offset - locals >= UNITS_PER_WORD;
    return (has_above ? unsigned{MEMPROF_DESCRIPTOR_GAP_ABOVE} : 0) |
           (has_bottom ? unsigned{MEMPROF_DESCRIPTOR_GAP_AT_BOTTOM} : 0);
}

#else

void x86_64_give_up_red_zone() {}

unsigned x86_64_frame_gaps()
{
    return 0;
}

static bool has_x86_64_probes()
{
    return false;
}

#endif

std::unique_ptr<probe_writer> x86_64_probe_writer(probe_subject subject)
{
    return std::unique_ptr<probe_writer>(has_x86_64_probes() ? new x86_64_writer(subject)
                                                             : nullptr);
}
