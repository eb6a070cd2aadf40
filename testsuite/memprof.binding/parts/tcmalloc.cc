#include <cstdlib>
#include <cstring>
#include <gperftools/tcmalloc.h>

struct alignas(64) aligned {
    char bytes[128];
};
void *volatile kept[4];
const char *volatile text = "sample";

extern "C" __attribute__((noipa)) void work()
{
    kept[0] = tc_malloc(100);
    kept[1] = new aligned;
    kept[2] = strdup(text);
    kept[3] = tc_newarray(5);
    free(kept[0]);
    delete static_cast<aligned *>(kept[1]);
    tc_deletearray_sized(kept[3], 5);
    kept[0] = kept[1] = kept[3] = nullptr;
}

int main()
{
    work();
    void (*volatile function)(void *) = tc_free;
    return function != free;
}
