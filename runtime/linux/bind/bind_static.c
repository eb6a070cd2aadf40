/* SPDX-License-Identifier: 0BSD */
/* In a static link the linker installs the interceptors, given memprof.specs. */
#include "heap/heap.h"
#include "intercept/interceptor.h"

/* Only the specs make the first name mean the second. Without them the link
   fails, and its message holds the name. */
void memprof_static_link_needs_specs(void);
void specs_were_given(void) __asm__("__wrap_memprof_static_link_needs_specs");

/* The linker prints this beside its error. */
static const char advice[]
    __attribute__((used, section(".gnu.warning.memprof_static_link_needs_specs"))) =
        "memprof: a static link needs the linker's --wrap flags: link through 'memprof cc', or add "
        "-specs=memprof.specs";

void specs_were_given(void) {}

void memprof_interceptors_install(MEMPROF_UNUSED bool is_late)
{
    memprof_static_link_needs_specs();
    if (memprof_libc_malloc_is_linked())
        memprof_malloc_spacing = MEMPROF_LIBC_SPACING;
}
