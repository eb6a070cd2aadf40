# SPDX-License-Identifier: GPL-3.0-or-later
# GCC 12's C compiler proper, built by its own makefiles, compiling SQLite.

set cc1_flags [setting CC1_FLAGS -O2]

proc gcc_tree {} {
    set package /usr/src/gcc-12
    set tree $::cache_dir/gcc-12
    file mkdir $tree
    prepare $tree unpacked {
        set archive [lindex [glob -nocomplain $package/gcc-12*.tar.xz] 0]
        if {$archive eq ""} {
            error "GCC's source is missing; install the package gcc-12-source"
        }
        exec tar -xf $archive --strip-components=1 --exclude=gcc/testsuite --exclude=libgo
        # Debian empties the manuals, and the build compares one of them with its own output.
        exec patch -p2 < $package/debian/patches/gcc-gfdl-build.diff
        fileutil::touch unpacked
    }
    return $tree
}

# Builds take half an hour, so they are all kept, and other build trees find them. With CC1_KEEP,
# the newest finished one stands for that of another plugin.
proc cc1_directory {flavour settings} {
    set parent $::cache_dir/built/cc1-$flavour
    if {![is_instrumented $flavour]} {
        return $parent/[digest $settings]
    }
    append parent /[digest [list $::compilers $::cc1_flags]]
    set finished [lmap last [glob -nocomplain $parent/*/gcc/cc1-checksum.o] {
        list [file mtime $last] [file dirname [file dirname $last]]
    }]
    if {[setting CC1_KEEP 0] && [llength $finished]} {
        return [lindex [lsort -integer -index 0 $finished] end 1]
    }
    return $parent/[lindex [stage_digest compile] 1]
}

# An interrupted build goes on where it stopped, and a new runtime only relinks it.
proc build_cc1 {flavour} {
    lassign $::flavours($flavour) instrumented flags
    set compilers [list CC=[compiler_command c $flavour] CXX=[compiler_command c++ $flavour]]
    set settings [list {*}$compilers \
        CFLAGS=[concat $::cc1_flags $flags] CXXFLAGS=[concat $::cc1_flags $flags]]
    set directory [cc1_directory $flavour $settings]
    file mkdir $directory
    set linked [expr {$instrumented ? "linked-[digest [stage_digest link]]" : "program"}]
    # The build runs programs of its own, and each would leave a capture.
    set quietly {env -u MAKEFLAGS MEMPROF_RECORD=off}
    set tree [gcc_tree]
    try {
        prepare $directory Makefile {
            exec {*}$quietly $tree/configure {*}$settings --disable-bootstrap \
                --enable-languages=c --disable-multilib --disable-lto --disable-plugin \
                --disable-analyzer --disable-nls --with-system-zlib --without-isl \
                --without-zstd >& log
        }
        prepare $directory $linked {
            file delete gcc/cc1 {*}[glob -nocomplain linked-*]
            exec {*}$quietly make -j[setting JOBS [exec nproc]] all-gcc TARGET-gcc=cc1 \
                MAKEINFO=true {*}$compilers >>& log
            exec ln -sf gcc/cc1 program
            fileutil::touch $linked
        }
    } trap CHILDSTATUS {} {
        error "building cc1 failed; see $directory/log\n[exec tail $directory/log]"
    }
    return $directory/program
}

program cc1 {list builder build_cc1}

proc preprocessed_sqlite {} {
    set source [sqlite_tree]/sqlite3.c
    set compiler [dict get $::compilers c]
    set directory [cached shared sqlite3.i [list $compiler [digest_files $source]] {
        exec {*}$compiler -O2 -E -P $source -o sqlite3.i
    }]
    return $directory/sqlite3.i
}

workload cc1 {
    program cc1
    arguments {-quiet -w -fpreprocessed @N@ sqlite3.i -o sqlite3.s}
    sizes {small -O0 full -O2}
    inputs {list [preprocessed_sqlite]}
    products sqlite3.s
}
