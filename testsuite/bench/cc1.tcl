# SPDX-License-Identifier: GPL-3.0-or-later
# The section for "make bench-cc1", which builds GCC twice and so is not in sections/.

proc functions_in_assembly {run} {
    set assembly [fileutil::cat [dict get $run directory]/sqlite3.s]
    expr {[regexp -all {, @function\n} $assembly] - [regexp -all {\.cold, @function\n} $assembly]}
}

proc called_functions {report} {
    concat {*}[lmap {name calls} [function_calls $report] {
        if {!$calls} continue
        list $name $calls
    }]
}

# Memcheck would take half an hour here. What is known exactly is that cc1 ends the assembly of
# each function once.
proc cc1_totals {workload size report} {
    set ends [query $report {
        {calls: [.functions[] | select(.name | test("^assemble_end_function\\b")).calls] | add}
    }]
    expect_figures $ends [list calls [functions_in_assembly [any_run $workload plain]]] \
        "functions in the assembly"
}
dict set workloads(cc1) totals cc1_totals

proc cc1_cells {workload} {
    set costs [compare $workload {plain memprof}]
    lassign [lmap variant {plain memprof} {any_run $workload $variant}] plain profiled
    set functions [called_functions [report_of $profiled]]
    set listing [lmap {name calls} [lsort -stride 2 -index 1 -integer -decreasing $functions] {
        string cat $calls \t $name \n
    }]
    fileutil::writeFile $::work_dir/cc1-functions.txt [join $listing ""]
    list [cost_cell [dict get $costs plain]] [cell %.2f [slowdown $costs memprof] 1.18] \
        [cell "%.0f MB" [expr {[dict get $plain resident] / 1e6}]] \
        [cell %.2f [expr {double([dict get $profiled resident]) / [dict get $plain resident]}] 1.5] \
        [llength $listing] \
        [cell "%.1f s" [command_seconds [list $::memprof report [dict get $profiled capture]]] 5]
}

section cc1 [list text "GCC 12's `cc1`, built with `$cc1_flags`, compiles SQLite with `-O2`. Both\
    builds write the same assembly." {*}{
    title "GCC itself"
    columns {"Plain time" Slowdown "Plain memory" "Memory ratio" "Functions called" Report}
    rows {cc1 {cc1}}
    cells cc1_cells
    meters time
}]
