/* SPDX-License-Identifier: GPL-3.0-or-later */
// Every form of new and delete, and what libstdc++ allocates for itself.
// { dg-do run }
// { dg-options "-std=c++17 -fsized-deallocation" }
#include "check.h"

#include <cstdint>
#include <new>
#include <stdexcept>

constexpr std::align_val_t wide{64};

static void *kept(void *block)
{
    KEEP(block);
    return block;
}

NOINLINE static void single()
{
    operator delete(kept(operator new(1)));
    operator delete(kept(operator new(2)), 2);
    operator delete(kept(operator new(4, std::nothrow)), std::nothrow);
}

NOINLINE static void arrays()
{
    operator delete[](kept(operator new[](10)));
    operator delete[](kept(operator new[](20)), 20);
    operator delete[](kept(operator new[](40, std::nothrow)), std::nothrow);
}

// The sizes are no multiples of the alignment, to which libstdc++ rounds them up.
NOINLINE static void aligned()
{
    operator delete(kept(operator new(100, wide)), wide);
    operator delete(kept(operator new(200, wide)), 200, wide);
    operator delete(kept(operator new(400, wide, std::nothrow)), wide, std::nothrow);
    operator delete[](kept(operator new[](1000, wide)), wide);
    operator delete[](kept(operator new[](2000, wide)), 2000, wide);
    operator delete[](kept(operator new[](4000, wide, std::nothrow)), wide, std::nothrow);
}

NOINLINE static void empty()
{
    operator delete(kept(operator new(0)));
}

NOINLINE static void refused()
{
    static volatile std::size_t huge = SIZE_MAX - 4096;
    CHECK(!kept(operator new(huge, std::nothrow)));
    try {
        kept(operator new(huge));
        CHECK(false);
    } catch (const std::bad_alloc &) {
    }
}

NOINLINE static void after_failure()
{
    kept(new char[9]);
}

NOINLINE static void inside_library()
{
    std::runtime_error error("the library copies this");
    kept(&error);
}

int main()
{
    single();
    arrays();
    aligned();
    empty();
    refused();
    after_failure();
    inside_library();
}

// { dg-final { path-is {single main} allocations 3 bytes_allocated 7 live_blocks 0 } }
// { dg-final { path-is {arrays main} allocations 3 bytes_allocated 70 live_blocks 0 } }
// { dg-final { path-is {aligned main} allocations 6 bytes_allocated 7700 live_blocks 0 } }
// { dg-final { path-is {empty main} allocations 1 bytes_allocated 0 live_blocks 0 } }
// { dg-final { jq-is {[.faults[] | select(.frames[0].function == "refused()").kind] | unique} {["failed_allocation"]} } }
// { dg-final { jq-is {[.paths[] | select(.frames[0].function == "refused()" and .live_blocks > 0)]} {[]} } }
// { dg-final { path-is {after_failure main} allocations 1 live_bytes 9 } }
// { dg-final { path-is {inside_library main} allocations 1 live_blocks 0 } }
