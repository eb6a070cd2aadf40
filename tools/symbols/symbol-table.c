/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "symbols/symbol-table.h"

#include "symbols/source-symbol.h"

#include <limits.h>

/* The obscurity that tells a variable. It has the lowest place among aliases. */
#define VARIABLE (UINT32_MAX - 2)

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void symbol_table_init(struct symbol_table *table)
{
    table->symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    table->by_name = g_hash_table_new(g_str_hash, g_str_equal);
}

void symbol_table_clear(struct symbol_table *table)
{
    g_array_unref(table->symbols);
    g_hash_table_unref(table->by_name);
}

static struct symbol *symbol_at_index(const struct symbol_table *table, size_t index)
{
    return &g_array_index(table->symbols, struct symbol, index);
}

static unsigned obscurity_of(const GElf_Sym *entry, const char *name)
{
    /* A version with one @ is kept only for old programs, as cfree is beside free. */
    bool is_retired = strchr(name, '@') && !strstr(name, "@@");
    return (entry->st_size == 0 ? 1U << 16 : 0) + is_retired +
           (GELF_ST_BIND(entry->st_info) == STB_LOCAL ? 1U << 8 : 0) + (unsigned)strspn(name, "_");
}

/* From each word that holds what a resolver chose, to that resolver's symbol. */
static GHashTable *resolved_words(Elf *elf, GHashTable *resolvers)
{
    GHashTable *words = g_hash_table_new(NULL, NULL);
    GElf_Shdr header;
    GElf_Rela entry;
    Elf_Data *data;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(data = elf_getdata(section, NULL)))
            continue;
        for (int i = 0; i < INT_MAX && gelf_getrela(data, i, &entry); i++)
            if (GELF_R_TYPE(entry.r_info) == R_X86_64_IRELATIVE)
                g_hash_table_insert(
                    words, GSIZE_TO_POINTER(entry.r_offset),
                    g_hash_table_lookup(resolvers, GSIZE_TO_POINTER(entry.r_addend)));
    }
    return words;
}

/* A pointer to an IFUNC, such as a function with target_clones, may point to a PLT entry that has
   no symbol. On x86-64 that is a jump through the resolved word. */
static void name_ifunc_entries(struct symbol_table *table, Elf *elf, GHashTable *resolvers)
{
    enum { JUMP_SIZE = 6, SHORTEST_ENTRY = 8 };
    g_autoptr(GHashTable) words = resolved_words(elf, resolvers);
    GElf_Shdr header;
    Elf_Data *data;
    size_t names;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || !(g_str_has_prefix(name, ".plt") || g_str_equal(name, ".iplt")) ||
            !(data = elf_getdata(section, NULL)) || !data->d_buf)
            continue;
        const uint8_t *code = data->d_buf;
        for (size_t at = 0; at + JUMP_SIZE <= data->d_size; at++) {
            int32_t distance;
            memcpy(&distance, code + at + 2, sizeof distance);
            uint64_t word = header.sh_addr + at + JUMP_SIZE + (uint64_t)GINT32_FROM_LE(distance);
            const struct symbol *resolver = g_hash_table_lookup(words, GSIZE_TO_POINTER(word));
            if (!resolver || code[at] != 0xff || code[at + 1] != 0x25)
                continue;
            struct symbol entry = *resolver;
            entry.start = header.sh_addr + at / SHORTEST_ENTRY * SHORTEST_ENTRY;
            entry.size = SHORTEST_ENTRY;
            g_array_append_val(table->symbols, entry);
        }
    }
}

static bool is_code(Elf_Scn *section, GElf_Shdr *header)
{
    return gelf_getshdr(section, header) && header->sh_size > 0 &&
           (header->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == (SHF_ALLOC | SHF_EXECINSTR);
}

/* An address does not say which of several overlays was loaded there. Linkers put them in a row. */
static void merge_overlays(struct symbol_table *table, Elf *elf)
{
    GElf_Shdr before = {0}, header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!is_code(section, &header))
            continue;
        if (before.sh_size > 0 && header.sh_addr == before.sh_addr) {
            header.sh_size = MAX(header.sh_size, before.sh_size);
            for (guint i = table->symbols->len; i-- > 0;)
                if (symbol_at_index(table, i)->start - header.sh_addr < header.sh_size)
                    g_array_remove_index_fast(table->symbols, i);
            struct symbol overlay = {OVERLAY_SYMBOL, "", header.sh_addr, header.sh_size,
                                     .obscurity = 0};
            g_array_append_val(table->symbols, overlay);
        }
        before = header;
    }
}

