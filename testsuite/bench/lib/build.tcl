# SPDX-License-Identifier: GPL-3.0-or-later
# Compiles and links the programs.

# Declares a program. BODY runs on first use and returns a dict of: sources, and optionally
# language (c or c++), flags, libraries, and main (the source that stays out of a shared library).
# A program with its own build system has only builder, a command from a flavour to the program,
# and perhaps package, its Debian source package.
proc program {name body} {
    set ::program_bodies($name) $body
}

proc program_description {name} {
    if {![info exists ::programs($name)]} {
        set ::programs($name) [dict merge \
            {language c flags {} libraries {} main {} builder {} package {}} \
            [apply [list {} $::program_bodies($name)]]]
    }
    return $::programs($name)
}

# Declares a way to compile, by whether it goes through "memprof cc" and by its flags.
proc flavour {name instrumented flags} {
    set ::flavours($name) [list $instrumented $flags]
}
flavour plain 0 {}
flavour gprof 0 -pg
flavour memprof 1 {}
flavour heap 1 -fplugin-arg-memprof-mode=heap

proc is_instrumented {flavour} {
    lindex $::flavours($flavour) 0
}

proc compiler_command {language flavour} {
    concat [expr {[is_instrumented $flavour] ? [list $::memprof cc] : ""}]  [dict get $::compilers $language]
}

proc compiler_driver {language flavour} {
    list {*}[compiler_command $language $flavour] -O2 -g {*}[lindex $::flavours($flavour) 1]
}

# Objects depend on the plugin and headers, but only links depend on the runtime and the command.
proc stage_digest {step} {
    if {![info exists ::stage_digests($step)]} {
        set files [lsort [fileutil::find $::stage {file isfile}]]
        if {$step eq "compile"} {
            set files [lsearch -all -inline -regexp $files {/(?!libmemprof)[^/]*\.(so|h|specs)$}]
        }
        set ::stage_digests($step) [list $::stage [digest_files $files]]
    }
    return $::stage_digests($step)
}

# Returns the linked program. LINKAGE is dynamic, static, or shared for a program whose code is in
# a shared library. The directory of its objects is left in ::objects_of(PROGRAM_FILE).
proc build {name flavour {linkage dynamic}} {
    if {[info exists ::built($name,$flavour,$linkage)]} {
        return $::built($name,$flavour,$linkage)
    }
    set description [program_description $name]
    dict with description {}
    if {$builder ne ""} {
        return [{*}$builder $flavour]
    }
    set compiler [dict get $::compilers $language]
    set driver [compiler_driver $language $flavour]
    set place shared
    set compile_key [set link_key {}]
    if {[is_instrumented $flavour]} {
        set place private
        set compile_key [stage_digest compile]
        set link_key [stage_digest link]
    }

    set pic [expr {$linkage eq "shared" ? "-fPIC" : ""}]
    lappend compile_key [exec {*}$compiler --version] $driver $pic $flags [digest_files $sources]
    set object_dir [cached $place $name-$flavour$pic.o $compile_key {
        exec {*}$driver {*}$pic {*}$flags -c {*}$sources 2>@1
    }]

    lappend link_key $object_dir $libraries
    set directory [cached $place $name-$flavour-$linkage $link_key {
        set objects [lsort [glob -directory $object_dir *.o]]
        link_$linkage $driver $objects $object_dir/[file rootname $main].o $libraries
    }]
    set ::objects_of($directory/program) $object_dir
    set ::built($name,$flavour,$linkage) $directory/program
}

proc link_dynamic {driver objects main_object libraries} {
    exec {*}$driver -o program {*}$objects {*}$libraries 2>@1
}

proc link_static {driver objects main_object libraries} {
    link_dynamic [list {*}$driver -static] $objects $main_object $libraries
}

proc link_shared {driver objects main_object libraries} {
    set members [lsearch -all -inline -not -exact $objects $main_object]
    exec {*}$driver -shared -o libprogram.so {*}$members {*}$libraries 2>@1
    link_dynamic $driver $main_object $main_object [list -L. -lprogram {-Wl,-rpath,$ORIGIN}]
}
