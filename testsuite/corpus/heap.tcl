# SPDX-License-Identifier: GPL-3.0-or-later
# The judges of a corpus program's heap. Each raises an error that says what differs.

# Memcheck's totals of a child include its parent's, so a family is counted from a list of calls.
set tracing [list {*}$memcheck --trace-malloc=yes]
variant memcheck-family [list launcher $tracing]

# A run that cannot be repeated is watched by both tools at once. Memcheck leaves memprof's
# interceptors alone, and counts what they pass on to libc.
set beside --soname-synonyms=somalloc=nouserintercepts
recording_variant beside-memcheck \
    [list launcher [list {*}[dict get $variants(memcheck) launcher] $beside]]
recording_variant beside-memcheck-family [list launcher [list {*}$tracing $beside]]

# Probes add thread-local variables and a run path, for which the loader allocates a little more
# in pthread_create and dlopen. Memcheck then has to run the probed build, which does not record.
foreach tool {memcheck memcheck-family} {
    variant $tool-off [dict merge $variants($tool) {
        flavour memprof environment {MEMPROF_RECORD off}
    }]
}

proc verdict_of {run} {
    fileutil::cat [dict get $run directory]/verdict
}

# Returns memcheck's log and the run that it is about: NATIVE, if that is repeatable.
proc witnessed_run {tool workload native} {
    if {![workload_option $workload repeatable]} {
        set run [run $workload small beside-$tool]
        return [list [verdict_of $run] $run]
    }
    if {[workload_option $workload threaded] || [workload_option $workload dlopens]} {
        return [list [verdict_of [run $workload small $tool-off]] $native]
    }
    list [valgrind_verdict $tool $workload small] $native
}

proc expect_memcheck_totals {workload native} {
    lassign [witnessed_run memcheck $workload $native] log run
    set expected [totals_in_log $log]
    expect_figures [heap_totals [report_of $run]] $expected memcheck
    remark "[dict get $expected allocations] allocations"
}

proc traced_totals {log} {
    set sizes {}
    # A realloc of a null pointer is listed again as a malloc, and one to size 0 as a free.
    foreach pattern {
        {\y(?:malloc|valloc|_Zn[wa]\w+)\((\d+)\)} {\(al \d+, size (\d+)\)} {\(size (\d+), al \d+\)}
        {\yrealloc\(0x0*[1-9A-F]\w*,([1-9]\d*)\)}
    } {
        lappend sizes {*}[lmap {- size} [regexp -all -inline $pattern $log] {set size}]
    }
    foreach {- count size} [regexp -all -inline {\ycalloc\((\d+),(\d+)\)} $log] {
        lappend sizes [expr {$count * $size}]
    }
    dict create allocations [llength $sizes] bytes_allocated [tcl::mathop::+ {*}$sizes]
}

proc expect_family_totals {workload native} {
    lassign [witnessed_run memcheck-family $workload $native] log run
    set expected [traced_totals $log]
    expect_figures [heap_totals [report_of [merged $workload $run]]] $expected memcheck
    remark "[dict get $expected allocations] allocations"
}

# Returns RUN with one capture for all its processes.
proc merged {workload run} {
    set children [glob -nocomplain [dict get $run capture].*]
    if {![llength $children]} {
        return $run
    }
    set all [dict get $run directory]/merged.cap
    exec $::memprof merge -o $all [dict get $run capture] {*}$children 2>@1
    if {[workload_option $workload crashes]} {
        dict set run crashes 1
    }
    dict set run capture $all
}

proc expect_memcheck_leaks {workload native} {
    set log [valgrind_verdict memcheck $workload small]
    set names {lost_bytes lost_blocks indirectly_lost_bytes indirectly_lost_blocks}
    if {[string match {*no leaks are possible*} $log]} {
        set expected [concat {*}[lmap name $names {list $name 0}]]
    } else {
        set amount {lost: (\d+) bytes in (\d+) blocks}
        set expected [figures $log "definitely $amount\\n\[^\\n]*indirectly $amount" $names]
    }
    set totals [heap_totals [report_of $native]]
    if {![dict exists $totals lost_bytes]} {
        error "the report has no leak check"
    }
    remark "[dict get $expected lost_bytes] + [dict get $expected indirectly_lost_bytes] bytes"
    if {[workload_option $workload repeatable]} {
        expect_figures $totals $expected memcheck
    } else {
        expect_figures [leaked $totals] [leaked $expected] memcheck
    }
}

# Whether a leaked block is lost or indirectly lost can turn on a stale pointer in unwritten bytes
# of another, and so on the order in which blocks were reused.
proc leaked {figures} {
    dict with figures {}
    dict create leaked_bytes [expr {$lost_bytes + $indirectly_lost_bytes}] \
        leaked_blocks [expr {$lost_blocks + $indirectly_lost_blocks}]
}

# Memcheck runs one thread at a time. This judges a run at full speed, by the plain build's.
proc expect_heaptrack_allocations {workload native} {
    set capture [dict get [run $workload small heaptrack] capture]
    set summary [exec heaptrack_print -p0 -a0 -T0 $capture]
    set expected [dict get [figures $summary {calls to allocation functions: (\d+)} calls] calls]
    set actual [dict get [heap_totals [report_of $native]] allocations]
    # heaptrack counts a few blocks of the libraries that it brings.
    if {abs($actual - $expected) > $expected / 100 + 5} {
        error "memprof $actual, heaptrack $expected"
    }
    remark "$actual and $expected"
}
