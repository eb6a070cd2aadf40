/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Picks the processor's decoder, and remembers its answers. */
#include "config.h"

#include "bound/decode/decoder.h"

#include <string.h>

/* PowerPC's variable-length encoding is marked only on its sections. */
static bool has_vle_code(const struct image *image)
{
    enum { SECTION_IS_VLE = 0x10000000 };
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SECTION_IS_VLE)
            return true;
    return false;
}

/* Release 6, MIPS16 and microMIPS have other encodings, and the ABI n32 has 64-bit registers. */
static bool is_plain_mips32(const struct image *image)
{
    enum { HAS_MICROMIPS = 0x02000000, HAS_MIPS16 = 0x04000000 };
    uint32_t flags = image->header.e_flags;
    return image->word_size == 4 && !(flags & (HAS_MICROMIPS | HAS_MIPS16 | EF_MIPS_ABI2)) &&
           (flags & EF_MIPS_ARCH) <= (uint32_t)EF_MIPS_ARCH_64R2;
}

static const struct processor *processor_of(const struct image *image)
{
    switch (image->header.e_machine) {
    case EM_X86_64:
        return image->word_size == 8 ? &x86_64_processor : NULL;
    case EM_386:
        return &i386_processor;
    case EM_MIPS:
        return is_plain_mips32(image) ? &mips_processor : NULL;
    case EM_XTENSA:
        return image->big_endian ? NULL : &xtensa_processor;
    case EM_ARM: /* BE8 has big-endian data, and little-endian code */
        return !image->big_endian || image->header.e_flags & EF_ARM_BE8 ? &arm_processor : NULL;
    case EM_AARCH64:
        return image->word_size == 8 ? &aarch64_processor : NULL;
    case EM_RISCV:
        return &riscv_processor;
    case EM_PPC:
        return image->big_endian && !has_vle_code(image) ? &powerpc_processor : NULL;
    default:
        return NULL;
    }
}

static size_t instruction_size(unsigned operations)
{
    return sizeof(struct instruction) + operations * sizeof(struct operation);
}

struct decoder *decoder_new(const struct image *image)
{
    const struct processor *processor = processor_of(image);
    if (!processor)
        return NULL;
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->image = image;
    decoder->processor = processor;
    decoder->known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    decoder->draft = g_malloc(instruction_size(MOST_OPERATIONS));
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    for (unsigned i = 0; i < MOST_DIALECTS; i++) {
        if (!decoder->disassemblers[i].result)
            continue;
        cs_free(decoder->disassemblers[i].result, 1);
        cs_close(&decoder->disassemblers[i].handle);
    }
    g_hash_table_unref(decoder->known);
    g_free(decoder->draft);
    g_free(decoder);
}

const struct processor *decoder_processor(const struct decoder *decoder)
{
    return decoder->processor;
}

const cs_insn *disassemble(struct decoder *decoder, unsigned dialect, cs_arch architecture,
                           cs_mode mode, const uint8_t *bytes, size_t size)
{
    struct disassembler *disassembler = &decoder->disassemblers[dialect];
    if (!disassembler->result) {
        if (cs_open(architecture, mode, &disassembler->handle) != CS_ERR_OK)
            return NULL;
        cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
        disassembler->result = cs_malloc(disassembler->handle);
    }
    uint64_t address = NOMINAL_ADDRESS;
    return cs_disasm_iter(disassembler->handle, &bytes, &size, &address, disassembler->result)
               ? disassembler->result
               : NULL;
}

unsigned fixed_length(G_GNUC_UNUSED const struct image *image, G_GNUC_UNUSED const uint8_t *bytes,
                      G_GNUC_UNUSED size_t size, G_GNUC_UNUSED bool is_thumb)
{
    return 4;
}

const struct instruction *decoder_read(struct decoder *decoder, uint64_t address)
{
    static const struct instruction unknown;
    bool is_thumb = address & decoder->image->thumb_bit;
    address -= is_thumb;
    const struct image_section *section = image_section_at(decoder->image, address);
    if (!section)
        return &unknown;
    const uint8_t *bytes = section->bytes + (address - section->start);
    size_t size = section->size - (address - section->start);
    unsigned length = decoder->processor->length && size >= 2
                          ? decoder->processor->length(decoder->image, bytes, size, is_thumb)
                          : 0;
    if (decoder->processor->length && (length == 0 || length > size))
        return &unknown;

    /* The two low bits tell the kinds of key apart. */
    uint64_t key = address << 2;
    if (length == 2 || length == 4)
        key = (uint64_t)(length == 2 ? little_halfword(bytes) : little_word(bytes)) << 2 |
              (is_thumb ? 2 : 1);
    struct instruction *instruction = g_hash_table_lookup(decoder->known, &key);
    if (!instruction) {
        memset(decoder->draft, 0, instruction_size(0));
        decoder->draft->link = decoder->processor->link;
        decoder->processor->decode(decoder, bytes, length ? length : size, is_thumb,
                                   decoder->draft);
        instruction = g_memdup2(decoder->draft, instruction_size(decoder->draft->operation_count));
        g_hash_table_insert(decoder->known, g_memdup2(&key, sizeof key), instruction);
    }
    return instruction;
}
