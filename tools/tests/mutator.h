/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The fuzzer's input is a choice of what to do, then a capture. */
#ifndef MEMPROF_TESTS_MUTATOR_H
#define MEMPROF_TESTS_MUTATOR_H

#include <stddef.h>
#include <stdint.h>

struct choice {
    uint8_t options, output, settings;
};

size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed);

#endif
