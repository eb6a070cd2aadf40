/* Loads ./libwork.so as OPEN says. Only its own function runs under use. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>

#ifndef OPEN
#define OPEN dlopen(name, RTLD_NOW)
#endif

__attribute__((noipa)) int use(void (*work)(void))
{
    work();
    return 0;
}

int main(void)
{
    const char *name = "./libwork.so";
    void *library = OPEN;
    return !library || use((void (*)(void))dlsym(library, "work"));
}
