# SPDX-License-Identifier: GPL-3.0-or-later
# Assertions on shares of the time.

proc share-of {filter} {
    report-field complete
    set seconds [must-run jq "($filter) // 0" report.json]
    set whole [must-run jq {[.time_paths[].seconds] | add // 0} report.json]
    expr {$whole > 0 ? 100.0 * $seconds / $whole : -100}
}

proc check-share {what filter expected points} {
    set share [share-of $filter]
    check "$what is $expected% of the time" [expr {abs($share - $expected) <= $points}] "got $share%"
}

# KIND is self or total.
proc time-share-is {kind name expected {points 3}} {
    check-share "$kind time of $name" \
        "\[.functions\[\] | select(.name == \"$name\").${kind}_seconds\] | add" $expected $points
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
    check "$name has $expected s" [expr {abs($seconds - $expected) <= $tolerance}] "got $seconds"
}
