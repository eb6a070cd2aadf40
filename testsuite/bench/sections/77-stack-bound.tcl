# SPDX-License-Identifier: GPL-3.0-or-later

# Real code that needs no compiling: all of newlib and of the C++ library, for a Cortex-M3.
proc stack_bound_cells {row} {
    require_tools arm-none-eabi-g++ libstdc++-arm-none-eabi-newlib
    set directory [cached private stack-bound-image {} {
        exec arm-none-eabi-g++ -mcpu=cortex-m3 -mthumb --specs=nosys.specs -o program -x c - \
            -Wl,--whole-archive -lstdc++ -lm -lc -Wl,--no-whole-archive \
            -Wl,--allow-multiple-definition,--unresolved-symbols=ignore-all \
            << {int main(void) { return 0; }} 2>@1
    }]
    set bytes [lindex [split [exec size $directory/program] \n] 1 0]
    set command [list $::memprof stack --entry sprintf --entry _start $directory/program]
    set seconds [tcl::mathfunc::min {*}[lmap round [lrepeat $::runs {}] {command_seconds $command}]]
    list [cell "%.2f MB" [expr {$bytes / 1e6}]] [cell "%.2f s" $seconds 1]
}

section stack-bound {
    title "Stack bounds"
    text "CPU time of `memprof stack`, which follows every function of the image."
    columns {Flash Time}
    rows {libraries {"newlib and libstdc++"}}
    cells stack_bound_cells
    meters time
}
