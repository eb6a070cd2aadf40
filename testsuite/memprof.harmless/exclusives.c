/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Probed calls between a load-exclusive and its store neither fail the store nor save it. */
/* lint: GCC only */
/* { dg-do run } */
/* { dg-require thumb2 } */
/* { dg-variants {-O0 -Os {-O2 -flto} {-O2 -DAPART} {-O2 -DFLOAT} {-Os -DASSEMBLY} {-Os -DASSEMBLY -DUNSEEN}} } */
#include "cortex-m.h"

#ifdef APART
#define ACCESS NOINLINE
#else
#define ACCESS static inline __attribute__((always_inline))
#endif

static volatile uint32_t word;
static volatile float half = 0.5F;

#ifdef ASSEMBLY
#ifdef UNSEEN /* as in a file of its own */
#define LOAD ".inst.w 0xe8500f00"
#define read_word load_exclusive
#else
#define LOAD "ldrex r0, [r0]"
#endif
#define TEXT(name) #name
#define FUNCTION(name) ".text; .thumb_func; " TEXT(name) ": "
__asm__(FUNCTION(read_word) LOAD "; bx lr");
__asm__(FUNCTION(write_word) "strex r2, r0, [r1]; mov r0, r2; bx lr");
uint32_t read_word(volatile uint32_t *place);
int write_word(uint32_t value, volatile uint32_t *place);
#define load() read_word(&word)
#define store_fails(value) write_word(value, &word)
#else
ACCESS uint32_t load(void)
{
    uint32_t value;
    __asm__ volatile("ldrex %0, %1" : "=r"(value) : "Q"(word));
    return value;
}

ACCESS int store_fails(uint32_t value)
{
    int fails;
    __asm__ volatile("strex %0, %2, %1" : "=&r"(fails), "=Q"(word) : "r"(value));
    return fails;
}
#endif

NOINLINE uint32_t successor(uint32_t value)
{
    return value + 1;
}

NOINLINE uint32_t passes_on(uint32_t value)
{
    return successor(value);
}

int main(void)
{
    for (int i = 0; i < 10; i++) {
#ifdef FLOAT /* the only calls are the compiler's */
        CHECK(!store_fails((uint32_t)((float)load() + half + half)));
        passes_on(0);
#else
        CHECK(!store_fails(passes_on(load())));
#endif
    }
    CHECK(word == 10);
    return 0;
}

/* { dg-final { calls-are passes_on 10 successor 10; arc-is passes_on successor 10 } } */
