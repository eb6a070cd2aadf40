/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Four functions take turns at one address. The linker script alone moves two of them there, so
   the compiler cannot know of those. lint: GCC only */
#include "../cortex-m.h"

#define DEFINE(name, place, size)                                                                  \
    extern char __load_start_##name[], __load_stop_##name[];                                       \
    NOINLINE __attribute__((section(place #name))) void *name(void)                                \
    {                                                                                              \
        void *block = malloc(size);                                                                \
        KEEP(block);                                                                               \
        return block;                                                                              \
    }
DEFINE(first, ".overlay.", 1)
DEFINE(second, ".overlay.", 2)
DEFINE(third, ".text.moved.", 4)
DEFINE(fourth, ".text.moved.", 8)
extern volatile char overlay_start[];

#define RUN(name)                                                                                  \
    for (char *byte = __load_start_##name; byte < __load_stop_##name; byte++)                      \
        overlay_start[byte - __load_start_##name] = *byte;                                         \
    BARRIER();                                                                                     \
    CHECK(name())

int main(void)
{
    for (int i = 0; i < 3; i++) {
        RUN(first);
        RUN(second);
        RUN(third);
        RUN(fourth);
    }
    return 0;
}
