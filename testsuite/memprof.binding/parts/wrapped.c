#include <stdlib.h>

extern volatile int wrapped_calls;
void *volatile kept[2];

__attribute__((noipa)) void work(void)
{
    kept[0] = malloc(100);
    kept[1] = calloc(1, 7);
    free(kept[0]);
    kept[0] = NULL;
}

int main(void)
{
    int before = wrapped_calls;
    work();
    return wrapped_calls - before < 2;
}
