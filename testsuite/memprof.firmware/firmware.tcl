# SPDX-License-Identifier: GPL-3.0-or-later
# Assertions for the firmware tests.

# The number that the program wrote with board_print_number.
proc printed {name {output ""}} {
    if {$output eq ""} {
        set output $::case(output)
    }
    if {![regexp -line "^$name (\\d+)" $output - number]} {
        error "the program did not print '$name': $output"
    }
    return $number
}

proc variant-has {word} {
    string match *$word* $::case(variant)
}

proc counts-calls {} {
    expr {![variant-has mode=heap]}
}

# Of its frames that have probes.
proc stack-is {name frames least most} {
    foreach thread [report-field threads] {
        if {[dict get $thread name] eq $name} {
            set probed [lmap frame [dict get $thread stack_peak_frames] {
                expr {[dict exists $frame without_probes] ? [continue] : $frame}
            }]
            set bytes [tcl::mathop::+ {*}[lmap frame $probed {dict get $frame bytes}]]
            check "$name's stack has the right depth" {$least <= $bytes && $bytes <= $most} \
                "$bytes is not from $least to $most"
            check "$name's stack is {$frames}" \
                {[frames-match $probed $frames]} $thread
            return
        }
    }
    check "there is a thread named $name" 0 [report-field threads]
}
