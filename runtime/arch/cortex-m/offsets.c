/* SPDX-License-Identifier: 0BSD */
/* Fails the build if offsets.inc is out of date. lint: GCC only */
#include "stream.h"

#define FIELD(type, name, offset)                                                                  \
    CHECK_AT_BUILD(type##_##name##_is_there, offsetof(struct memprof_##type, name) == (offset));
#define CONSTANT(name, value) CHECK_AT_BUILD(name##_is_right, (name) == (value));
#include "offsets.inc"
