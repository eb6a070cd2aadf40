# SPDX-License-Identifier: GPL-3.0-or-later
# A small program whose work is in its shared library, built by a plain makefile.
build {make bzip2 CC="$CC" LDFLAGS="-Wl,-rpath,$PWD"}
executable bzip2
setup {for i in $(seq @N@); do cat "$source"/*.c; done >input}
arguments {--keep input}
products input.bz2
sizes {small 1 full 40}
