# SPDX-License-Identifier: GPL-3.0-or-later
# Checks memprof on programs that it was not built against. See README.md.
source [file dirname [info script]]/../bench/lib/setup.tcl
source [file dirname [info script]]/corpus.tcl
source $corpus_dir/heap.tcl
source $corpus_dir/resident.tcl
source $corpus_dir/preloaded.tcl
source $corpus_dir/time.tcl

proc check_heap {name workload native} {
    check "$name: totals equal memcheck's" {expect_memcheck_totals $workload $native}
    check "$name: lost blocks equal memcheck's" {expect_memcheck_leaks $workload $native}
    if {[workload_option $workload forks]} {
        check "$name: merged totals equal memcheck's" {expect_family_totals $workload $native}
    } elseif {[workload_option $workload threaded] && ![workload_option $workload repeatable]} {
        check "$name: allocations are within 1% of heaptrack's" {
            expect_heaptrack_allocations $workload $native
        }
    }
}

proc check_plain_build {name} {
    set workload corpus-$name
    check "$name: not rebuilt, its output is unchanged and its report complete" {
        expect_preloaded_output $workload
    }
    set fault [dict get $::corpus($name) heaptrack_fault]
    if {$fault ne ""} {
        puts "UNSUPPORTED: $name: heaptrack is no judge of its paths: $fault"
        return
    }
    check "$name: not rebuilt, its paths and their totals equal heaptrack's" {
        expect_heaptrack_paths $workload
    }
}

proc check_program {name} {
    set workload corpus-$name
    if {![check "$name: builds, runs and gives a complete report" {
        set native [run $workload small memprof-run]
        report_of [merged $workload $native]
    }]} {
        return
    }
    check "$name: output is unchanged" {
        foreach size {small full} {
            set plain [run $workload $size plain]
            set profiled [expr {$size eq "small" ? $native : [run $workload $size memprof]}]
            expect_same output $profiled $plain
            expect_same errors $profiled $plain
        }
    }
    check_heap $name $workload $native
    check "$name: under 5% of resident memory is unexplained" {expect_resident_explained $workload}
    if {[perf_may_sample_kernel] || [setting CI false] eq "true"} {
        check "$name: the top functions agree with perf's" {expect_perf_times $workload}
    } else {
        puts "UNSUPPORTED: $name: perf needs root, or kernel.perf_event_paranoid at most 1"
    }
}

require_stage
require_tools valgrind valgrind heaptrack heaptrack perf linux-perf jq jq
set chosen [setting CORPUS [lsort [array names corpus]]]
foreach name $chosen {
    if {![info exists corpus($name)]} {
        die "no program '$name'; there are: [lsort [array names corpus]]"
    }
}
install_build_dependencies $chosen
foreach name $chosen {
    if {[setting BUILDS probed] eq "probed"} {
        check_program $name
    }
    if {[setting BUILDS plain] eq "plain" && [dict get $corpus($name) preloads]} {
        check_plain_build $name
    }
}
finish_checks
