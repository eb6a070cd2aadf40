/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The blank port, filled in as porting.md says. lint: GCC only */
#include "board.h"

#define BOARD_PUT_BYTE(byte) board_write(&(uint8_t){byte}, 1)
#include <blank.c>
