/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds a Cortex-M's vector tables: a stack pointer, the reset handler, and other handlers. */
#include "config.h"

#include "bound/program.h"

#include "symbols/elf-file.h"

#include <string.h>

enum { VECTOR_SIZE = 4, SYSTEM_VECTORS = 16, MOST_VECTORS = 512, RESET_VECTOR = 1 };
enum { TABLE_ALIGNMENT = 128 };

static bool is_handler(const struct image *image, uint64_t word)
{
    return word & 1 && image_function_at(image, word);
}

/* The number of entries, or 0. Vendors keep checksums and flags in the unused ones. */
static unsigned table_length(const struct image *image, uint64_t start, uint64_t size)
{
    uint64_t stack = 0, word = 0;
    if (!image_read(image, start, VECTOR_SIZE, &stack) || stack % VECTOR_SIZE || stack == 0 ||
        !image_read(image, start + VECTOR_SIZE, VECTOR_SIZE, &word) || !is_handler(image, word))
        return 0;
    unsigned length = RESET_VECTOR + 1;
    for (unsigned i = length; i < MOST_VECTORS && (!size || i < size / VECTOR_SIZE); i++) {
        uint64_t address = start + (uint64_t)i * VECTOR_SIZE;
        if (!image_read(image, address, VECTOR_SIZE, &word) ||
            image_function_at(image, address | 1))
            break;
        if (is_handler(image, word))
            length = i + 1;
        else if (!size && word != 0 && i >= SYSTEM_VECTORS)
            break;
    }
    return length;
}

static bool is_named_like_table(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return strstr(lower, "vector") || strstr(lower, "intvec");
}

static void consider(struct program *program, const char *name, uint64_t start, uint64_t size)
{
    const struct image *image = program->image;
    unsigned length = table_length(image, start, size);
    uint64_t word = 0, lowest = g_array_index(image->sections, struct image_section, 0).start;
    if (length == 0 || program_vector_table_at(program, start))
        return;
    image_read(image, start + VECTOR_SIZE, VECTOR_SIZE, &word);
    bool is_firmware = !program->is_for_linux;
    if (!is_firmware || (word != image->header.e_entry && start != lowest &&
                         !(is_named_like_table(name) && start % TABLE_ALIGNMENT == 0)))
        return;
    /* Code that reads the table may call what is in it. */
    struct vector_table table = {
        start, start + (uint64_t)length * VECTOR_SIZE, facts_string(program->facts, name),
        g_hash_table_contains(program->facts->read_variables, facts_string(program->facts, name))};
    g_array_append_val(program->vector_tables, table);
    if (!program->reset || word == image->header.e_entry)
        program->reset = routine_at(program, word);
    for (unsigned i = RESET_VECTOR + 1; i < length; i++)
        if (image_read(image, start + (uint64_t)i * VECTOR_SIZE, VECTOR_SIZE, &word) &&
            is_handler(image, word))
            routine_at(program, word)->vector_count++;
}

const struct vector_table *program_vector_table_at(const struct program *program, uint64_t address)
{
    for (guint i = 0; i < program->vector_tables->len; i++) {
        const struct vector_table *table =
            &g_array_index(program->vector_tables, struct vector_table, i);
        if (address >= table->start && address < table->end)
            return table;
    }
    return NULL;
}

bool program_has_unread_vector_table(const struct program *program, const char *name)
{
    for (guint i = 0; i < program->vector_tables->len; i++) {
        const struct vector_table *table =
            &g_array_index(program->vector_tables, struct vector_table, i);
        if (table->name == name && !table->is_read)
            return true;
    }
    return false;
}

/* It has room for the system's vectors, and the alignment that VTOR demands. */
static bool is_table_in_ram(const struct image *image, const struct image_symbol *symbol)
{
    const struct image_section *section = image_section_at(image, symbol->address);
    return symbol->size >= SYSTEM_VECTORS * VECTOR_SIZE && symbol->address % TABLE_ALIGNMENT == 0 &&
           !(section && section->is_constant);
}

bool may_be_vector_table(const struct program *program, const char *variable)
{
    const struct image_symbol *symbol = image_symbol_named(program->image, variable);
    bool may_be = !*variable;
    for (; symbol; symbol = symbol->namesake)
        may_be |= symbol->kind == SYMBOL_LABEL || symbol->size == 0 ||
                  is_table_in_ram(program->image, symbol);
    /* The symbol of a function's own variable, or of one in a namespace, adds to the name. */
    for (guint i = 0; i < program->image->objects->len && !may_be && program->is_cortex_m; i++) {
        symbol = &g_array_index(program->image->objects, struct image_symbol, i);
        may_be = is_table_in_ram(program->image, symbol) && strstr(symbol->name, variable);
    }
    return may_be;
}

/* Tag_CPU_arch_profile, with the value for microcontrollers. */
static bool says_cortex_m(const struct image *image)
{
    Elf_Scn *section = elf_file_section(image->elf, ".ARM.attributes");
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf && memmem(data->d_buf, data->d_size, "\7M", 2);
}

void find_vector_tables(struct program *program)
{
    const struct image *image = program->image;
    for (guint i = 0; i < image->symbols->len && image->thumb_bit; i++) {
        const struct image_symbol *symbol = &g_array_index(image->symbols, struct image_symbol, i);
        if (symbol->kind == SYMBOL_OBJECT)
            consider(program, symbol->name, symbol->address,
                     symbol->size > 2 * VECTOR_SIZE ? symbol->size : 0);
    }
    for (guint i = 0; i < image->sections->len && image->thumb_bit; i++) {
        const struct image_section *section =
            &g_array_index(image->sections, struct image_section, i);
        consider(program, section->name, section->start, 0);
    }
    program->is_cortex_m = program->reset || says_cortex_m(image);
    for (guint i = 0; i < image->symbols->len && program->is_cortex_m; i++) {
        const struct image_symbol *symbol = &g_array_index(image->symbols, struct image_symbol, i);
        program->has_vectors_in_ram |=
            symbol->kind == SYMBOL_OBJECT && is_table_in_ram(image, symbol) &&
            is_named_like_table(symbol->name) && !program_vector_table_at(program, symbol->address);
    }
}
