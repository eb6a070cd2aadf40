/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The linker leaves the DWARF of discarded functions in place, at address 0. In firmware,
   real code lies there too. So functions are found by their symbol's exact start, never
   by a range that covers the address, and line rows are checked against the function. */
#include "config.h"

#include "symbols/lines.h"

#include "capture/limits.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct definition {
    const char *file;
    uint32_t line;
};

struct code_range {
    uint64_t start;
    Dwarf_Die function;
};

struct compile_unit {
    Dwarf_Die die;
    GHashTable *ranges;     /* start to code_range; null until first needed */
    GArray *at_zero;        /* of Dwarf_Die: functions that claim address 0 */
    GArray *definitions;    /* of all functions */
    uint64_t discarded_end; /* of the longest function at address 0 */
};

struct lines {
    Dwarf *dwarf;
    GArray *units;
    size_t latest_unit; /* the next address is often in the same one */
};

struct lines *lines_open(Elf *elf)
{
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    struct lines *lines = g_new0(struct lines, 1);
    lines->dwarf = dwarf;
    lines->units = g_array_new(FALSE, FALSE, sizeof(struct compile_unit));
    Dwarf_CU *cursor = NULL;
    Dwarf_Die die, split;
    uint8_t type;
    while (dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &die, &split) == 0) {
        struct compile_unit unit = {.die = type == DW_UT_skeleton && split.addr ? split : die};
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            g_array_append_val(lines->units, unit);
    }
    return lines;
}

void lines_close(struct lines *lines)
{
    for (size_t i = 0; i < lines->units->len; i++) {
        struct compile_unit *unit = &g_array_index(lines->units, struct compile_unit, i);
        g_clear_pointer(&unit->ranges, g_hash_table_unref);
        g_clear_pointer(&unit->at_zero, g_array_unref);
        g_clear_pointer(&unit->definitions, g_array_unref);
    }
    g_array_unref(lines->units);
    dwarf_end(lines->dwarf);
    g_free(lines);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static const char *name_of(Dwarf_Die *die)
{
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (dwarf_attr_integrate(die, kinds[i], &attribute))
            return or_empty(dwarf_formstring(&attribute));
    return "";
}

static uint32_t number_of(Dwarf_Die *die, unsigned kind)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(die, kind, &attribute), &value);
    return (uint32_t)value;
}

static struct definition definition_of(Dwarf_Die *die)
{
    return (struct definition){or_empty(dwarf_decl_file(die)), number_of(die, DW_AT_decl_line)};
}

static int index_function(Dwarf_Die *die, void *data)
{
    struct compile_unit *unit = data;
    struct definition definition = definition_of(die);
    g_array_append_val(unit->definitions, definition);
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (start == 0) {
            g_array_append_val(unit->at_zero, *die);
            unit->discarded_end = MAX(unit->discarded_end, end);
            continue;
        }
        struct code_range *range = g_new(struct code_range, 1);
        *range = (struct code_range){start, *die};
        g_hash_table_replace(unit->ranges, &range->start, range);
    }
    return DWARF_CB_OK;
}

static Dwarf_Die *function_in_unit(struct compile_unit *unit, const struct symbol *symbol)
{
    if (dwarf_haspc(&unit->die, symbol->start) <= 0)
        return NULL;
    if (!unit->ranges) {
        unit->ranges = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        unit->at_zero = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
        unit->definitions = g_array_new(FALSE, FALSE, sizeof(struct definition));
        dwarf_getfuncs(&unit->die, index_function, unit, 0);
    }
    for (size_t i = 0; symbol->start == 0 && i < unit->at_zero->len; i++) {
        Dwarf_Die *die = &g_array_index(unit->at_zero, Dwarf_Die, i);
        if (strcmp(name_of(die), symbol->name) == 0)
            return die;
    }
    struct code_range *range = g_hash_table_lookup(unit->ranges, &symbol->start);
    return range ? &range->function : NULL;
}

