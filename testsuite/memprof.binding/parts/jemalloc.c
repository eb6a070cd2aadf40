#include <jemalloc/jemalloc.h>

void *volatile kept;

__attribute__((noipa)) static int work(void)
{
    sdallocx(mallocx(10, 0), 10, 0);
    kept = rallocx(mallocx(20, MALLOCX_ALIGN(64)), 100, 0);
    return xallocx(kept, 110, 0, 0) < 110 || xallocx(kept, 5000, 0, 0) >= 5000;
}

int main(void)
{
    return work() ? 2 : 0;
}
