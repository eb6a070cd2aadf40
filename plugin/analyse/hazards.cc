/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds firmware that the usual probes would harm. */
#include "firmware.h"

namespace
{

std::string lower_case(std::string text)
{
    for (char &letter : text)
        letter = static_cast<char>(TOLOWER(letter));
    return text;
}

bool has_any(const std::string &text, std::initializer_list<const char *> words)
{
    return std::any_of(words.begin(), words.end(),
                       [&](const char *word) { return text.find(word) != std::string::npos; });
}

} // namespace

/* Only the linker knows where a section goes, and each SDK has names of its own for RAM. */
bool may_run_without_flash(const char *section)
{
    return section && (!has_prefix(section, ".text") ||
                       has_any(lower_case(section), {"ram", "tcm", "ccm", "fast", "critical", "ovl",
                                                     "ovly", "overlay", "reloc"}));
}
