/* SPDX-License-Identifier: GPL-3.0-or-later */
/* No linker script need say how much RAM a board has. But a Cortex-M's vector table gives the top
   of the stack, and what lies between the variables and that is left for the heap and the stack. */
#include "config.h"

#include "driver/free-ram.h"

#include "symbols/elf-file.h"

#include <string.h>

enum { LEAST_CODE = 48 << 10, LEAST_FREE_RAM = 128 << 10 };
/* A top that is further off lies in another memory. */
enum { MOST_FREE_RAM = 8 << 20 };

struct firmware {
    uint64_t code_bytes, stack_top, storage;
    bool has_usual_ram, has_events, counts_calls;
};

static void read_symbols(struct firmware *firmware, Elf *elf, Elf_Data *data, size_t names)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF)
            continue;
        if (g_str_equal(name, "memprof_storage"))
            firmware->storage = symbol.st_value;
        firmware->has_usual_ram |= g_str_equal(name, "memprof_with_usual_ram");
        firmware->has_events |= g_str_equal(name, "memprof_events_start");
        firmware->counts_calls |= g_str_equal(name, "memprof_fast_open");
    }
}

static void read_section(struct firmware *firmware, Elf *elf, Elf_Scn *section, uint64_t entry)
{
    GElf_Shdr header;
    Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    uint32_t vectors[2];
    if (!data || !data->d_buf)
        return;
    if (header.sh_type == SHT_SYMTAB)
        read_symbols(firmware, elf, data, header.sh_link);
    if (header.sh_flags & SHF_EXECINSTR)
        firmware->code_bytes += header.sh_size;
    if (header.sh_flags & SHF_ALLOC && data->d_size >= sizeof vectors) {
        memcpy(vectors, data->d_buf, sizeof vectors);
        if (GUINT32_FROM_LE(vectors[1]) == entry)
            firmware->stack_top = GUINT32_FROM_LE(vectors[0]);
    }
}

static uint64_t free_ram(const struct firmware *firmware, Elf *elf)
{
    uint64_t end = firmware->storage;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
            header.sh_addr < firmware->stack_top)
            end = MAX(end, header.sh_addr + header.sh_size);
    return firmware->stack_top > end ? firmware->stack_top - end : 0;
}

bool has_room_for_more_arcs(const char *path)
{
    Elf *elf = elf_file_open(path);
    GElf_Ehdr header;
    struct firmware firmware = {0};
    if (!elf)
        return false;
    for (Elf_Scn *section = NULL;
         gelf_getehdr(elf, &header) && (section = elf_nextscn(elf, section));)
        read_section(&firmware, elf, section, header.e_entry);
    bool has_room = firmware.has_usual_ram && firmware.has_events && firmware.counts_calls &&
                    firmware.code_bytes >= LEAST_CODE &&
                    free_ram(&firmware, elf) >= LEAST_FREE_RAM &&
                    firmware.stack_top - firmware.storage <= MOST_FREE_RAM;
    elf_end(elf);
    return has_room;
}
