/* SPDX-License-Identifier: 0BSD */
/* In a static link the linker installs the interceptors, given memprof.specs. */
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

/* Other allocators copy glibc's public names, but not this one of its malloc.c. */
extern void __malloc_fork_lock_parent(void) __attribute__((weak));
size_t memprof_malloc_spacing = MEMPROF_LEAST_SPACING;

void memprof_interceptors_install(void)
{
    memprof_static_link_needs_specs();
    if (__malloc_fork_lock_parent)
        memprof_malloc_spacing = MEMPROF_GLIBC_SPACING;
}
