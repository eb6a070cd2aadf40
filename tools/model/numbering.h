/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Numbers things in the order in which they are first seen, from 0. */
#ifndef MEMPROF_MODEL_NUMBERING_H
#define MEMPROF_MODEL_NUMBERING_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct numbering;
struct numbering *numbering_new(void);
void numbering_free(struct numbering *numbering);
typedef struct numbering Numbering;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Numbering, numbering_free)
/* IS_NEW may be null. */
uint32_t number_of_pair(struct numbering *numbering, uint32_t first, uint32_t second, bool *is_new);
/* For the strings of one profile, which are equal when their pointers are. */
uint32_t number_of_string(struct numbering *numbering, const char *string, bool *is_new);

#endif
