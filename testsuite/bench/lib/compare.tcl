# SPDX-License-Identifier: GPL-3.0-or-later
# Measures variants of a workload against each other, and checks every run.

set runs [setting RUNS 5]
if {![regexp {^[1-9][0-9]{0,3}$} $runs]} {
    die "RUNS must be a number from 1 to 9999, not '$runs'"
}
set meter [setting METER time]
if {$meter ni {time instructions}} {
    die "METER must be 'time' or 'instructions', not '$meter'"
}

# A peer is not run again once it has used this much on a workload.
set peer_seconds 3

proc counting_instructions {} {
    expr {$::meter eq "instructions"}
}

# Callgrind is some fifty times slower than the machine.
proc measured_size {workload} {
    if {![counting_instructions]} {
        return full
    }
    expr {[dict exists [workload_option $workload sizes] tenfold] ? "tenfold" : "small"}
}

# Like run, with a cost in seconds or instructions. Callgrind's profile stays in the directory.
proc metered_run {workload variant} {
    set size [measured_size $workload]
    if {![counting_instructions]} {
        set run [run $workload $size $variant]
        return [dict set run cost [dict get $run seconds]]
    }
    set run [run $workload $size $variant {
        valgrind --tool=callgrind --dump-instr=yes --callgrind-out-file=callgrind.out --log-file=log
    }]
    dict merge $run [figures [fileutil::cat [dict get $run directory]/log] {refs: +(\d+)} cost]
}

# Returns a run whose output equals the plain build's, and whose totals are right.
proc checked_run {workload variant} {
    set run [metered_run $workload $variant]
    set ::latest_runs($workload,$variant) $run
    try {
        expect_same output $run [any_run $workload plain]
        if {[dict get $::variants($variant) recorded]} {
            verify_totals $workload [measured_size $workload] $variant $run
        }
    } on error reason {
        unset ::latest_runs($workload,$variant)
        error "$variant: $reason"
    }
    return $run
}

# For sizes, which do not need to be measured side by side.
proc any_run {workload variant} {
    if {[info exists ::latest_runs($workload,$variant)]} {
        return $::latest_runs($workload,$variant)
    }
    checked_run $workload $variant
}

# Calls COMMAND on each of NAMES in turn, ROUNDS times over, so that a slow spell of the machine
# hits them all. COMMAND returns a cost, or nothing to sit a round out. Returns each least cost.
proc least_costs {names rounds command} {
    set least {}
    for {set round 0} {$round < $rounds} {incr round} {
        foreach name $names {
            set cost [uplevel 1 [list {*}$command $name]]
            if {$cost ne "" && (![dict exists $least $name] || $cost < [dict get $least $name])} {
                dict set least $name $cost
            }
        }
    }
    return $least
}

proc cost_of_turn {workload spent_variable variant} {
    upvar 1 $spent_variable spent
    if {[dict get $::variants($variant) peer] &&
        ([counting_instructions] || [dict get $spent $variant] > $::peer_seconds)} {
        return
    }
    set cost [dict get [checked_run $workload $variant] cost]
    dict set spent $variant [expr {[dict get $spent $variant] + $cost}]
    return $cost
}

# Returns a dict from each of VARIANTS to its least cost. Peers have no instruction counts: they
# work in other processes, or by signals.
proc compare {workload variants} {
    set rounds [expr {$::runs * [workload_option $workload repeats]}]
    set spent [concat {*}[lmap variant $variants {list $variant 0}]]
    least_costs $variants [expr {[counting_instructions] ? 1 : $rounds}] \
        [list cost_of_turn $workload spent]
}

# Runs VARIANTS all at once on one processor, so that the machine's changes of speed cancel out.
# Returns a dict from each to the median of its cost as a multiple of the first one's.
proc compare_at_once {workload variants} {
    if {[counting_instructions]} {
        return [compare $workload $variants]
    }
    set runs [lmap variant $variants {checked_run $workload $variant}]
    set rounds [expr {2 * $::runs + 1}]
    for {set round 0} {$round < $rounds} {incr round} {
        set started [lmap variant $variants run $runs {
            in_directory [dict get $run directory] {
                start_measuring [dict get $run command] [dict get $::variants($variant) environment]
            }
        }]
        set seconds [lmap each $started {dict get [finish_measuring $each] seconds}]
        foreach variant $variants cost $seconds {
            dict lappend ratios $variant [expr {$cost / [lindex $seconds 0]}]
        }
    }
    dict map {variant values} $ratios {lindex [lsort -real $values] $::runs}
}

# These give nothing for a variant without a cost, which the table shows as a dash.
proc slowdown {costs variant {base plain}} {
    if {[dict exists $costs $variant]} {
        expr {double([dict get $costs $variant]) / [dict get $costs $base]}
    }
}

proc added_cost {costs variant {scale 1}} {
    if {[dict exists $costs $variant]} {
        expr {([dict get $costs $variant] - [dict get $costs plain]) * $scale}
    }
}

# What memprof adds, in per cent of what heaptrack adds.
proc share_of_heaptrack {costs} {
    if {[dict exists $costs heaptrack]} {
        expr {100 * [added_cost $costs memprof] / [added_cost $costs heaptrack]}
    }
}

proc growth_percent {value base} {
    expr {100.0 * ($value - $base) / $base}
}
