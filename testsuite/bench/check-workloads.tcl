# SPDX-License-Identifier: GPL-3.0-or-later
# Checks memprof against Valgrind on real programs, with small inputs. See README.md.
source [file dirname [info script]]/lib/setup.tcl

proc expect_bounded_capture {workload variant} {
    lassign [lmap size {small tenfold} {
        set run [run $workload $size $variant]
        expect_figures [heap_totals [report_of $run]] [memcheck_totals $workload $size] memcheck
        file size [dict get $run capture]
    }] short long
    if {$long > 1.5 * $short} {
        error "it grew from $short to $long bytes"
    }
}

proc allocations_by_path {report} {
    split [exec jq -r {
        .paths | map({allocations, path: [.frames[] | "\(.function):\(.line)"] | join(" ")})
        | group_by(.path)[] | "\(map(.allocations) | add) \(.[0].path)"} $report] \n
}

proc expect_same_paths {report other} {
    foreach one [allocations_by_path $report] another [allocations_by_path $other] {
        if {$one ne $another} {
            error "expected $one\ngot $another"
        }
    }
}

proc check_workload {workload} {
    if {![check "$workload: builds, runs and gives a complete report" {
        set plain [run $workload small plain]
        set profiled [run $workload small memprof]
        set report [report_of $profiled]
        set totals [heap_totals $report]
    }]} {
        return
    }
    check "$workload: output is unchanged" {
        expect_same output $profiled $plain
        expect_same errors $profiled $plain
    }
    check "$workload: totals equal memcheck's" {
        expect_figures $totals [memcheck_totals $workload small] memcheck
    }
    check "$workload: the peak equals DHAT's" {
        expect_figures $totals [dhat_peak $workload small] DHAT
    }
    check "$workload: call counts equal callgrind's" {
        set expected [callgrind_calls $workload small]
        expect_figures [reported_calls $report [dict keys $expected]] $expected callgrind
    }
    check "$workload: mode=heap gives the same paths" {
        expect_same_paths $report [report_of [run $workload small heap]]
    }
    if {[dict exists [workload_option $workload sizes] tenfold]} {
        foreach variant {memprof memprof-run} {
            check "$workload: a tenfold run's capture is at most 1.5 times as large ($variant)" {
                expect_bounded_capture $workload $variant
            }
        }
    }
}

require_stage
require_tools valgrind valgrind jq jq
set chosen [setting WORKLOADS {lua-calls lua-trees sqlite json}]
foreach workload $chosen {
    if {![info exists workloads($workload)]} {
        die "no workload '$workload'; there are: [lsort [array names workloads]]"
    }
}
foreach workload $chosen {
    check_workload $workload
}
finish_checks
