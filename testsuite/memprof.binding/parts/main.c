#include <stdlib.h>

void work(void);
int is_free(void (*function)(void *));

int main(void)
{
    work();
    return !is_free(free);
}