void symbol_table_read_elf(struct symbol_table *table, Elf *elf, Elf_Scn *section)
{
    GElf_Ehdr file_header;
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !gelf_getehdr(elf, &file_header) || !gelf_getshdr(section, &header))
        return;
    uint64_t thumb_bit = file_header.e_machine == EM_ARM;
    const char *file = "";
    g_autoptr(GHashTable) resolvers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    bool is_firmware = false;
    GElf_Sym entry;
    for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        int type = GELF_ST_TYPE(entry.st_info);
        if (name && type == STT_FILE)
            file = base_name(name);
        if (name && type == STT_OBJECT && entry.st_size > 0 && file_header.e_type == ET_EXEC) {
            struct symbol variable = {name, "", entry.st_value, entry.st_size,
                                      .obscurity = VARIABLE};
            g_array_append_val(variables, variable);
            is_firmware |= strcmp(name, "memprof_layout") == 0;
        }
        /* An undefined function with an address is its PLT entry, to which pointers point. */
        bool undefined = entry.st_shndx == SHN_UNDEF;
        if (!name || !*name || (type != STT_FUNC && type != STT_GNU_IFUNC) ||
            (undefined && entry.st_value == 0))
            continue;
        struct symbol symbol = {.name = name,
                                .file = GELF_ST_BIND(entry.st_info) == STB_LOCAL ? file : "",
                                .start = entry.st_value & ~thumb_bit,
                                .size =
                                    entry.st_size ? entry.st_size : 4, /* assembly may give none */
                                .obscurity = obscurity_of(&entry, name)};
        if (type == STT_FUNC) {
            g_array_append_val(table->symbols, symbol);
            continue;
        }
        const struct symbol *alias = g_hash_table_lookup(resolvers, GSIZE_TO_POINTER(symbol.start));
        if (!alias || alias->obscurity > symbol.obscurity)
            g_hash_table_insert(resolvers, GSIZE_TO_POINTER(symbol.start),
                                g_memdup2(&symbol, sizeof symbol));
    }
    if (is_firmware) {
        g_array_append_vals(table->symbols, variables->data, variables->len);
        merge_overlays(table, elf);
    }
    if (file_header.e_machine == EM_X86_64 && g_hash_table_size(resolvers) > 0)
        name_ifunc_entries(table, elf, resolvers);
}

void symbol_table_read_frame_index(struct symbol_table *table, Elf *elf, Elf_Scn *section)
{
    /* The version, and the encodings that all linkers use. */
    static const uint8_t start[] = {1, 0x1b, 0x03, 0x3b};
    enum { HEADER_SIZE = 12, ENTRY_SIZE = 8, LAST_SIZE = 1 << 16 };
    GElf_Shdr header;
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf || data->d_size < HEADER_SIZE || !gelf_getshdr(section, &header) ||
        memcmp(data->d_buf, start, sizeof start) != 0)
        return;
    struct cursor bytes = {(uint8_t *)data->d_buf + HEADER_SIZE,
                           (uint8_t *)data->d_buf + data->d_size,
                           .big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB};
    for (bool is_first = true; cursor_left(&bytes) >= ENTRY_SIZE; is_first = false) {
        struct symbol symbol = {"", "", header.sh_addr + (uint64_t)(int32_t)cursor_u32(&bytes),
                                LAST_SIZE, .obscurity = UINT32_MAX - 1};
        cursor_u32(&bytes);
        struct symbol *before = is_first ? NULL : symbol_at_index(table, table->symbols->len - 1);
        if (before && symbol.start > before->start)
            before->size = symbol.start - before->start;
        g_array_append_val(table->symbols, symbol);
    }
}

