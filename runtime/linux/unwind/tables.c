/* SPDX-License-Identifier: 0BSD */
#include "unwind/tables.h"

#include "sys/segments.h"

struct memprof_bytes memprof_segment_bytes(const struct dl_phdr_info *module, uintptr_t address,
                                           unsigned flags)
{
    FOR_EACH_SEGMENT (segment, module, PT_LOAD) {
        uintptr_t start = memprof_segment_start(module, segment);
        if ((segment->p_flags & flags) == flags && address - start < segment->p_filesz)
            return (struct memprof_bytes){address, start + segment->p_filesz, false};
    }
    return (struct memprof_bytes){.has_overrun = true};
}

struct memprof_bytes memprof_table_bytes(const struct dl_phdr_info *module, unsigned type)
{
    const ElfW(Phdr) *segment = memprof_find_segment(module, type, 0);
    if (!segment)
        return (struct memprof_bytes){.has_overrun = true};
    struct memprof_bytes rest =
        memprof_segment_bytes(module, memprof_segment_start(module, segment), PF_R);
    return memprof_take_bytes(&rest, segment->p_memsz);
}

struct memprof_bytes memprof_take_bytes(struct memprof_bytes *bytes, uintptr_t size)
{
    if (size > bytes->end - bytes->next) {
        *bytes = (struct memprof_bytes){.has_overrun = true};
        return *bytes;
    }
    bytes->next += size;
    return (struct memprof_bytes){bytes->next - size, bytes->next, bytes->has_overrun};
}

uintptr_t memprof_take_number(struct memprof_bytes *bytes, unsigned size, bool is_signed)
{
    enum { IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };
    uint64_t number = 0, sign = (uint64_t)is_signed << (8 * size - 1);
    for (unsigned i = 0; i < size; i++)
        number |= (uint64_t)memprof_take_byte(bytes) << 8 * (IS_BIG_ENDIAN ? size - 1 - i : i);
    return (uintptr_t)((number ^ sign) - sign);
}

uintptr_t memprof_take_leb128(struct memprof_bytes *bytes, bool is_signed)
{
    uintptr_t number = 0, weight = 1;
    unsigned byte;
    do {
        byte = memprof_take_byte(bytes);
        number += (byte & 0x7f) * weight;
        weight <<= 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 ? number - weight : number;
}

struct memprof_bytes memprof_expression_of(const struct memprof_row *row, struct memprof_rule rule)
{
    struct memprof_bytes bytes = {row->description + (uintptr_t)(intptr_t)rule.operand, UINTPTR_MAX,
                                  false};
    return memprof_take_bytes(&bytes, memprof_take_leb128(&bytes, false));
}
