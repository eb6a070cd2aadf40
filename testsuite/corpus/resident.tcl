# SPDX-License-Identifier: GPL-3.0-or-later
# The judge of a corpus program's resident memory.

proc expect_resident_explained {workload} {
    set run [run $workload full memprof-run]
    set report [report_of [merged $workload $run]]
    foreach moment {at_peak at_end} {
        lassign [query $report ".resident.$moment | \[.other_bytes, .total_bytes\]"] other total
        set share [format %.1f%% [expr {100.0 * $other / $total}]]
        if {$other >= $total / 20} {
            error "$share of $total bytes is not explained $moment. See $report"
        }
        remark "$moment $share of [format %.1f [expr {$total / 1e6}]] MB"
    }
    lassign [query $report {[.resident.at_peak.total_bytes, .resident.peak_bytes]}] explained peak
    if {$explained < $peak * 0.8} {
        remark "the largest census has [expr {100 * $explained / $peak}]% of the peak"
    }
}
