# SPDX-License-Identifier: GPL-3.0-or-later

# A jq filter for one figure of a function's trace.
proc traced {name key} {
    return "(\[.functions\[\] | select(.name == \"$name\") | .traced.$key\] | add)"
}

# Likewise, for its total time in the paths.
proc total {name} {
    return "(.functions\[\] | select(.name == \"$name\").total_seconds)"
}

proc timed-calls-are {args} {
    foreach {name count} $args {
        jq-is [traced $name calls] $count
    }
}

# A busy machine can only lengthen a wait, so these are the bounds that always hold.
proc lasts-at-least {name key seconds} {
    jq-true "[traced $name $key] >= $seconds * 0.99"
}

proc lies-within {inner outer} {
    jq-true "[traced $inner total_seconds] <= [traced $outer total_seconds]"
}

# Evaluates FILTER on the exported timeline. In it, call(NAME) is the first such call, with its end.
proc timeline-shows {filter args} {
    report-field complete
    must-run $::memprof export --format trace -o timeline.json {*}$args {*}$::report_arguments
    set prelude {.traceEvents | def call(name): first(.[] | select(.ph == "X" and .name == name))
        | .end = .ts + .dur;
        def within(outer): .ts >= outer.ts and (.end // .ts) <= outer.end + 0.001;}
    check-equal "timeline: [regsub -all {\s+} $filter " "] $args" \
        [must-run jq "$prelude $filter" timeline.json] true
}

# As a viewer meets the calls of these NAMES: by time, and then by their place in the file.
proc calls-begin-in-order {names args} {
    set list "\[\"[join $names {", "}]\"\]"
    timeline-shows "sort_by(.ts) | map(select(.ph == \"X\").name | select(IN($list\[\]))) == $list" \
        {*}$args
}
