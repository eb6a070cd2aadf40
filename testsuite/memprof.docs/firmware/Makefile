# SPDX-License-Identifier: GPL-3.0-or-later
app.elf:
	$(CC) -Os -g app.c port.c -T board.ld -o $@
