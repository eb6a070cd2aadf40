/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Gathers the facts, and puts them in the assembly. */
#include "facts/facts.h"

namespace facts
{
namespace
{

std::set<std::string> stated;
std::string pending;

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
    std::string text = ".pushsection\t" MEMPROF_FACTS_SECTION ",\"\",%progbits\n" +
                       directive({"unit", file}) + pending + "\t.popsection\n";
    pending.clear();
    return text;
}

} // namespace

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
    std::string text = take_assembly();
    symtab->finalize_toplevel_asm(build_string(static_cast<unsigned>(text.size()), text.c_str()));
}

void write_out()
{
    if (!pending.empty() && asm_out_file)
        fprintf(asm_out_file, "\t%s", take_assembly().c_str());
}

} // namespace facts
