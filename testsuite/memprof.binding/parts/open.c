/* Loads ./libwork.so as OPEN says. Only its own function runs under use. */
#define _GNU_SOURCE
#include <dlfcn.h>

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
