/* SPDX-License-Identifier: GPL-3.0-or-later */
// The program's own allocator hands out objects that are already built. Their pointers stay.
// { dg-do run }
// { dg-require c++ }
// { dg-options "-fno-builtin" }
#include "check.h"

#include <cstdlib>
#include <initializer_list>

static void *volatile shared_part;

NOINLINE void *operator new(std::size_t size)
{
    auto words = static_cast<void *volatile *>(std::malloc(size));
    for (std::size_t i = 0; i < size / sizeof *words; i++)
        words[i] = shared_part;
    return const_cast<void **>(words);
}

int main()
{
    shared_part = std::malloc(10);
    // libstdc++'s new[] calls the program's new.
    for (void *block : {operator new(64), operator new[](64)}) {
        auto words = static_cast<void *volatile *>(block);
        CHECK(words[0] == shared_part && words[5] == shared_part);
    }
}

// { dg-final { path-is {... main} allocations 3 bytes_allocated 138 } }
