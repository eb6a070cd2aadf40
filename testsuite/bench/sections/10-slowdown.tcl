# SPDX-License-Identifier: GPL-3.0-or-later

variant off {flavour memprof environment {MEMPROF_RECORD off}}

proc slowdown_cells {workload {default_goal ""} {heap_goal ""} {share_goal ""}} {
    set costs [compare $workload {plain memprof heap off gprof heaptrack}]
    list [cost_cell [dict get $costs plain]] \
        [cell %.2f [slowdown $costs memprof] $default_goal] \
        [cell %.2f [slowdown $costs heap] $heap_goal] \
        [cell %.2f [slowdown $costs off] 1.05] \
        [cell %.2f [slowdown $costs gprof]] \
        [cell %.2f [slowdown $costs heaptrack]] \
        [cell %.1f%% [share_of_heaptrack $costs] $share_goal]
}

section slowdown {
    title "Slowdown"
    text {
        Cost as a multiple of the plain build's. The last column is what the default mode adds, as
        a share of what heaptrack adds.
    }
    columns {Plain Default `mode=heap` "Recording off" gprof heaptrack Share}
    rows {
        lua-calls {"Lua calls" 1.08 1.03}
        sqlite {SQLite 1.08 1.03}
        json {JSON 1.10 "" 10}
        lua-trees {"Lua trees" 1.33 "" 10}
        tcc {TinyCC 1.08}
        astyle {"Artistic Style"}
    }
    cells slowdown_cells
}
