/* SPDX-License-Identifier: 0BSD */
/* A libc may hide the stack pointer in a jump buffer, by xor with a secret and a rotation. Neither
   is part of its interface, so both are learnt from buffers of our own, before the first jump. */
#include "libc/jump_buffer.h"

#include "arch.h"
#include "libc/libc.h"

#include <limits.h>
#include <stdbool.h>

enum { WORD_BITS = sizeof(uintptr_t) * CHAR_BIT, EXAMPLES = 4, DEPTH_STEP = 48 };

struct example {
    uintptr_t hidden, stack_pointer;
};

/* Threads and handlers that learn at once all store the same values. */
static _Atomic enum { NOT_TRIED, LEARNT, UNKNOWN } state;
static _Atomic unsigned rotation;
static _Atomic uintptr_t secret;

static uintptr_t stack_word(const void *buffer)
{
    return ((const uintptr_t *)buffer)[MEMPROF_JUMP_STACK_WORD];
}

static uintptr_t rotate_right(uintptr_t word, unsigned bits)
{
    return word >> bits | word << (-bits % WORD_BITS);
}

static uintptr_t callers_stack_pointer(MEMPROF_UNUSED const void *data)
{
    return (uintptr_t)__builtin_dwarf_cfa();
}

static __attribute__((noinline)) struct example take_example(unsigned depth)
{
    /* It is called as _setjmp is, since a call may push its argument. */
    uintptr_t (*volatile measure)(const void *) = callers_stack_pointer;
    jmp_buf buffer;
    void *padding = __builtin_alloca(depth);
    (void)_setjmp(buffer);
    uintptr_t here = measure(padding);
    return (struct example){stack_word(buffer), here};
}

static uintptr_t secret_of(struct example example, unsigned bits)
{
    return rotate_right(example.hidden, bits) ^ example.stack_pointer;
}

static __attribute__((cold, noinline)) bool learn(void)
{
    struct example examples[EXAMPLES];
    for (unsigned i = 0; i < EXAMPLES; i++)
        examples[i] = take_example((i + 1) * DEPTH_STEP);
    for (unsigned bits = 0; bits < WORD_BITS; bits++) {
        uintptr_t guess = secret_of(examples[0], bits);
        unsigned agreeing = 1;
        while (agreeing < EXAMPLES && secret_of(examples[agreeing], bits) == guess)
            agreeing++;
        if (agreeing == EXAMPLES) {
            rotation = bits;
            secret = guess;
            return true;
        }
    }
    return false;
}

uintptr_t memprof_jump_stack_pointer(const void *target)
{
    if (state == NOT_TRIED)
        state = MEMPROF_ARCH_HAS_PORT && learn() ? LEARNT : UNKNOWN;
    return state == LEARNT ? rotate_right(stack_word(target), rotation) ^ secret : 0;
}
