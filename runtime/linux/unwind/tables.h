/* SPDX-License-Identifier: 0BSD */
/* Reads unwind tables. They may be damaged, so nothing outside their module's segments is touched.
 */
#ifndef MEMPROF_UNWIND_TABLES_H
#define MEMPROF_UNWIND_TABLES_H

#include "arch.h"
#include "sys/system.h"

#include <link.h>

/* Where the caller's value of a register is. Offsets count from the CFA, which is the caller's
   stack pointer. An expression is known by its distance from the row's description. */
enum memprof_rule_kind {
    MEMPROF_UNCHANGED,
    MEMPROF_UNDEFINED,
    MEMPROF_AT_OFFSET,
    MEMPROF_IS_OFFSET,
    MEMPROF_IN_REGISTER,
    MEMPROF_AT_EXPRESSION,
    MEMPROF_IS_EXPRESSION
};

struct memprof_rule {
    int32_t operand;
    uint8_t kind;
    uint8_t base; /* the register, in a CFA's IS_OFFSET */
};

/* The rules at one instruction. */
struct memprof_row {
    struct memprof_rule cfa, registers[MEMPROF_REGISTER_COUNT];
    uintptr_t function, description;
    uint8_t return_register;
    bool is_signal_frame;
};

/* These are false if the module's tables say nothing of ADDRESS that can be used. */
bool memprof_read_eh_frame(const struct dl_phdr_info *module, uintptr_t address,
                           struct memprof_row *row);
bool memprof_read_exidx(const struct dl_phdr_info *module, uintptr_t address,
                        struct memprof_row *row);

/* Past its end it gives zeros. */
struct memprof_bytes {
    uintptr_t next, end;
    bool has_overrun;
};

/* From ADDRESS to the end of its segment; none if no segment with these flags has it. */
struct memprof_bytes memprof_segment_bytes(const struct dl_phdr_info *module, uintptr_t address,
                                           unsigned flags);
/* Those of the segment of this type. */
struct memprof_bytes memprof_table_bytes(const struct dl_phdr_info *module, unsigned type);
/* Moves past SIZE bytes, and returns them. */
struct memprof_bytes memprof_take_bytes(struct memprof_bytes *bytes, uintptr_t size);
/* SIZE is 1, 2, 4 or 8. */
uintptr_t memprof_take_number(struct memprof_bytes *bytes, unsigned size, bool is_signed);
uintptr_t memprof_take_leb128(struct memprof_bytes *bytes, bool is_signed);

MEMPROF_INLINE unsigned memprof_take_byte(struct memprof_bytes *bytes)
{
    if (likely(bytes->next < bytes->end))
        return *(const uint8_t *)bytes->next++;
    bytes->has_overrun = true;
    return 0;
}

/* The reader of the tables has seen that it is whole. */
struct memprof_bytes memprof_expression_of(const struct memprof_row *row, struct memprof_rule rule);

#endif
