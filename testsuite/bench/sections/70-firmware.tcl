# SPDX-License-Identifier: GPL-3.0-or-later

set firmware_board [file dirname $bench_dir]/boards/bare
set firmware_flags [list -mcpu=cortex-m3 -mthumb -Os --specs=nano.specs -I$firmware_board \
    -I[file dirname $bench_dir]/include]
set firmware_link_flags [list $firmware_board/cortex-m.c -o program -nostartfiles \
    --specs=nosys.specs -T $firmware_board/sections.ld \
    -Wl,-e,Reset_Handler,--gc-sections,--build-id,-Map=map,--no-warn-rwx-segments \
    -Wl,--defsym=board_flash=0,--defsym=board_ram=0x20000000 \
    -Wl,--defsym=board_ram_size=0x400000,--defsym=board_stack_size=0x10000]
set firmware_emulator {timeout 120 qemu-system-arm -M mps2-an385 -nic none -display none
    -monitor none -serial stdio -semihosting -icount shift=0,sleep=off -kernel}
set firmware_variants {
    plain {}
    totals {}
    events -DEVENTS
    semihost -lmemprof-semihost
    heap -fplugin-arg-memprof-mode=heap
    minimal {-fplugin-arg-memprof-mode=heap -DMINIMAL}
    instrument-functions -finstrument-functions
}

proc firmware_compiler {variant} {
    set driver [expr {$variant in {plain instrument-functions} ? "" : [list $::memprof cc]}]
    list {*}$driver arm-none-eabi-gcc {*}$::firmware_flags -I$::stage/lib/memprof/include \
        {*}[dict get $::firmware_variants $variant]
}

proc require_firmware_stage {} {
    require_tools arm-none-eabi-gcc gcc-arm-none-eabi qemu-system-arm qemu-system-arm
    if {![file exists $::stage/lib/arm-none-eabi/none/thumb/v7-m/nofp/libmemprof.a]} {
        error "memprof is not staged for arm-none-eabi; run 'make bench' in the build directory"
    }
}

# Returns a directory with the program and its link map.
proc link_firmware {source variant} {
    require_firmware_stage
    set source $::bench_dir/workloads/$source
    cached private [file tail $source]-$variant [list [stage_digest link] [digest_files $source]] {
        exec {*}[firmware_compiler $variant] -fdata-sections $source {*}$::firmware_link_flags \
            {*}[expr {$variant eq "minimal" ? "-lmemprof-minimal" : ""}] 2>@1
    }
}

proc instruction_counts {variant} {
    set directory [link_firmware firmware-costs.c $variant]
    exec {*}$::firmware_emulator $directory/program </dev/null 2>/dev/null
}

# GOALS has the variants that a goal applies to.
proc added_instruction_cells {name events goals} {
    set plain [dict get [instruction_counts plain] $name]
    lmap variant {totals events minimal} {
        set added [expr {double([dict get [instruction_counts $variant] $name] - $plain) / $events}]
        cell %.0f $added [expr {[dict exists $goals $variant] ? [dict get $goals $variant] : ""}]
    }
}

section firmware-instructions {
    title "Firmware: instructions"
    text "Instructions added on a Cortex-M3 at `-Os`, counted under QEMU's `-icount`. Calls are the\
        mean over 8 call sites in a table of the default size. Allocation events are the mean of a\
        `malloc` and a `free` of newlib-nano, in steady state, with no clock and nothing being sent."
    columns {Totals Events "Minimal (`mode=heap`)"}
    rows {
        leaf {"A call of a leaf" 8 {totals 25 events 25 minimal 25}}
        inner {"A call of any other function" 8 {totals 25 events 25 minimal 25}}
        busy {"The same with three call sites" 8
            {totals 25 events 25 minimal 25}}
        tail {"A call that ends in a tail call of a leaf: two calls" 1
            {totals 50 events 50 minimal 50}}
        late-tail {"The same after another call" 1 {}}
        pair {"An allocation event" 2 {totals 165 events 165 minimal 165}}
        wrapped {"The same through a wrapper function, with its probes" 2 {}}
    }
    cells added_instruction_cells
}

# The bytes that the link took from the runtime, and the layout, in sections that match PATTERN.
proc runtime_bytes {source variant pattern} {
    set map [fileutil::cat [link_firmware $source $variant]/map]
    set map [string range $map [string first "\nLinker script and memory map" $map] end]
    set bytes 0
    foreach {- name size file} [regexp -all -inline {\n (\.\S+)\s+0x\w+ +(0x\w+) (\S+)} $map] {
        if {[regexp $pattern $name] && $name ne ".bss.memprof_storage" &&
            ([string match */libmemprof* $file] || [regexp {memprof_layout} $name])} {
            incr bytes $size
        }
    }
    return $bytes
}

proc runtime_size_cells {row source variant flash_goal ram_goal} {
    list [cell %d [runtime_bytes $source $variant {^\.(text|rodata|data|init_array)}] $flash_goal] \
        [cell %d [runtime_bytes $source $variant {^\.(data|bss)}] $ram_goal]
}

section firmware-size {
    title "Firmware: the runtime's size"
    text "Bytes on a Cortex-M3, linked with `--gc-sections`. The first three programs only call\
        `malloc` and `free`, and the minimal one `memprof_flush`. The last two have a transport, and\
        add `calloc`, `realloc`, a declared heap, tags, markers, tasks and a clock. Sampling and\
        coverage are not linked. The array of `MEMPROF_RAM` bytes is not counted."
    columns {Flash "Fixed RAM"}
    rows {
        minimal {"Minimal" firmware-size.c minimal 2252 300}
        in-ram {"Default, without a transport" firmware-plain.c totals 5435 ""}
        sent {"Default, with semihosting" firmware-plain.c semihost 5546 ""}
        totals {"Everything, with totals" firmware-size.c totals 6758 ""}
        events {"Everything, with events" firmware-size.c events 6758 ""}
    }
    cells runtime_size_cells
}

proc lua_firmware_text {variant} {
    require_firmware_stage
    set sources [dict get [program_description lua] sources]
    set key [list [stage_digest compile] [digest_files $sources]]
    set objects [glob -directory [cached private lua-firmware-$variant $key {
        exec {*}[firmware_compiler $variant] -w -c {*}$sources 2>@1
    }] *.o]
    set bytes 0
    foreach {- size} [regexp -all -inline -line {^\.text\S* +(\d+)} [exec size -A {*}$objects]] {
        incr bytes $size
    }
    return $bytes
}

proc firmware_growth_cells {row} {
    set plain [lua_firmware_text plain]
    list [kilobytes_cell $plain] {*}[lmap {variant goal} {totals 15 heap 15 instrument-functions ""} {
        cell %.1f%% [growth_percent [lua_firmware_text $variant] $plain] $goal
    }]
}

section firmware-text {
    title "Firmware: code size"
    text "Growth of the objects' `.text` on a Cortex-M3 at `-Os`, without the runtime."
    columns {Plain Default `mode=heap` `-finstrument-functions`}
    rows {lua-firmware {Lua}}
    cells firmware_growth_cells
}
