# SPDX-License-Identifier: GPL-3.0-or-later
source $bench_dir/../corpus/corpus.tcl

# "make check-corpus" judges these programs' totals, so here only their output is compared.
proc corpus_cost {workload variant} {
    set run [run $workload full $variant]
    set ::latest_runs($workload,$variant) $run
    if {![dict get $::variants($variant) peer]} {
        expect_same output $run $::latest_runs($workload,plain)
    }
    dict get $run seconds
}

proc corpus_costs {name} {
    if {![info exists ::corpus_costs($name)]} {
        install_build_dependencies [list $name]
        set ::corpus_costs($name) \
            [least_costs {plain memprof} $::runs [list corpus_cost corpus-$name]]
    }
    return $::corpus_costs($name)
}

proc corpus_cells {row {names {}}} {
    if {$names eq ""} {
        set costs [corpus_costs $row]
        return [list [cost_cell [dict get $costs plain]] [cell %.2f [slowdown $costs memprof] 1.35]]
    }
    set logarithms [lmap name $names {expr {log([slowdown [corpus_costs $name] memprof])}}]
    list - [cell %.2f [expr {exp([tcl::mathop::+ {*}$logarithms] / [llength $names])}] 1.15]
}

proc corpus_rows {} {
    set names [lsort [array names ::corpus]]
    set aside [lmap name $names {if {![dict get $::corpus($name) set_aside]} continue; set name}]
    foreach name $names {
        dict set rows $name [list [expr {$name in $aside ? "$name \u2020" : $name}]]
    }
    dict set rows mean-aside [list "Geometric mean of \u2020" $aside]
    dict set rows mean [list "Geometric mean of all" $names]
}

section corpus [list rows [corpus_rows] {*}{
    title "The corpus"
    text "Slowdown of the default mode on the programs of `make check-corpus`. A third of them,\
        marked \u2020, are set aside: memprof is not tuned on them."
    columns {Plain Default}
    cells corpus_cells
    meters time
}]
