/* SPDX-License-Identifier: 0BSD */
/* The tables of 32-bit ARM's exception handling ABI. They undo a whole prologue, by instructions
   that move a virtual stack pointer. */
#include "unwind/tables.h"

#if MEMPROF_HAS_EXCEPTION_INDEX

enum { CANNOT_UNWIND = 1, FINISH = 0xb0, LINK_REGISTER = 14, PROGRAM_COUNTER = 15 };
#define IS_COMPACT UINT32_C(0x80000000)

/* Instructions are bytes, from the highest of each word. */
struct instructions {
    struct memprof_bytes words;
    uint32_t word;
    unsigned in_word, left;
};

/* An offset of 31 bits from the word's own place. */
static uintptr_t target_of(const uint32_t *word)
{
    return (uintptr_t)word + (uintptr_t)((int32_t)(*word << 1) >> 1);
}

static void load_word(struct instructions *code)
{
    code->word = memprof_take_number(&code->words, sizeof code->word, false);
    code->in_word = sizeof code->word;
}

static unsigned take(struct instructions *code)
{
    if (code->left == 0)
        return FINISH;
    if (code->in_word == 0)
        load_word(code);
    code->left--;
    return code->word >> 8 * --code->in_word & 0xff;
}

static struct instructions instructions_of(const struct dl_phdr_info *module, const uint32_t *entry)
{
    struct instructions code = {
        memprof_segment_bytes(module, *entry & IS_COMPACT ? (uintptr_t)entry : target_of(entry),
                              PF_R),
        .left = 4};
    load_word(&code);
    bool has_count = code.word >> 24 != IS_COMPACT >> 24;
    /* The first word names a personality routine, and GCC's all take the same instructions. */
    if (code.word & IS_COMPACT)
        take(&code);
    else
        load_word(&code);
    if (has_count) {
        unsigned more_words = take(&code);
        code.left += 4 * more_words;
    }
    return code;
}

/* Until the end, offsets count from the CFA's register. */
static bool pop(struct memprof_row *row, unsigned mask)
{
    for (unsigned number = 0; number < MEMPROF_REGISTER_COUNT; number++) {
        if (!(mask >> number & 1))
            continue;
        row->registers[number] = (struct memprof_rule){row->cfa.operand, MEMPROF_AT_OFFSET, 0};
        row->cfa.operand += 4;
    }
    return mask != 0;
}

static bool has_popped(const struct memprof_row *row)
{
    for (unsigned number = 0; number < MEMPROF_REGISTER_COUNT; number++)
        if (row->registers[number].kind != MEMPROF_UNCHANGED)
            return true;
    return false;
}

/* The bytes that an instruction skips, floating-point registers among them; 0 if it is unknown. */
static uint32_t bytes_skipped(unsigned byte, struct instructions *code)
{
    if (byte < 0x80)
        return (byte & 0x40 ? -1U : 1U) * ((byte & 0x3f) * 4 + 4);
    if (byte == 0xb2) {
        uint32_t words = 0, weight = 1;
        do {
            byte = take(code);
            words += (byte & 0x7f) * weight;
            weight <<= 7;
        } while (byte & 0x80 && code->left > 0);
        return 0x204 + 4 * words;
    }
    if (byte == 0xb3 || byte == 0xc8 || byte == 0xc9)
        return 8 * (take(code) % 16 + 1) + (byte == 0xb3 ? 4 : 0);
    if (byte / 8 == 0xb8 / 8 || byte / 8 == 0xd0 / 8)
        return 8 * (byte % 8 + 1) + (byte < 0xd0 ? 4 : 0);
    return 0;
}

static bool obey(struct memprof_row *row, unsigned byte, struct instructions *code)
{
    enum { MOST_BYTES = 1 << 28 };
    if (byte / 16 == 0x8)
        return pop(row, (byte % 16 << 8 | take(code)) << 4);
    if (byte / 16 == 0x9) {
        row->cfa = (struct memprof_rule){0, MEMPROF_IS_OFFSET, (uint8_t)(byte % 16)};
        return !has_popped(row);
    }
    if (byte / 16 == 0xa)
        return pop(row, ((2U << byte % 8) - 1) << 4 | (byte & 8 ? 1U << LINK_REGISTER : 0));
    if (byte == 0xb1)
        return pop(row, take(code) % 16);
    uint32_t skipped = bytes_skipped(byte, code);
    row->cfa.operand = (int32_t)((uint32_t)row->cfa.operand + skipped);
    return skipped != 0 && row->cfa.operand > -MOST_BYTES && row->cfa.operand < MOST_BYTES;
}

bool memprof_read_exidx(const struct dl_phdr_info *module, uintptr_t address,
                        struct memprof_row *row)
{
    struct entry {
        uint32_t function, instructions;
    };
    struct memprof_bytes index = memprof_table_bytes(module, PT_ARM_EXIDX);
    const struct entry *entries = (const struct entry *)index.next;
    size_t low = 0, high = index.next % 4 ? 0 : (index.end - index.next) / sizeof *entries;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (target_of(&entries[middle].function) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || entries[low - 1].instructions == CANNOT_UNWIND)
        return false;
    *row = (struct memprof_row){{0, MEMPROF_IS_OFFSET, MEMPROF_STACK_REGISTER},
                                .function = target_of(&entries[low - 1].function)};
    struct instructions code = instructions_of(module, &entries[low - 1].instructions);
    for (unsigned byte; (byte = take(&code)) != FINISH;)
        if (!obey(row, byte, &code))
            return false;
    for (unsigned number = 0; number < MEMPROF_REGISTER_COUNT; number++)
        if (row->registers[number].kind == MEMPROF_AT_OFFSET)
            row->registers[number].operand -= row->cfa.operand;
    row->is_signal_frame = row->registers[PROGRAM_COUNTER].kind != MEMPROF_UNCHANGED;
    row->return_register = row->is_signal_frame ? PROGRAM_COUNTER : LINK_REGISTER;
    return !code.words.has_overrun;
}

#endif
