/* SPDX-License-Identifier: 0BSD */
/* memprof-hooks.o connects -finstrument-functions to the runtime, for compilers that cannot load
   plugins. It is no part of the library, which must leave a program's own hooks alone. */
#include "record/hooked.h"

__attribute__((weak)) void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)call_site;
    MEMPROF_ABI(hooked_entry)((uintptr_t)function, (uintptr_t)__builtin_dwarf_cfa());
}

__attribute__((weak)) void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)call_site;
    MEMPROF_ABI(hooked_exit)((uintptr_t)function, (uintptr_t)__builtin_dwarf_cfa());
}
