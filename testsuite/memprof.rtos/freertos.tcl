# SPDX-License-Identifier: GPL-3.0-or-later
# FreeRTOS 9 for the Cortex-M3, as it is in Debian's source of MicroPython. The bench uses this too.
set freertos_package micropython/trixie

# What to give the compiler for the program of six tasks or another, given that package's tree.
proc six-tasks-arguments {tree programs {main six-tasks.c}} {
    set kernel $tree/ports/cc3200/FreeRTOS/Source
    list -I$programs -I$kernel/include -I$kernel/portable/GCC/ARM_CM3 $programs/$main \
        {*}[lmap file {tasks queue list portable/MemMang/heap_4 portable/GCC/ARM_CM3/port} {
            string cat $kernel/$file.c
        }]
}
