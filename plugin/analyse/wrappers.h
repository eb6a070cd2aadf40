/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef MEMPROF_ANALYSE_WRAPPERS_H
#define MEMPROF_ANALYSE_WRAPPERS_H

#include "passes.h"

/* The calls whose blocks DECL only passes on. Its body must still be the front end's. */
std::vector<tree> find_forwarded_calls(tree decl);

#endif
