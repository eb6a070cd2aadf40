/* SPDX-License-Identifier: 0BSD */
/* Runs a seccomp filter as the kernel would. The kernel may have yet to check its code. */
#include "core/compiler.h"
#include "sys/gate.h"

#include <elf.h>
#include <link.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <string.h>

extern const ElfW(Ehdr) __ehdr_start MEMPROF_HIDDEN;

static uint32_t audit_architecture(void)
{
    return __ehdr_start.e_machine | (sizeof(long) == 8 ? __AUDIT_ARCH_64BIT : 0) |
           (__ehdr_start.e_ident[EI_DATA] == ELFDATA2LSB ? __AUDIT_ARCH_LE : 0);
}

static uint32_t calculate(unsigned operation, uint32_t left, uint32_t right)
{
    switch (operation) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return left / right;
    case BPF_OR:
        return left | right;
    case BPF_AND:
        return left & right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    default:
        return -left;
    }
}

static bool holds(unsigned comparison, uint32_t left, uint32_t right)
{
    return comparison == BPF_JEQ   ? left == right
           : comparison == BPF_JGT ? left > right
           : comparison == BPF_JGE ? left >= right
                                   : (left & right) != 0;
}

static uint32_t load(struct sock_filter step, const struct seccomp_data *data,
                     const uint32_t *memory)
{
    uint32_t word = step.k;
    if (BPF_MODE(step.code) == BPF_ABS && step.k <= sizeof *data - sizeof word)
        memcpy(&word, (const char *)data + step.k, sizeof word);
    return BPF_MODE(step.code) == BPF_MEM   ? memory[step.k % BPF_MEMWORDS]
           : BPF_MODE(step.code) == BPF_LEN ? sizeof *data
                                            : word;
}

static uint32_t verdict(const struct memprof_filter *filter, const struct seccomp_data *data)
{
    uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (uint64_t next = 0; next < filter->length;) {
        const struct sock_filter step = filter->code[next++];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
        unsigned operation = BPF_OP(step.code);
        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
            a = load(step, data, memory);
            break;
        case BPF_LDX:
            x = load(step, data, memory);
            break;
        case BPF_ST:
        case BPF_STX:
            memory[step.k % BPF_MEMWORDS] = BPF_CLASS(step.code) == BPF_ST ? a : x;
            break;
        case BPF_ALU:
            if (operation == BPF_DIV && operand == 0)
                return SECCOMP_RET_KILL;
            a = calculate(operation, a, operand);
            break;
        case BPF_JMP:
            next += operation == BPF_JA ? step.k : holds(operation, a, operand) ? step.jt : step.jf;
            break;
        case BPF_RET:
            return BPF_RVAL(step.code) == BPF_A ? a : step.k;
        default:
            a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
        }
    }
    return SECCOMP_RET_KILL;
}

bool memprof_filter_allows_call(const struct memprof_filter *filter,
                                const struct memprof_call *call)
{
    if (!filter->code)
        return call->number == SYS_read || call->number == SYS_write;
    /* A filter that trusts calls from certain code does not mean ours. */
    struct seccomp_data data = {.nr = (int)call->number,
                                .arch = audit_architecture(),
                                .instruction_pointer = (uintptr_t)memprof_gate_call};
    for (size_t i = 0; i < sizeof data.args / sizeof *data.args; i++)
        data.args[i] = (unsigned long)call->words[i];
    uint32_t action = verdict(filter, &data) & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}
