/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An ESP8266 has these in its ROM, so Debian's libgcc leaves them out. They take only numbers that
   are not negative, and the product is rough, but never rounds 1.0000001 down. */
typedef unsigned long long bits;

enum { FRACTION_BITS = 52, BIAS = 1023, KEPT_BITS = 15 };
#define ONE (1ULL << FRACTION_BITS)
#define EXPONENT(number) ((unsigned)((number) >> FRACTION_BITS))
#define MANTISSA(number) ((number) % ONE | ONE)

static bits pack(unsigned exponent, bits mantissa)
{
    if (mantissa >= 2 * ONE) {
        mantissa /= 2;
        exponent++;
    }
    return (bits)exponent << FRACTION_BITS | mantissa % ONE;
}

bits __muldf3(bits left, bits right)
{
    if (!left || !right)
        return 0;
    unsigned product = (unsigned)(MANTISSA(left) >> (FRACTION_BITS - KEPT_BITS) | 1) *
                       (unsigned)(MANTISSA(right) >> (FRACTION_BITS - KEPT_BITS) | 1);
    return pack(EXPONENT(left) + EXPONENT(right) - BIAS,
                (bits)product << (FRACTION_BITS - 2 * KEPT_BITS));
}

bits __adddf3(bits left, bits right)
{
    bits larger = left > right ? left : right, smaller = left > right ? right : left;
    unsigned shift = EXPONENT(larger) - EXPONENT(smaller);
    return !smaller || shift > FRACTION_BITS
               ? larger
               : pack(EXPONENT(larger), MANTISSA(larger) + (MANTISSA(smaller) >> shift));
}

int __gtdf2(bits left, bits right)
{
    return left > right;
}
