# SPDX-License-Identifier: GPL-3.0-or-later
# Finds the commands that a page of the manual shows, and runs them as a reader would.

set top [file dirname $srcdir]
set pages [list $top/README.md {*}[lsort [glob $top/doc/*.md]]]

# The lines of its indented and sh blocks that start as a command does.
proc commands-of {page} {
    set text [string map [list "\\\n" ""] [read-file $page]]
    regsub -all {```console\n(?:(?!```)[^\n]*\n)*```} $text "" text
    foreach {block lines} [regexp -all -inline {```sh\n(.*?)\n```} $text] {
        set text [string map [list $block [regsub -all -line ^ $lines "    "]] $text]
    }
    set programs {memprof|make|gcc|autoreconf|export|unset|arm-none-eabi-\w+|[.\w]*/[-./\w]+}
    set pattern "^    ((?:\\w+=\\S+ )*(?:$programs) .*)$"
    lmap {- command} [regexp -all -inline -line $pattern $text] {
        regsub {\s+# .*} $command ""
    }
}

# PREFACE is shell code to run first. A limit that fails is no fault of the manual.
proc check-command {command {preface ""}} {
    set result [run -timeout 900 sh -ec "$preface\n$command"]
    set allowed [expr {[regexp {^memprof (check|diff)} $command] ? {0 1} : 0}]
    check $command {[dict get $result status] in $allowed} $result
    dict get $result out
}

# For memprof's own long targets. The tests are running from the stage, so it is left alone.
proc in-build-directory {args} {
    return "cd '$::memprof_build'
        make() { command make -s -o all -o stage -o stage-firmware $args \"\$@\"; }"
}

proc write-script {name text} {
    file mkdir [file dirname $name]
    write-file $name "#!/bin/sh\n$text\n"
    file attributes $name -permissions +x
}
