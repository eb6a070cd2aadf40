/* Wrappers of a program's own, which it can tell have run. */
#include <stddef.h>

void *__real_malloc(size_t size);
void __real_free(void *block);
volatile int wrapped_calls;

void *__wrap_malloc(size_t size)
{
    wrapped_calls++;
    return __real_malloc(size);
}

void __wrap_free(void *block)
{
    wrapped_calls++;
    __real_free(block);
}
