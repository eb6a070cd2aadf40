#include <tbb/scalable_allocator.h>

void *volatile kept;

__attribute__((noipa)) static void work(void)
{
    scalable_free(scalable_malloc(10));
    scalable_aligned_free(scalable_aligned_malloc(30, 64));
    kept = scalable_calloc(2, 25);
    kept = scalable_aligned_realloc(scalable_aligned_malloc(20, 64), 100, 64);
}

int main(void)
{
    work();
    return 0;
}
