# SPDX-License-Identifier: GPL-3.0-or-later
# Programs that go on running while a test looks at them.

# Runs BODY while COMMAND runs, and then ends that by closing its input. The first line that it
# prints is in the variable greeting.
proc while-running {command body} {
    upvar greeting greeting
    set ::program [open |[list timeout 120 {*}$command 2>@1] r+]
    try {
        fconfigure $::program -buffering line
        gets $::program greeting
        uplevel $body
    } finally {
        chan close $::program write
        set rest [read $::program]
        check "the program ends well" {![catch {close $::program} message]} $rest
    }
}

# Returns once the program has answered, and so is idle again.
proc tell {line} {
    puts $::program $line
    gets $::program
}

# Each bound is in MiB.
proc census-has {moment args} {
    foreach {part least most} $args {
        set size [expr {[report-field resident $moment $part] / 1048576.0}]
        check "$moment $part is from $least to $most MiB" {$least <= $size && $size <= $most} \
            [report-field resident $moment]
    }
}

proc is-close {what got wanted} {
    check $what {abs($got - $wanted) <= $wanted / 20} "got $got, wanted $wanted"
}
