# SPDX-License-Identifier: GPL-3.0-or-later
# A parser with generated scanners, which allocates through a table of pointers.
needs cmake
configure {cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMARK_TESTS=OFF -DCMARK_SHARED=OFF}
build {make -C out cmark_exe}
executable out/src/cmark
setup {for i in $(seq @N@); do cat "$source/test/spec.txt"; done >input.md}
arguments {--smart input.md}
sizes {small 1 full 100}