/* Moves SCOPE to its child that covers the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static bool is_in_function(const struct compile_unit *unit, struct definition function,
                           const char *file, uint32_t line)
{
    if (line < function.line || strcmp(file, function.file) != 0)
        return false;
    for (size_t i = 0; i < unit->definitions->len; i++) {
        const struct definition *other = &g_array_index(unit->definitions, struct definition, i);
        if (other->line > function.line && other->line <= line && !strcmp(other->file, file))
            return false;
    }
    return true;
}

static void take_row(Dwarf_Line *row, struct source_frame *frame)
{
    int line = 0;
    dwarf_lineno(row, &line);
    frame->file = or_empty(dwarf_linesrc(row, NULL, NULL));
    frame->line = (uint32_t)line;
}

static void find_line(struct compile_unit *unit, const struct symbol *symbol, uint64_t address,
                      struct definition function, struct source_frame *frame)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    if (row && symbol->start > unit->discarded_end) {
        take_row(row, frame);
        return;
    }
    Dwarf_Lines *rows;
    size_t count = 0;
    dwarf_getsrclines(&unit->die, &rows, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr row_address;
        bool ends_sequence;
        row = dwarf_onesrcline(rows, i);
        if (dwarf_lineaddr(row, &row_address) != 0 || row_address > address)
            break;
        if (row_address < symbol->start || dwarf_lineendsequence(row, &ends_sequence) != 0 ||
            ends_sequence)
            continue;
        struct source_frame candidate = *frame;
        take_row(row, &candidate);
        if (is_in_function(unit, function, candidate.file, candidate.line))
            *frame = candidate;
    }
}

static const char *call_file_of(struct compile_unit *unit, Dwarf_Die *die)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&unit->die, &files, NULL) != 0)
        return "";
    return or_empty(dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL));
}

static void append_frames(struct compile_unit *unit, Dwarf_Die scope, const struct symbol *symbol,
                          uint64_t address, GArray *frames)
{
    struct definition function = definition_of(&scope);
    struct source_frame frame = {name_of(&scope), function.file, function.line};
    g_array_append_val(frames, frame);
    while (frames->len < MAX_INLINE_DEPTH && descend(&scope, address)) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        const char *name = name_of(&scope);
        uint32_t call_line = number_of(&scope, DW_AT_call_line);
        /* GCC split the function and then inlined the part back. */
        if (strcmp(name, frame.name) == 0 && call_line == function.line)
            continue;
        frame.file = call_file_of(unit, &scope);
        frame.line = call_line;
        g_array_append_val(frames, frame);
        function = definition_of(&scope);
        frame = (struct source_frame){name, function.file, function.line};
    }
    find_line(unit, symbol, address, function, &frame);
    g_array_append_val(frames, frame);
}

/* A function that GCC has found identical to another keeps its lines, but has no description. */
static bool append_rows(struct compile_unit *unit, const struct symbol *symbol, uint64_t address,
                        GArray *frames)
{
    if (symbol->start <= unit->discarded_end || dwarf_haspc(&unit->die, symbol->start) != 1 ||
        dwarf_srclang(&unit->die) == DW_LANG_Mips_Assembler)
        return false;
    Dwarf_Line *rows[] = {dwarf_getsrc_die(&unit->die, symbol->start),
                          dwarf_getsrc_die(&unit->die, address)};
    for (size_t i = 0; rows[0] && rows[1] && i < G_N_ELEMENTS(rows); i++) {
        struct source_frame frame = {.name = symbol->name};
        take_row(rows[i], &frame);
        g_array_append_val(frames, frame);
    }
    return true;
}

void lines_find(struct lines *lines, const struct symbol *symbol, uint64_t address, GArray *frames)
{
    for (size_t i = 0; i < lines->units->len; i++) {
        size_t index = (lines->latest_unit + i) % lines->units->len;
        struct compile_unit *unit = &g_array_index(lines->units, struct compile_unit, index);
        Dwarf_Die *function = function_in_unit(unit, symbol);
        if (function) {
            lines->latest_unit = index;
            append_frames(unit, *function, symbol, address, frames);
            return;
        }
    }
    for (size_t i = 0; i < lines->units->len; i++)
        if (append_rows(&g_array_index(lines->units, struct compile_unit, i), symbol, address,
                        frames))
            return;
}
