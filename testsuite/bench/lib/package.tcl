# SPDX-License-Identifier: GPL-3.0-or-later
# Builds a Debian source package with its own build system.

# Declares a program. Keys of RECIPE:
#   package     the source package
#   configure   a shell script, run once in a copy of its tree, with CC, CXX, CFLAGS and CXXFLAGS
#   build       another, which is run again to relink
#   executable  the file that this makes
proc package_program {name recipe} {
    program $name [list dict create package [dict get $recipe package] \
        builder [list build_package $name $recipe]]
}

proc build_environment {flavour} {
    set flags [concat -O2 -g [lindex $::flavours($flavour) 1]]
    list CC=[join [compiler_command c $flavour]] CXX=[join [compiler_command c++ $flavour]] \
        CFLAGS=$flags CXXFLAGS=$flags
}

proc run_build_step {environment script} {
    # A build may run programs of its own, and each would leave a capture.
    if {[catch {
        exec env -u MAKEFLAGS -u MAKELEVEL MEMPROF_RECORD=off {*}$environment sh -ec $script \
            < /dev/null >>& corpus.log
    }]} {
        error "the build failed; see [pwd]/corpus.log\n[exec tail corpus.log]"
    }
}

# What a dynamic link takes from the stage: the runtime's code is found when the program starts.
proc dynamic_link_digest {} {
    if {![info exists ::stage_digests(dynamic)]} {
        set files [fileutil::findByPattern $::stage -glob {memprof *.o *.specs}]
        set runtime [fileutil::findByPattern $::stage -glob libmemprof.so.*]
        set symbols [exec nm --dynamic --defined-only --just-symbols {*}[lsort $runtime]]
        set files [lmap file [lsort $files] {expr {[file isfile $file] ? $file : [continue]}}]
        set ::stage_digests(dynamic) [digest [list [digest_files $files] $symbols]]
    }
    return $::stage_digests(dynamic)
}

# Build systems record where they are, so unlike "cached" this works in the final directory.
proc build_package {name recipe flavour} {
    dict with recipe {}
    set environment [build_environment $flavour]
    set key [list $recipe $environment [exec {*}[dict get $::compilers c] --version]]
    set parent $::cache_dir/built/$name-$flavour
    set linked linked
    if {[is_instrumented $flavour]} {
        set parent $::work_dir/built/$name-$flavour
        lappend key [stage_digest compile]
        append linked -[dynamic_link_digest]
    }
    set directory $parent/[digest $key]
    if {![file exists $directory/configured]} {
        progress "configuring $name-$flavour"
        file delete -force [expr {[is_instrumented $flavour] ? $parent : $directory}]
        file mkdir $parent
        exec cp -a [source_package $package] $directory
        in_directory $directory {
            run_build_step $environment $configure
            exec touch configured
        }
    }
    prepare $directory $linked {
        exec find . -type f -newer configured \
            ( -executable -o -name *.la -o -name linked-* ) -delete
        run_build_step $environment $build
        fileutil::touch $linked
    }
    return $directory/$executable
}
