# SPDX-License-Identifier: GPL-3.0-or-later
# Checks of a run. Each raises an error that says what is wrong.

set passed [set failed 0]

# Prints whether SCRIPT ran without an error, and returns that.
proc check {name script} {
    set ::remarks ""
    if {[catch {uplevel 1 $script} reason]} {
        incr ::failed
        puts "FAIL: $name: [string map {\n "\n    "} $reason]"
        return 0
    }
    incr ::passed
    puts "PASS: $name$::remarks"
    return 1
}

# Adds TEXT to the line of the current check, if it passes.
proc remark {text} {
    append ::remarks " ($text)"
}

proc finish_checks {} {
    puts "$::passed passed, $::failed failed"
    exit [expr {$::failed > 0}]
}

# Every key of EXPECTED must have the same value in ACTUAL.
proc expect_figures {actual expected judge} {
    set differences {}
    dict for {name value} $expected {
        if {[dict get $actual $name] != $value} {
            lappend differences "$name: memprof [dict get $actual $name], $judge $value"
        }
    }
    if {[llength $differences]} {
        error "[llength $differences] of [dict size $expected] differ\n[join $differences \n]"
    }
}

proc expect_same {part run plain_run} {
    if {[dict get $run $part] ne [dict get $plain_run $part]} {
        error "different $part in [dict get $run directory] and [dict get $plain_run directory]"
    }
}

proc totals_match_memcheck {workload size report} {
    expect_figures [heap_totals $report] [memcheck_totals $workload $size] memcheck
}

proc verify_totals {workload size variant run} {
    set report [report_of $run]
    if {[dict get $::variants($variant) linkage] ne "static"} {
        {*}[workload_option $workload totals] $workload $size $report
        return
    }
    # Memcheck cannot see into a static program, and a static libc allocates before main. So the
    # judge is a dynamic run that memcheck has confirmed.
    set dynamic [report_of [any_run $workload memprof]]
    expect_figures [allocated_under $report main] [allocated_under $dynamic main] "dynamic link"
}
