# SPDX-License-Identifier: GPL-3.0-or-later
# Follows 12-corpus.tcl. Neither tool's times include making a report, but heaptrack's include the
# processes that its script starts to name addresses and compress.

# Where heaptrack adds less than this part of the plain time, noise decides the share.
set least_heaptrack_cost 0.5

proc preloaded_cells {name} {
    install_build_dependencies [list $name]
    set costs [least_costs {plain preloaded heaptrack} $::runs [list corpus_cost corpus-$name]]
    set added [added_cost $costs heaptrack]
    set share [expr {100 * [added_cost $costs preloaded] / $added}]
    set is_noise [expr {$added < $::least_heaptrack_cost * [dict get $costs plain]}]
    list [cost_cell [dict get $costs plain]] [cell %.2f [slowdown $costs preloaded]] \
        [cell %.2f [slowdown $costs heaptrack]] \
        [expr {$is_noise ? "-" : [cell %.0f%% $share 20]}]
}

# heaptrack records no forked child.
proc preloaded_rows {} {
    foreach name [lsort [array names ::corpus]] {
        set options $::corpus($name)
        if {![dict get $options forks] && [dict get $options preloads] &&
            [dict get $options heaptrack_fault] eq ""} {
            dict set rows $name [list $name]
        }
    }
    return $rows
}

section not-rebuilt [list rows [preloaded_rows] {*}{
    title "Without a rebuild"
    text "Slowdown of the corpus's plain builds with the runtime preloaded, and under heaptrack.\
        The last column is what memprof adds as a share of what heaptrack adds, where heaptrack\
        adds at least half of the plain time."
    columns {Plain memprof heaptrack Share}
    cells preloaded_cells
    meters time
}]
