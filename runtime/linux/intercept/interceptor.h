/* SPDX-License-Identifier: 0BSD */
/* Puts the runtime between a program and some functions of its libraries.

   MEMPROF_INTERCEPTOR(type, name, (parameters)) { ... real_NAME(arguments) ... }

   A static link does it with the linker's --wrap. The shared runtime exports no
   such name, since another definition could come first: see bind/bind_dynamic.c.
   Either way the wrapper's symbol is __wrap_NAME, which reports show as NAME. */
#ifndef MEMPROF_INTERCEPT_INTERCEPTOR_H
#define MEMPROF_INTERCEPT_INTERCEPTOR_H

#include "sys/system.h"

/* Counts a loss for what it cannot intercept. Call it once, without the lock. IS_LATE: a
   shared runtime has been loaded into a running program. */
void memprof_interceptors_install(bool is_late);

/* Has the runtime told of each fork. */
void memprof_forks_start(void);

/* Call it as the function of a thread or a fiber is called: its frame ends at the same place. */
static MEMPROF_UNUSED __attribute__((noipa)) uintptr_t memprof_top_of_next_frame(void)
{
    return (uintptr_t)__builtin_dwarf_cfa();
}

/* Applies EACH to the eight octal numbers that begin with the digits N. */
/* clang-format off */
#define MEMPROF_EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) \
                               each(n##4) each(n##5) each(n##6) each(n##7)
/* clang-format on */

#define MEMPROF_INTERCEPTOR(type, name, parameters)                                                \
    MEMPROF_INTERCEPTOR_AS(type, name, #name, parameters)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators. */
#ifdef MEMPROF_SHARED

enum { MEMPROF_INTERCEPTORS_ARE_OPTIONAL = true };

/* Set if operator new is the C++ library's, which asks this for its blocks. */
extern void *(*memprof_malloc_under_new)(size_t size)MEMPROF_HIDDEN;

/* Set if every operator delete is the C++ library's. Their real function is then free. */
extern bool memprof_delete_is_free MEMPROF_HIDDEN;

#define MEMPROF_IN_NEWER_LIBC(name)

struct memprof_interceptor {
    const char *symbol;
    void (*wrapper)(void);
    uintptr_t *real;
};

#define MEMPROF_INTERCEPTOR_AS(type, name, symbol, parameters)                                     \
    static type(*real_##name) parameters;                                                          \
    static type wrap_##name parameters __asm__("__wrap_" symbol);                                  \
    static struct memprof_interceptor interceptor_##name                                           \
        __attribute__((section("memprof_interceptors"), used, aligned(sizeof(void *)))) = {        \
            symbol, (void (*)(void))wrap_##name, (uintptr_t *)&real_##name};                       \
    static type wrap_##name parameters

#else

enum { MEMPROF_INTERCEPTORS_ARE_OPTIONAL = false };

#define memprof_malloc_under_new ((void *(*)(size_t))NULL)
#define memprof_delete_is_free false

/* For an interceptor whose real function older releases of libc lack. */
#define MEMPROF_IN_NEWER_LIBC(name) __asm__(".weak __real_" #name);

#define MEMPROF_INTERCEPTOR_AS(type, name, symbol, parameters)                                     \
    type real_##name parameters __asm__("__real_" symbol);                                         \
    type wrap_##name parameters __asm__("__wrap_" symbol);                                         \
    type wrap_##name parameters

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
