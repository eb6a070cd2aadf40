/* SPDX-License-Identifier: 0BSD */
#include "unwind/tables.h"

struct memprof_bytes memprof_segment_bytes(const struct dl_phdr_info *module, uintptr_t address,
                                           unsigned flags)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
            address - start < segment->p_filesz)
            return (struct memprof_bytes){address, start + segment->p_filesz, false};
    }
    return (struct memprof_bytes){.has_overrun = true};
}

struct memprof_bytes memprof_table_bytes(const struct dl_phdr_info *module, unsigned type)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != type)
            continue;
        struct memprof_bytes rest =
            memprof_segment_bytes(module, module->dlpi_addr + segment->p_vaddr, PF_R);
        return memprof_take_bytes(&rest, segment->p_memsz);
    }
    return (struct memprof_bytes){.has_overrun = true};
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
