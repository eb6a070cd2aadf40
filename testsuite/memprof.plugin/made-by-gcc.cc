/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Thunks and the variants of a destructor are their source function, and one call is one call. */
/* { dg-do run } */
#include <check.h>
#include <cstdlib>

NOINLINE void take(int size)
{
    KEEP(malloc(size));
}

struct Left {
    virtual ~Left() = default;
};

struct Right {
    virtual ~Right() = default;
    virtual Right *covariant() = 0;
};

struct Shared {
    virtual void through_virtual_base() = 0;
};

struct Both : Left, Right, virtual Shared {
    NOINLINE Both()
    {
        take(1);
    }
    NOINLINE ~Both() override
    {
        take(2);
    }
    NOINLINE Both *covariant() override
    {
        take(4);
        return this;
    }
    NOINLINE void through_virtual_base() override
    {
        take(8);
        KEEP(0);
    }
};

int main()
{
    Both *both = new Both;
    Right *volatile right = both;
    Shared *volatile shared = both;
    right->covariant();
    shared->through_virtual_base();
    delete right;
}
/* { dg-final { calls-are Both::Both 1 Both::~Both 1 Both::covariant 1 Both::through_virtual_base 1 } } */
/* { dg-final { arc-is main Both::covariant 1; arc-is main Both::through_virtual_base 1 } } */
/* { dg-final { arc-is main Both::~Both 1; arc-is Both::~Both Both::~Both 0 } } */
/* { dg-final { path-is {take Both::Both main} live_bytes 1 } } */
/* { dg-final { path-is {take Both::~Both main} live_bytes 2 } } */
/* { dg-final { path-is {take Both::covariant main} live_bytes 4 } } */
/* { dg-final { jq-true {all(.functions[], .unused_functions[]; .name | test("thunk|^_Z") | not)} } } */
