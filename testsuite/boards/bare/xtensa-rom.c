/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The integer arithmetic that an ESP8266 has in its ROM, and this compiler's libgcc leaves out. */
#include "board.h"

#define IN_ROM __attribute__((used, noinline)) UNPROBED

IN_ROM uint64_t __muldi3(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    for (; b; a <<= 1, b >>= 1)
        if (b & 1)
            product += a;
    return product;
}

IN_ROM uint64_t __umulsidi3(uint32_t a, uint32_t b)
{
    return __muldi3(a, b);
}

IN_ROM uint64_t __udivdi3(uint64_t dividend, uint64_t divisor)
{
    uint64_t quotient = 0, bit = 1;
    for (; divisor < dividend && !(divisor >> 63); divisor <<= 1)
        bit <<= 1;
    for (; bit; divisor >>= 1, bit >>= 1) {
        if (dividend >= divisor) {
            dividend -= divisor;
            quotient |= bit;
        }
    }
    return quotient;
}

IN_ROM uint64_t __umoddi3(uint64_t dividend, uint64_t divisor)
{
    return dividend - __muldi3(__udivdi3(dividend, divisor), divisor);
}

IN_ROM uint32_t __udivsi3(uint32_t dividend, uint32_t divisor)
{
    return (uint32_t)__udivdi3(dividend, divisor);
}

IN_ROM uint32_t __umodsi3(uint32_t dividend, uint32_t divisor)
{
    return (uint32_t)__umoddi3(dividend, divisor);
}

IN_ROM int32_t __divsi3(int32_t dividend, int32_t divisor)
{
    uint32_t size = __udivsi3(dividend < 0 ? -(uint32_t)dividend : (uint32_t)dividend,
                              divisor < 0 ? -(uint32_t)divisor : (uint32_t)divisor);
    return (int32_t)((dividend < 0) == (divisor < 0) ? size : -size);
}

IN_ROM int32_t __modsi3(int32_t dividend, int32_t divisor)
{
    return (int32_t)((uint32_t)dividend -
                     (uint32_t)__divsi3(dividend, divisor) * (uint32_t)divisor);
}

IN_ROM int64_t __divdi3(int64_t dividend, int64_t divisor)
{
    uint64_t size = __udivdi3(dividend < 0 ? -(uint64_t)dividend : (uint64_t)dividend,
                              divisor < 0 ? -(uint64_t)divisor : (uint64_t)divisor);
    return (int64_t)((dividend < 0) == (divisor < 0) ? size : -size);
}

IN_ROM int64_t __moddi3(int64_t dividend, int64_t divisor)
{
    return (int64_t)((uint64_t)dividend -
                     __muldi3((uint64_t)__divdi3(dividend, divisor), (uint64_t)divisor));
}
