# SPDX-License-Identifier: GPL-3.0-or-later
source [file dirname $bench_dir]/memprof.rtos/freertos.tcl

# Runs the program with no macro of memprof's set, and returns its directory.
proc run_six_tasks {variant} {
    require_firmware_stage
    set programs [file dirname $::bench_dir]/memprof.rtos/programs
    cached private six-tasks-$variant [list [stage_digest link] [digest_files [glob $programs/*]]] {
        exec {*}[firmware_compiler $variant] -g -w {*}$::firmware_link_flags \
            {*}[six-tasks-arguments [source_package $::freertos_package] $programs] \
            {*}[expr {$variant eq "plain" ? "" : "-fplugin-arg-memprof-rules=freertos -lmemprof-semihost"}] 2>@1
        exec {*}$::firmware_emulator program </dev/null >output 2>/dev/null
    }
}

proc flash_and_ram {directory} {
    lassign [lindex [split [exec size $directory/program] \n] 1] text data bss
    list [expr {$text + $data}] [expr {$data + $bss}]
}

proc six_tasks_cells {row variant} {
    set directory [run_six_tasks $variant]
    exec $::memprof report --json --elf $directory/program $directory/memprof.cap \
        > $directory/report.json
    set report [query $directory/report.json {{complete, problems}}]
    if {![dict get $report complete]} {
        error "the six tasks' capture is incomplete: [join [dict get $report problems]]"
    }
    lassign [flash_and_ram [run_six_tasks plain]] plain_flash plain_ram
    lassign [flash_and_ram $directory] flash ram
    list [cell %d [expr {$flash - $plain_flash}]] [cell %d [expr {$ram - $plain_ram}] 8192]
}

section firmware-freertos {
    title "Firmware: six FreeRTOS tasks"
    text "FreeRTOS 9 on a Cortex-M3 at `-Os`, with `rules=freertos`, semihosting and no macro set.\
        The capture must be complete."
    columns {"More flash" "More RAM"}
    rows {
        default {Default totals}
        heap {`mode=heap` heap}
    }
    cells six_tasks_cells
}
