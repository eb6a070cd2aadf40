/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "symbols/binary.h"

#include "failure.h"

#include <inttypes.h>

/* Ends each packed table, whose trailing zeros would otherwise be dropped. */
enum { PACKED_END = 0xff };

struct answer {
    uint64_t address;
    GArray *frames;
};

static void answer_free(gpointer data)
{
    struct answer *answer = data;
    g_array_unref(answer->frames);
    g_free(answer);
}

static GArray *add_answer(struct binary *binary, uint64_t address)
{
    struct answer *answer = g_new(struct answer, 1);
    *answer = (struct answer){address, g_array_new(FALSE, FALSE, sizeof(struct source_frame))};
    g_hash_table_replace(binary->answers, &answer->address, answer);
    return answer->frames;
}

struct binary *binary_new(void)
{
    struct binary *binary = g_new0(struct binary, 1);
    site_table_init(&binary->sites);
    symbol_table_init(&binary->symbols);
    binary->answers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, answer_free);
    return binary;
}

void binary_free(struct binary *binary)
{
    if (!binary)
        return;
    site_table_clear(&binary->sites);
    symbol_table_clear(&binary->symbols);
    g_hash_table_unref(binary->answers);
    g_clear_pointer(&binary->lines, lines_close);
    elf_end(binary->debug_elf);
    elf_end(binary->elf);
    g_free(binary);
}

static bool read_symbols(struct binary *binary, Elf *elf, const char *section_name)
{
    Elf_Scn *section = elf_file_section(elf, section_name);
    if (section)
        symbol_table_read_elf(&binary->symbols, elf, section);
    return section != NULL;
}

static bool read_sites(struct binary *binary, uint32_t index, const struct module_identity *module,
                       GError **error)
{
    Elf_Scn *section = elf_file_section(binary->elf, MEMPROF_SITES_SECTION);
    if (!section)
        section = elf_file_section(binary->debug_elf, MEMPROF_SITES_SECTION);
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return true;
    struct cursor bytes = {.next = data->d_buf, .end = (uint8_t *)data->d_buf + data->d_size};
    struct quota quota = {.is_for_elf = true};
    if (site_table_parse(&binary->sites, bytes, index, &quota))
        return true;
    const char *name = *module->path ? module->path : "the program";
    if (quota.passed)
        return FAIL(error, "%s has more %s than the limit of %" PRIu64, name, quota.passed,
                    quota.limit);
    return FAIL(error, "the %s section of %s is damaged, or from another version of memprof",
                MEMPROF_SITES_SECTION, name);
}

bool binary_read_elf(struct binary *binary, uint32_t index, const struct module_identity *module,
                     const struct binary_search *search, GError **error)
{
    GError *mismatch = NULL;
    binary->elf = elf_file_find(module, search, error ? &mismatch : NULL);
    if (mismatch)
        g_propagate_error(error, mismatch);
    if (!binary->elf)
        return !mismatch;
    binary->found = true;
    if (!elf_file_section(binary->elf, ".debug_info") ||
        (module->is_essential && !elf_file_section(binary->elf, MEMPROF_SITES_SECTION)))
        binary->debug_elf = elf_file_find_debug(binary->elf, module, search);
    if (!read_symbols(binary, binary->elf, ".symtab") &&
        !read_symbols(binary, binary->debug_elf, ".symtab")) {
        read_symbols(binary, binary->elf, ".dynsym");
        Elf_Scn *frame_index = elf_file_section(binary->elf, ".eh_frame_hdr");
        if (frame_index && !elf_file_section(binary->elf, MEMPROF_SITES_SECTION))
            symbol_table_read_frame_index(&binary->symbols, binary->elf, frame_index);
    }
    symbol_table_index(&binary->symbols);
    return read_sites(binary, index, module, error);
}

void binary_read_successor(struct binary *binary, uint32_t index,
                           const struct module_identity *module, const struct binary_search *search)
{
    binary->elf = elf_file_find_successor(module, search);
    read_sites(binary, index, module, NULL);
}

static bool drop_end_mark(struct cursor *table)
{
    return cursor_left(table) > 0 && *--table->end == PACKED_END;
}

bool binary_unpack(struct binary *binary, uint32_t index, struct cursor sites,
                   struct cursor symbols, struct quota *quota)
{
    binary->found = cursor_left(&symbols) > 0;
    if (!drop_end_mark(&sites) || (binary->found && !drop_end_mark(&symbols)))
        return false;
    if (!binary->found)
        return site_table_parse(&binary->sites, sites, index, quota);
    symbol_table_unpack(&binary->symbols, &symbols, quota);
    symbol_table_index(&binary->symbols);
    while (cursor_left(&symbols) > 0 && !symbols.overrun && quota_take(quota, &symbols, 1)) {
        GArray *frames = add_answer(binary, cursor_uleb(&symbols));
        uint32_t left = quota_count(quota, &symbols, 1);
        /* The first is the function's definition. */
        quota_allows_depth(quota, &symbols, MAX(left, 1) - 1);
        for (; left > 0 && !symbols.overrun; left--) {
            struct source_frame frame;
            frame.name = quota_string(quota, &symbols);
            frame.file = quota_string(quota, &symbols);
            frame.line = (uint32_t)cursor_uleb(&symbols);
            g_array_append_val(frames, frame);
        }
    }
    return !symbols.overrun && site_table_parse(&binary->sites, sites, index, quota);
}

static int compare_answers(gconstpointer left, gconstpointer right)
{
    const struct answer *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void binary_pack(const struct binary *binary, GByteArray *sites, GByteArray *symbols)
{
    site_table_pack(&binary->sites, binary->keeps_keys, sites);
    put_number(sites, PACKED_END, 1, false);
    if (!binary->found)
        return;
    symbol_table_pack(&binary->symbols, symbols);
    g_autoptr(GList) answers =
        g_list_sort(g_hash_table_get_values(binary->answers), compare_answers);
    for (const GList *link = answers; link; link = link->next) {
        const struct answer *answer = link->data;
        put_uleb(symbols, answer->address);
        put_uleb(symbols, answer->frames->len);
        for (size_t i = 0; i < answer->frames->len; i++) {
            struct source_frame frame = g_array_index(answer->frames, struct source_frame, i);
            put_string(symbols, frame.name);
            put_string(symbols, frame.file);
            put_uleb(symbols, frame.line);
        }
    }
    put_number(symbols, PACKED_END, 1, false);
}

const GArray *binary_frames(struct binary *binary, const struct symbol *symbol, uint64_t address)
{
    const struct answer *answer = g_hash_table_lookup(binary->answers, &address);
    if (answer)
        return answer->frames;
    if (!binary->lines_opened)
        binary->lines = lines_open(binary->debug_elf ? binary->debug_elf : binary->elf);
    binary->lines_opened = true;
    GArray *frames = add_answer(binary, address);
    if (binary->lines && strcmp(symbol->name, OVERLAY_SYMBOL) != 0)
        lines_find(binary->lines, symbol, address, frames);
    return frames;
}
