#include <mimalloc.h>
#include <stdlib.h>

void *volatile kept[12];
#define STEP __attribute__((noipa)) static void

STEP sizes(void)
{
    kept[0] = mi_zalloc(10);
    kept[1] = mi_calloc_aligned(4, 5, 64);
    kept[2] = mi_strdup("sample");
    kept[3] = mi_memalign(256, 3);
    (void)!mi_posix_memalign((void **)&kept[4], 32, 60);
    mi_free_size(kept[0], 10);
    free(kept[1]);
    kept[0] = kept[1] = NULL;
}

STEP resizes(void)
{
    kept[5] = mi_recalloc(mi_malloc(8), 10, 10);
    kept[6] = mi_expand(kept[5], 90);
    kept[7] = mi_expand(kept[5], 9000);
}

STEP heaps(void)
{
    mi_heap_t *destroyed = mi_heap_new(), *deleted = mi_heap_new();
    for (int i = 0; i < 1000; i++)
        kept[8] = mi_heap_malloc(destroyed, 24);
    kept[8] = mi_heap_malloc_aligned_at(destroyed, 1000, 64, 3);
    kept[8] = mi_heap_malloc(destroyed, 10000000);
    kept[8] = mi_heap_calloc(deleted, 5, 10);
    mi_heap_destroy(destroyed);
    mi_heap_delete(deleted);
    kept[9] = NULL;
}

int main(void)
{
    sizes();
    resizes();
    heaps();
    return kept[6] != kept[5] || kept[7];
}
