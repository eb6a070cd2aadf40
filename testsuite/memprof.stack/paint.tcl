# SPDX-License-Identifier: GPL-3.0-or-later
# Painting on the plain build judges stack peaks.

# Builds the program with PAINT, and returns what it prints: names of stacks, each with its depth.
proc painted-depths {args} {
    # A board's flags may name a transport, which the plain build has no use for.
    file mkdir plain-libraries
    write-file plain-libraries/libmemprof-semihost.a "/* empty */"
    compile-plain -DPAINT -Lplain-libraries {*}[lsearch -all -inline -not -glob $args -fplugin-arg-*] -o plain
    some [concat {*}[regexp -all -inline -line {^\w+ \d+$} [dict get [run-program plain] out]]]
}

# A peak may be too high by a further EXCESS bytes.
proc peaks-are-near {painted {excess 0}} {
    foreach thread [report-field threads] {
        set peaks([dict get $thread name]) [dict get $thread stack_peak_bytes]
    }
    foreach {name bytes} $painted {
        verbose -log "stack $name: reported $peaks($name), painted $bytes"
        set error [expr {$peaks($name) - $bytes}]
        check "$name is within 64 bytes or 10% of its paint" \
            {max(-$error, $error - $excess) <= max(64, $bytes / 10)} "reported $peaks($name), painted $bytes"
    }
    jq-true {all(.threads[]; ([.stack_peak_frames[].bytes] | add // 0) == .stack_peak_bytes)}
}
