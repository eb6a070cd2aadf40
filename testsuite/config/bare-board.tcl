# SPDX-License-Identifier: GPL-3.0-or-later
# What all bare-metal boards have in common. A program's output is that of its serial port.
set bare_sources $srcdir/boards/bare

proc bare-board {compiler cflags ldflags emulator} {
    global board board_info
    set_board_info compiler $compiler
    set_board_info cflags "$cflags -I$::bare_sources"
    set_board_info ldflags $ldflags
    set_board_info memprof,run run-firmware
    set_board_info memprof,tools [lindex $emulator 0]
    # Counting instructions makes interrupts come at the same points in every run.
    set_board_info memprof,emulator [list {*}[lrange $emulator 0 end-1] -nic none -display none \
        -monitor none -serial file:serial.bin -icount shift=0,sleep=off [lindex $emulator end]]
}

proc linker-script {flash ram ram_size stack_size} {
    list -Wl,--defsym=board_flash=$flash,--defsym=board_ram=$ram \
        -Wl,--defsym=board_ram_size=$ram_size,--defsym=board_stack_size=$stack_size \
        -Wl,--build-id,--no-warn-rwx-segments -T $::bare_sources/sections.ld
}

set semihosting {-semihosting-config enable=on,target=native,userspace=on}

proc cortex-m-board {cpu machine libc ram_size stack_size} {
    global board board_info
    bare-board arm-none-eabi-gcc "-mcpu=$cpu -mthumb $libc" \
        [list -nostartfiles -Wl,-e,Reset_Handler --specs=nosys.specs -Wl,--gc-sections \
            -x c $::bare_sources/cortex-m.c -x none \
            {*}[linker-script 0 0x20000000 $ram_size $stack_size] \
            -lmemprof-semihost] \
        [list qemu-system-arm -M $machine {*}$::semihosting -kernel]
}

proc run-firmware {program arguments environment} {
    set result [run -timeout 30 {*}[board-setting memprof,emulator] $program]
    if {[board-has semihosting]} {
        return [dict set result out [read-file serial.bin]]
    }
    set console [dict get [run $::memprof receive -o memprof.cap serial.bin] out]
    if {![regexp {^(.*)\nexit status (\d+)\n$} $console - console status]} {
        set status 124
    }
    dict replace $result status $status out $console
}
