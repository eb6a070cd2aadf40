/* Makes blocks of 100 and 7 bytes, and frees the first. */
#include <stdlib.h>
#include <string.h>

void *volatile kept[2];
const char *volatile text = "sample";

void work(void)
{
    kept[0] = malloc(100);
    kept[1] = strdup(text);
    free(kept[0]);
}

int is_free(void (*function)(void *))
{
    return function == free;
}
