# SPDX-License-Identifier: GPL-3.0-or-later
# A program that confines itself with a seccomp filter, and a library built by libtool.
needs {libseccomp-dev zlib1g-dev}
configure {
    ./configure --enable-libseccomp --disable-dependency-tracking --disable-maintainer-mode \
        --disable-bzlib --disable-xzlib --disable-zstdlib --disable-lzlib
}
build {make -C src magic.h file LDFLAGS=-no-install}
executable src/file
setup {
    cp -r "$source/tests" "$source/magic/Magdir" .
    [ -n "@N@" ] && rounds=1 || rounds=20
    for i in $(seq $rounds); do ls tests/*.testfile; done >names
}
arguments {@N@ --magic-file Magdir --files-from names}
# The filter would kill Valgrind.
sizes {small --no-sandbox full {}}
heaptrack_fault {its 64 frames end inside the recursion of regcomp}
