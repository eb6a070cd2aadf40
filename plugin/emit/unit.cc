/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the assembly of every unit gets, apart from its functions. */
#include "passes.h"

/* LTO keeps top-level assembly but not the plugin. The mark that start_unit leaves tells the
   assembler whether the plugin was there when the code was generated. */
void require_plugin_at_link(void *, void *)
{
    static const char check[] =
        ".ifndef .Lmemprof_plugin\n"
        ".error \"memprof: this was compiled with -flto and the memprof plugin, so the link needs "
        "the plugin too: link with 'memprof cc', or add -fplugin=memprof.so\"\n"
        ".endif";
    if (flag_generate_lto && !in_lto_p)
        symtab->finalize_toplevel_asm(build_string(sizeof check - 1, check));
}

void start_unit(void *, void *)
{
    if (asm_out_file && (in_lto_p || flag_generate_lto))
        fputs("\t.set\t.Lmemprof_plugin, 1\n", asm_out_file);
}

void finish_unit(void *, void *)
{
    /* Draws the runtime into the link even if no function here has probes. */
    fputs("\t.globl\t", asm_out_file);
    assemble_name_raw(asm_out_file, MEMPROF_ABI_NAME(runtime));
    fputs("\n", asm_out_file);
    define_thread_state();
    site_table_write(asm_out_file);
}
