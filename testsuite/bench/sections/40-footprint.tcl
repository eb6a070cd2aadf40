# SPDX-License-Identifier: GPL-3.0-or-later

proc resident {workload variant} {
    dict get [any_run $workload $variant] resident
}

# The kernel's figure varies by some hundred kB from run to run, which matters in a small process.
proc least_resident {workload variants} {
    least_costs $variants $::runs [list apply {{workload variant} {
        dict get [checked_run $workload $variant] resident
    }} $workload]
}

proc startup_cells {measure} {
    set variants {plain memprof gprof heaptrack}
    lassign [switch $measure {
        time {list [compare empty $variants] 1e3 "%.2f ms"}
        resident {list [least_resident empty $variants] 1e-6 "%.2f MB"}
    }] costs scale format
    list [cell $format [expr {[dict get $costs plain] * $scale}]] \
        [cell $format [added_cost $costs memprof $scale] 1] \
        {*}[lmap peer {gprof heaptrack} {cell $format [added_cost $costs $peer $scale]}]
}

section startup {
    title "Start-up and exit"
    text "A program whose `main` returns at once."
    columns {Plain "memprof adds" "gprof adds" "heaptrack adds"}
    rows {
        time {"CPU time"}
        resident {"Resident memory"}
    }
    cells startup_cells
    meters time
}

proc memory_cells {workload {goal ""}} {
    set plain [resident $workload plain]
    list [cell "%.1f MB" [expr {$plain / 1e6}]] \
        [cell %.0f%% [growth_percent [resident $workload memprof] $plain] $goal] \
        [cell %.0f%% [growth_percent [resident $workload heaptrack] $plain]]
}

section memory {
    title "Resident memory"
    text "The peak of the largest process. With heaptrack, that may be its interpreter."
    columns {Plain "memprof adds" "heaptrack adds"}
    rows {
        lua-trees {"Lua trees" 30}
        sqlite {SQLite}
        json {JSON}
        tcc {TinyCC}
        astyle {"Artistic Style"}
    }
    cells memory_cells
    meters time
}

proc text_bytes {program flavour} {
    regexp -line {^\.text +(\d+)} [exec size -A [build $program $flavour]] -> bytes
    return $bytes
}

proc text_cells {program} {
    set plain [text_bytes $program plain]
    list [kilobytes_cell $plain] {*}[lmap {flavour goal} {memprof 45 heap "" gprof ""} {
        cell %.0f%% [growth_percent [text_bytes $program $flavour] $plain] $goal
    }]
}

section text {
    title "Code size"
    text "Growth of the executable's `.text` section. The runtime is a shared library."
    columns {Plain Default `mode=heap` gprof}
    rows {
        lua {Lua}
        sqlite {SQLite}
        json {JSON}
        tcc {TinyCC}
        astyle {"Artistic Style"}
    }
    cells text_cells
}
