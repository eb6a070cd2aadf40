# SPDX-License-Identifier: GPL-3.0-or-later
# What all Linux boards have in common.
set_board_info memprof,features {linux libc glibc c++ threads}

# A cross compiler's programs run under QEMU's user-mode emulator, dynamic and static.
proc linux-cross-board {triple emulator} {
    global board board_info
    set_board_info compiler $triple-gcc
    set_board_info memprof,launcher [list {*}$emulator -L /usr/$triple]
    set_board_info memprof,sysroot /usr/$triple
    set_board_info memprof,variants {-O2 {-Os -static}}
}
