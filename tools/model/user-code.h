/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tells the user's own code from libraries and from wrappers of allocators. */
#ifndef MEMPROF_MODEL_USER_CODE_H
#define MEMPROF_MODEL_USER_CODE_H

#include "model/profile.h"

/* By location: whether it is in a system header or a system library. Free it with g_free. */
bool *profile_library_locations(const struct profile *profile);

/* Whether it only passes an allocation on, by the compiler's word or by its well-known name. */
bool location_is_wrapper(const struct profile *profile, const struct location *location);

/* Whether it has a name, and is neither the program's nor the C++ standard's. */
bool function_is_a_librarys_own(const struct function *function);

#endif
