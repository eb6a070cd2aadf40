# SPDX-License-Identifier: GPL-3.0-or-later
# Assertions on shares of the time.

# The bounds allow for a sample at every tick of the kernel's. A program that shares its processor
# misses some, so these tests go before the other jobs, if the user may ask for that.
if {[board-has linux]} {
    catch {exec renice -15 -p [pid]}
}

proc share-of {filter} {
    report-field complete
    lassign [must-run jq "(\[.time_paths\[\].seconds\] | add // 0), (\[$filter\] | add // 0)" \
        report.json] whole seconds
    expr {$whole > 0 ? 100.0 * $seconds / $whole : -100}
}

# The log has every figure, so that repeated runs show how close to its bound each one comes.
proc check-near {what got expected tolerance} {
    verbose -log "near: $::test_name: $what: got $got, wanted $expected within $tolerance"
    check $what {abs($got - $expected) <= $tolerance}
}

proc check-share {what filter expected points} {
    set share [share-of $filter]
    check-near "$what is $expected% of the time" $share $expected $points
}

# KIND is self or total.
proc time-share-is {kind name expected {points 3}} {
    check-share "$kind time of $name" \
        "\[.functions\[\] | select(.name == \"$name\").${kind}_seconds\] | add" $expected $points
}

# Likewise for total time, without the runtime's own. How long that takes depends on the machine.
proc program-share-is {name expected points} {
    lassign [lmap each [list $name (memprof)] {
        share-of ".functions\[\] | select(.name == \"$each\").total_seconds"
    }] share own
    check-near "$name has $expected% of the program's time" \
        [expr {100 * $share / (100 - $own)}] $expected $points
}

# FRAMES, innermost first, are matched whole. A frame is NAME or NAME:LINE.
proc path-share-is {frames expected {points 3}} {
    set pattern [join [lmap frame $frames {
        expr {[string match *:* $frame] ? $frame : "$frame:\[0-9\]+"}
    }]]
    check-share "path $frames" "\[.time_paths\[\] | select(.frames |
        map(\"\\(.function):\\(.line)\") | join(\" \") | test(\"^$pattern$\")).seconds\] | add" \
        $expected $points
}

proc seconds-are {expected tolerance} {
    jq-true "\[.time_paths\[\].seconds\] | add - $expected | fabs <= $tolerance"
}

# For parts/sleeps.c.
proc check-user-time-split {} {
    foreach {name share} {most 70 some 20 least 10} {
        time-share-is self $name $share
    }
    scan-report {user time}
}

proc function-seconds-are {name expected tolerance} {
    report-field complete
    set seconds [must-run jq "\[.functions\[\] | select(.name == \"$name\").total_seconds\] |
        add // 0" report.json]
    check-near "$name has $expected s" $seconds $expected $tolerance
}
