# SPDX-License-Identifier: GPL-3.0-or-later
# Reads what memprof says about a run.

# Returns a file with the JSON report. It can have tens of megabytes, too many for Tcl's parser.
# An incomplete capture is an error, except that a run that has the key "crashes" may have crashed.
proc report_of {run} {
    set report [dict get $run directory]/report.json
    exec $::memprof report --json [dict get $run capture] > $report 2> $report.errors
    set summary [query $report {{complete, problems, heap}}]
    set problems [dict get $summary problems]
    set only_crashed [expr {[llength $problems] == 1 &&
                            [string match "*not end normally*" $problems]}]
    if {![dict get $summary complete] && !($only_crashed && [dict exists $run crashes])} {
        error "the capture is incomplete: [join $problems] See $report"
    }
    set ::heap_totals($report) [dict get $summary heap]
    return $report
}

# Returns the result of a jq FILTER as a Tcl value.
proc query {report filter args} {
    json::json2dict [exec jq --compact-output {*}$args $filter $report]
}

proc heap_totals {report} {
    return $::heap_totals($report)
}

# Returns the allocations and bytes of the paths that pass through FUNCTION.
proc allocated_under {report function} {
    query $report {
        [.paths[] | select(any(.frames[]; .function == $function))]
        | {allocations: (map(.allocations) | add // 0),
           bytes_allocated: (map(.bytes_allocated) | add // 0)}
    } --arg function $function
}

# Returns a flat list of names and calls.
proc function_calls {report} {
    set lines [exec jq --raw-output {.functions[] | .name, .calls} $report]
    split $lines \n
}