void symbol_table_unpack(struct symbol_table *table, struct cursor *bytes, struct quota *quota)
{
    struct symbol symbol = {0};
    for (uint32_t left = quota_count(quota, bytes, 1); left > 0; left--) {
        symbol.name = quota_string(quota, bytes);
        symbol.file = quota_string(quota, bytes);
        symbol.start += cursor_uleb(bytes);
        symbol.size = cursor_uleb(bytes);
        symbol.obscurity = cursor_below(bytes, UINT32_MAX);
        if (bytes->overrun)
            break;
        g_array_append_val(table->symbols, symbol);
    }
}

void symbol_table_pack(const struct symbol_table *table, GByteArray *bytes)
{
    uint64_t count = 0, previous_start = 0;
    for (size_t i = 0; i < table->symbols->len; i++)
        count += symbol_at_index(table, i)->used;
    put_uleb(bytes, count);
    for (size_t i = 0; i < table->symbols->len; i++) {
        const struct symbol *symbol = symbol_at_index(table, i);
        if (!symbol->used)
            continue;
        put_string(bytes, symbol->name);
        put_string(bytes, symbol->file);
        put_uleb(bytes, symbol->start - previous_start);
        put_uleb(bytes, symbol->size);
        put_uleb(bytes, symbol->obscurity);
        previous_start = symbol->start;
    }
}

/* The best of a set of aliases comes last, where a search by address ends. */
static int compare_symbols(gconstpointer left, gconstpointer right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->obscurity != b->obscurity)
        return a->obscurity > b->obscurity ? -1 : 1;
    return strcmp(b->name, a->name);
}

void symbol_table_index(struct symbol_table *table)
{
    g_array_sort(table->symbols, compare_symbols);
    for (size_t i = table->symbols->len; i-- > 0;) {
        struct symbol *symbol = symbol_at_index(table, i);
        if (symbol->obscurity == VARIABLE)
            continue;
        symbol->namesake = g_hash_table_lookup(table->by_name, symbol->name);
        if (symbol->namesake)
            symbol->has_namesake = symbol->namesake->has_namesake = true;
        g_hash_table_insert(table->by_name, (gpointer)symbol->name, symbol);
    }
}

static const struct symbol *find_at(struct symbol_table *table, uint64_t address, bool is_variable)
{
    size_t low = 0, high = table->symbols->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbol_at_index(table, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct symbol *symbol = low > 0 ? symbol_at_index(table, low - 1) : NULL;
    if (!symbol || address - symbol->start >= symbol->size ||
        (symbol->obscurity == VARIABLE) != is_variable)
        return NULL;
    symbol->used = true;
    return symbol;
}

const struct symbol *symbol_table_at(struct symbol_table *table, uint64_t address)
{
    return find_at(table, address, false);
}

const struct symbol *symbol_table_variable_at(struct symbol_table *table, uint64_t address)
{
    return find_at(table, address, true);
}

const struct symbol *symbol_table_named(struct symbol_table *table, const char *name,
                                        const char *file)
{
    struct symbol *best = g_hash_table_lookup(table->by_name, name);
    for (struct symbol *symbol = best; symbol; symbol = symbol->namesake) {
        if (strcmp(symbol->file, base_name(file)) == 0) {
            best = symbol;
            break;
        }
        if (!*symbol->file)
            best = symbol;
    }
    if (best)
        best->used = true;
    return best;
}

const struct symbol *symbol_table_alias(struct symbol_table *table, const struct symbol *symbol,
                                        GHashTable *names)
{
    size_t index = (size_t)(symbol - symbol_at_index(table, 0));
    while (index > 0 && symbol_at_index(table, index - 1)->start == symbol->start)
        index--;
    for (; index < table->symbols->len && symbol_at_index(table, index)->start == symbol->start;
         index++) {
        struct symbol *alias = symbol_at_index(table, index);
        g_autofree char *name = source_symbol(alias->name);
        if (g_hash_table_contains(names, name)) {
            alias->used = true;
            return alias;
        }
    }
    return symbol;
}
