/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Loads each library in turn, and allocates through it. With DAMAGE, seeded noise first goes over
   its unwind tables. */
#define _GNU_SOURCE 1
#include "check.h"
#include "library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef DAMAGE
#define DAMAGE 0
#endif
enum { TURNS = DAMAGE ? 300 : 3 };
#include <unistd.h>

static int damage(struct dl_phdr_info *info, size_t size, void *name)
{
    (void)size;
    char *start = NULL, *end = NULL;
    for (int i = 0; strcmp(info->dlpi_name, name) == 0 && i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_GNU_EH_FRAME || segment->p_type == PT_ARM_EXIDX)
            start = (char *)info->dlpi_addr + segment->p_vaddr;
    }
    for (int i = 0; start && i < info->dlpi_phnum; i++) {
        char *first = (char *)info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        if (info->dlpi_phdr[i].p_type == PT_LOAD && first <= start)
            end = first + info->dlpi_phdr[i].p_filesz;
    }
    if (!start)
        return 0;
    char *page = start - (size_t)start % (size_t)getpagesize();
    CHECK(mprotect(page, (size_t)(end - page), PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    for (int left = 1 + rand() % 40; left > 0; left--)
        start[rand() % (end - start)] = (char)rand();
    return 1;
}

static NOINLINE void use(const char *name, size_t size)
{
    void *library = dlopen(name, RTLD_NOW);
    CHECK(library);
    CHECK(!DAMAGE || dl_iterate_phdr(damage, (void *)name));
    ((callback *)dlsym(library, "under_realigned"))(size);
    dlclose(library);
}

int main(int count, char **arguments)
{
    for (int turn = 0; turn < TURNS; turn++)
        for (int i = 1; i < count; i++)
            use(arguments[i], 10000 + (size_t)i);
    return 0;
}
