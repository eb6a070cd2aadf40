# SPDX-License-Identifier: GPL-3.0-or-later
# Declares each file of programs/ as a program and a workload of the bench library.
set corpus_dir [file dirname [file normalize [info script]]]

# What a client's script calls @SEND@: it passes its input to the server, and prints the replies.
set send_command {socat -t 600 - UNIX-CONNECT:socket,retry=300,interval=0.1}

set runtime [file dirname $memprof]/../lib/libmemprof.so.1
recording_variant preloaded [list flavour plain launcher [list env LD_PRELOAD=$runtime]]
variant not-rebuilt [dict merge $variants(memprof-run) {flavour plain}]

# README.md describes the keys of a file.
set corpus_defaults {
    configure {} needs {} repeatable 1 forks 0 dlopens 0 crashes 0 brief_children 0 preloads 1
    heaptrack_fault {} set_aside 0
}

proc declare_corpus_program {file} {
    set name [file rootname [file tail $file]]
    set text [regsub -all -line {^#.*} [fileutil::cat $file] ""]
    set options [dict merge $::corpus_defaults [list package $name] \
        [string map [list @SEND@ $::send_command] $text]]
    set ::corpus($name) $options
    package_program corpus-$name [dict filter $options key package configure build executable]
    workload corpus-$name [dict merge [list program corpus-$name limit 900] \
        [dict remove $options package configure build executable needs]]
}

foreach file [glob -directory $corpus_dir/programs *] {
    declare_corpus_program $file
}

proc install_build_dependencies {names} {
    set list $::work_dir/corpus-packages
    fileutil::writeFile $list [join [lmap name $names {dict get $::corpus($name) needs}] \n]
    exec $::corpus_dir/../../build-aux/install-packages $list >@ stdout 2>@ stderr
}
