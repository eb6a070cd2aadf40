/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Gathers the facts, and puts them in the assembly. */
#include "facts/facts.h"

namespace facts
{
namespace
{

std::set<std::string> stated;
std::string pending, from_sources;

const char opening[] = ".pushsection\t" MEMPROF_FACTS_SECTION ",\"\",%progbits\n";

std::string directive(std::initializer_list<std::string> fields)
{
    std::string text = "\t.ascii\t\"";
    for (const std::string &field : fields) {
        for (unsigned char byte : field) {
            char escape[sizeof "\\000"];
            snprintf(escape, sizeof escape, "\\%03o", byte < ' ' ? '?' : byte);
            if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
                text += escape;
            else
                text += static_cast<char>(byte);
        }
        text += &field + 1 == fields.end() ? "\\n\"\n" : "\\t";
    }
    return text;
}

std::string take_assembly()
{
    const char *file = in_lto_p || !main_input_filename ? "" : lbasename(main_input_filename);
    std::string text = opening + directive({"unit", file}) + pending + "\t.popsection\n";
    pending.clear();
    return text;
}

/* The GNU linker numbers the sections of all objects in turn, and orders veneers by those numbers.
   So where we add a section, we leave out .comment, which holds only the compiler's version. */
void make_room_for_section()
{
    if (user_options.mode == MODE_STATIC)
        flag_no_ident = 1;
}

bool writes_code()
{
    return !flag_wpa && (!flag_generate_lto || flag_fat_lto_objects);
}

} // namespace

void start_writing(void *, void *)
{
    if (writes_code())
        make_room_for_section();
}

void state(std::initializer_list<std::string> fields)
{
    std::string line = directive(fields);
    if (stated.insert(line).second)
        pending += line;
}

void append(std::initializer_list<std::string> fields)
{
    pending += directive(fields);
}

void keep_for_link(void *, void *)
{
    if (pending.empty() || !flag_generate_lto || in_lto_p)
        return;
    if (!symtab->first_asm_symbol())
        make_room_for_section();
    std::string text = take_assembly();
    symtab->finalize_toplevel_asm(build_string(static_cast<unsigned>(text.size()), text.c_str()));
}

/* It would come before the code, and give the code's sections other numbers. */
void take_back_from_link(void *, void *)
{
    for (asm_node *node = symtab->first_asm_symbol(); node && in_lto_p && !flag_wpa;
         node = static_cast<asm_node *>(node->next)) {
        if (TREE_CODE(node->asm_str) != STRING_CST ||
            !has_prefix(TREE_STRING_POINTER(node->asm_str), opening))
            continue;
        from_sources.append(TREE_STRING_POINTER(node->asm_str), TREE_STRING_LENGTH(node->asm_str));
        node->asm_str = build_string(0, "");
    }
}

void write_out()
{
    if (asm_out_file && (writes_code() || !pending.empty()))
        fprintf(asm_out_file, "\t%s%s", from_sources.c_str(), take_assembly().c_str());
}

} // namespace facts
