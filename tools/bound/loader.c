/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the words of an image that the loader fills in, and the symbols that it exports. */
#include "config.h"

#include "bound/image.h"

#include "symbols/elf-file.h"

#include <limits.h>

static bool calls_resolver(unsigned machine, uint64_t type)
{
    return (machine == EM_X86_64 && type == R_X86_64_IRELATIVE) ||
           (machine == EM_386 && type == R_386_IRELATIVE) ||
           (machine == EM_ARM && type == R_ARM_IRELATIVE) ||
           (machine == EM_AARCH64 && type == R_AARCH64_IRELATIVE) ||
           (machine == EM_RISCV && type == R_RISCV_IRELATIVE) ||
           (machine == EM_PPC && type == R_PPC_IRELATIVE);
}

/* Returns false if the table has no such symbol. */
static bool add_symbol(const struct image *image, Elf_Scn *table, uint64_t index,
                       struct loader_word *word)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    if (index == 0 || index > INT_MAX || !gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
        return false;
    word->value += symbol.st_value;
    word->is_resolver = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
    if (symbol.st_shndx == SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
        word->is_unknown = true;
    else if (symbol.st_shndx == SHN_UNDEF)
        word->import = elf_strptr(image->elf, header.sh_link, symbol.st_name);
    return true;
}

void image_read_relocations(struct image *image, Elf_Scn *table, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(table, NULL);
    Elf_Scn *symbols = elf_getscn(image->elf, header->sh_link);
    size_t names = 0;
    (void)elf_getshdrstrndx(image->elf, &names);
    const char *name = elf_strptr(image->elf, names, header->sh_name);
    for (int i = 0; data && i < INT_MAX; i++) {
        GElf_Rela entry = {0};
        GElf_Rel short_entry;
        if (header->sh_type == SHT_REL && gelf_getrel(data, i, &short_entry))
            entry = (GElf_Rela){short_entry.r_offset, short_entry.r_info, 0};
        else if (header->sh_type == SHT_REL || !gelf_getrela(data, i, &entry))
            break;
        struct loader_word word = {
            .value = (uint64_t)entry.r_addend,
            .is_for_calls = name && g_str_has_suffix(name, "plt"),
            .is_resolver = calls_resolver(image->header.e_machine, GELF_R_TYPE(entry.r_info))};
        if (!add_symbol(image, symbols, GELF_R_SYM(entry.r_info), &word) &&
            header->sh_type == SHT_REL)
            image_read(image, entry.r_offset, image->word_size, &word.value);
        g_hash_table_insert(image->loader_words, GSIZE_TO_POINTER(entry.r_offset),
                            g_memdup2(&word, sizeof word));
    }
}

void image_read_exports(struct image *image, Elf_Scn *table, const GElf_Shdr *header)
{
    GElf_Sym symbol;
    for (int i = 0; i < INT_MAX && gelf_getsym(elf_getdata(table, NULL), i, &symbol); i++) {
        char *name = elf_strptr(image->elf, header->sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
            g_hash_table_add(image->exports, name);
    }
}

static bool is_system_library(const char *name)
{
    return name &&
           g_regex_match_simple(
               "^(ld[-.].*|lib(c|m|dl|rt|pthread|atomic|gcc_s|stdc\\+\\+|memprof.*)\\.so.*)$", name,
               0, 0);
}

void image_read_dynamic(struct image *image, Elf_Scn *dynamic, const GElf_Shdr *header)
{
    uint64_t table = 0, own_entries = 0, first_symbol = 0;
    GElf_Dyn entry;
    image->binds_lazily = true;
    for (int i = 0; i < INT_MAX && gelf_getdyn(elf_getdata(dynamic, NULL), i, &entry); i++) {
        if (entry.d_tag == DT_BIND_NOW ||
            (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_BIND_NOW))
            image->binds_lazily = false;
        if (entry.d_tag == DT_NEEDED &&
            !is_system_library(elf_strptr(image->elf, header->sh_link, entry.d_un.d_val)))
            image->needs_other_libraries = true;
        table = entry.d_tag == DT_PLTGOT ? entry.d_un.d_ptr : table;
        own_entries = entry.d_tag == DT_MIPS_LOCAL_GOTNO ? entry.d_un.d_val : own_entries;
        first_symbol = entry.d_tag == DT_MIPS_GOTSYM ? entry.d_un.d_val : first_symbol;
    }
    if (image->header.e_machine != EM_MIPS)
        return;
    /* MIPS's table has the file's own addresses, and then one for each of the last symbols. */
    Elf_Scn *symbols = elf_file_section(image->elf, ".dynsym");
    struct loader_word word = {0};
    for (uint64_t i = 0; add_symbol(image, symbols, first_symbol + i, &word); i++) {
        g_hash_table_insert(image->loader_words,
                            GSIZE_TO_POINTER(table + (own_entries + i) * image->word_size),
                            g_memdup2(&word, sizeof word));
        word = (struct loader_word){0};
    }
}
