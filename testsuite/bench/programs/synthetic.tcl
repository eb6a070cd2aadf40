# SPDX-License-Identifier: GPL-3.0-or-later
# Programs that isolate one cost.

program empty {list sources [list $::bench_dir/workloads/empty.c]}
workload empty {program empty repeats 20}

program malloc-loop {list sources [list $::bench_dir/workloads/malloc-loop.c] libraries -pthread}

proc malloc_loop_pairs {workload size} {
    lassign [workload_arguments $workload $size] threads - pairs_per_thread
    expr {$threads * $pairs_per_thread}
}

# Memcheck is no judge here: what pthread_create allocates grows with each library that has
# thread-local data. The loop's sizes are 16, 32, ... 128 bytes in turn, so their mean is 72.
proc malloc_loop_totals {workload size report} {
    set pairs [malloc_loop_pairs $workload $size]
    expect_figures [allocated_under $report churn] \
        [list allocations $pairs bytes_allocated [expr {72 * $pairs}]] expected
}

# Named malloc-DEPTHxTHREADS.
foreach depth {20 200} {
    foreach threads {1 2 16} {
        workload malloc-${depth}x$threads [list program malloc-loop \
            arguments [list $threads $depth @N@] threaded [expr {$threads > 1}] \
            sizes [list small [expr {64000 / $threads}] full [expr {3200000 / $threads}]] \
            totals malloc_loop_totals]
    }
}

program pool-loop {
    list sources [list $::bench_dir/workloads/malloc-loop.c] libraries -pthread \
        flags [list -DDECLARED_POOL -I$::bench_dir/../../runtime/include]
}
workload pool-20x1 {
    program pool-loop
    arguments {1 20 @N@}
    sizes {small 64000 full 3200000}
    totals malloc_loop_totals
}
