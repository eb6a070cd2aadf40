/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The whole profile as JSON. doc/json.md describes the keys. */
#ifndef MEMPROF_VIEWS_JSON_H
#define MEMPROF_VIEWS_JSON_H

#include "model/profile.h"

#include <stdio.h>

/* Unless WITH_PATHS, the lists that grow with the number of paths are left out. */
void json_report(const struct profile *profile, bool with_paths, FILE *stream);

#endif
