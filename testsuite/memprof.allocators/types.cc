/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
#include "check.h"

#include <stdexcept>
#include <vector>

namespace shapes
{
struct Plain {
    char bytes[10];
};
struct Built {
    Built() : value(1) {}
    NOINLINE ~Built()
    {
        KEEP(value);
    }
    int value;
};
template <int size> struct Element {
    char bytes[size];
};
} // namespace shapes

struct Owner {
    Owner() : numbers(new short[3]) {}
    short *numbers;
};

struct Thrown {
    char bytes[9];
};

int main(int argc, char **)
{
    KEEP(new shapes::Plain);
    KEEP(new shapes::Plain[argc + 1]);
    KEEP(new shapes::Built);
    KEEP(new shapes::Built[argc + 1]);
    KEEP(Owner().numbers);
    KEEP(new std::vector<shapes::Element<7>>(3));
    try {
        throw Thrown();
    } catch (const Thrown &) {
        /* NOLINTNEXTLINE(bugprone-throw-keyword-missing) */
        KEEP(new std::runtime_error("its constructor allocates too"));
    }
}
/* { dg-final { type-is shapes::Plain 30 } } */
/* { dg-final { type-is shapes::Built 20 } } */
/* { dg-final { type-is {short int} 6 } } */
/* { dg-final { type-is shapes::Element<7> 21 } } */
/* { dg-final { jq-is {[.paths[] | select(.type | IN("Thrown", "std::runtime_error")) | .allocations]} {[1,1]} } } */
