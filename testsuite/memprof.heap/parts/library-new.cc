/* SPDX-License-Identifier: GPL-3.0-or-later */
// With LIBRARY, operators that hand out one static block; without, a program that uses them.
#include "check.h"

#include <cstddef>

extern "C" char *only_block();

#ifdef LIBRARY
// The catch brings libstdc++'s own into a library that links it statically.
char *only_block()
try {
    alignas(std::max_align_t) static char block[64];
    throw &block[0];
} catch (char *block) {
    return block;
}

void *operator new(std::size_t)
{
    return only_block();
}

void operator delete(void *) noexcept {}
#else
int main()
{
    char *block = new char;
    KEEP(block);
    CHECK(block == only_block());
    delete block;
}
#endif
