# SPDX-License-Identifier: GPL-3.0-or-later
# Painting on the plain build judges the stack peaks of firmware.

# Returns what the build with PAINT prints: names of stacks, each with its depth.
proc painted-depths {args} {
    # The board's flags name a transport, which the plain build has no use for.
    file mkdir plain-libraries
    write-file plain-libraries/libmemprof-semihost.a "/* empty */"
    compile-plain -DPAINT -Lplain-libraries {*}$args -o plain
    set result [run -timeout 30 {*}[board-setting memprof,emulator] plain]
    some [concat {*}[regexp -all -inline -line {^\w+ \d+$} [read-file serial.bin]]]
}

# Not on every processor is it known what probes add to a frame. A task's peak has room for a switch
# at its deepest, and FreeRTOS's paint misses the 32 bytes of registers that hold paint themselves.
proc peaks-are-near {painted {most_growth 0}} {
    foreach {name bytes} $painted {
        lassign [must-run jq -r ".threads\[\] | select(.name == \"$name\") |
            .stack_peak_bytes, (.stack_peak_frames | length), .kind" report.json] peak frames kind
        set error [expr {max(64, $bytes / 10)}]
        set extra [expr {$most_growth * $frames + ($kind eq "task" ? 48 : 0)}]
        check "$name is near its paint" {$bytes - $error <= $peak && $peak <= $bytes + $error + $extra} \
            "reported $peak, painted $bytes"
    }
    jq-true {all(.threads[]; ([.stack_peak_frames[].bytes] | add // 0) == .stack_peak_bytes)}
}
