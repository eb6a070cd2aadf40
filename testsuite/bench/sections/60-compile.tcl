# SPDX-License-Identifier: GPL-3.0-or-later

proc compile_seconds {program flavour} {
    set description [program_description $program]
    dict with description {}
    command_seconds [list {*}[compiler_driver $language $flavour] {*}$flags -c {*}$sources]
}

proc compile_cells {program most_runs} {
    set costs [least_costs {plain memprof} [expr {min($::runs, $most_runs)}] \
        [list compile_seconds $program]]
    list [cost_cell [dict get $costs plain]] [cell %.2f [slowdown $costs memprof] 1.10]
}

section compile {
    title "Compile time"
    text "`-O2 -g -c` through `memprof cc`, as a multiple of the plain compile. SQLite runs once."
    columns {Plain Default}
    rows {
        sqlite {SQLite 1}
        json {JSON 3}
    }
    cells compile_cells
    meters time
}

proc long_function_seconds {callee calls flavour} {
    set source $::work_dir/long-function.c
    set body [lmap number [lsearch -all [lrepeat $calls {}] {}] {string cat $callee ( $number ");"}]
    fileutil::writeFile $source "void direct(int), (*indirect)(int);\
        \nint long_function(void) {\n[join $body \n]\nreturn 0;\n}\n"
    command_seconds [list {*}[compiler_driver c $flavour] -c $source]
}

proc long_function_cells {callee} {
    concat {*}[lmap {flavour goal} {plain "" memprof 1.5} {
        lassign [lmap calls {10000 100000} {long_function_seconds $callee $calls $flavour}] short long
        list [cost_cell $long] [cell %.2f [expr {$long / $short / 10}] $goal]
    }]
}

section long-function {
    title "Compile time of a long function"
    text {
        One function of 100,000 calls, with `-O2 -g -c`. Growth is the time for each call, as a
        multiple of that in a function of 10,000: 1 is linear, and 10 quadratic.
    }
    columns {Plain Growth Default Growth}
    rows {
        direct {"Direct calls"}
        indirect {"Calls through a pointer"}
    }
    cells long_function_cells
    meters time
}
