# SPDX-License-Identifier: GPL-3.0-or-later

proc malloc_cells {workload one_in {alone ""}} {
    set costs [compare $workload [concat plain memprof [expr {$one_in ? "heaptrack" : ""}]]]
    lassign [expr {[counting_instructions] ? {1.0 %.1f} : {1e9 "%.1f ns"}}] unit format
    set per_pair [expr {$unit / [malloc_loop_pairs $workload [measured_size $workload]]}]
    set added [set ::added_to_pair($workload) [added_cost $costs memprof $per_pair]]
    if {$alone ne "" && ![info exists ::added_to_pair($alone)]} {
        malloc_cells $alone 0
    }
    list [cell $format [expr {[dict get $costs plain] * $per_pair}]] \
        [cell $format $added] \
        [cell %.1f [expr {$alone eq "" ? "" : $added / $::added_to_pair($alone)}] 1.5] \
        [cell $format [added_cost $costs heaptrack $per_pair]] \
        [cell %.1f%% [share_of_heaptrack $costs] [expr {$one_in ? 100.0 / $one_in : ""}]]
}

section malloc {
    title "One malloc and free"
    text "Cost of a pair in a loop that does nothing else, summed over all threads."
    columns {Plain "memprof adds" "To one thread's malloc" "heaptrack adds" Share}
    rows {
        malloc-20x1 {"20 frames, 1 thread" 50}
        malloc-200x1 {"200 frames, 1 thread" 50}
        malloc-20x2 {"20 frames, 2 threads" 15 malloc-20x1}
        malloc-200x2 {"200 frames, 2 threads" 15 malloc-200x1}
        malloc-20x16 {"20 frames, 16 threads" 15 malloc-20x1}
        malloc-200x16 {"200 frames, 16 threads" 15 malloc-200x1}
        pool-20x1 {"20 frames, a declared pool" 0 malloc-20x1}
    }
    cells malloc_cells
}
