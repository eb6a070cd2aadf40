/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Copies the capture out of a board's RAM, through a GDB server. */
#ifndef MEMPROF_RECEIVE_RAM_CAPTURE_H
#define MEMPROF_RECEIVE_RAM_CAPTURE_H

#include <glib.h>
#include <stdbool.h>

/* Unless STAYS_HALTED, the board runs on afterwards. */
bool ram_capture_read(const char *server, const char *elf_file, bool stays_halted,
                      const char *output, GError **error);

#endif
