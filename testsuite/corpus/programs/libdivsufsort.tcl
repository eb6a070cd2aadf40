# SPDX-License-Identifier: GPL-3.0-or-later
# OpenMP: libgomp's threads run functions that the compiler has outlined.
needs cmake
configure {cmake -B out -DUSE_OPENMP=ON}
build {make -C out bwt}
executable out/examples/bwt
setup {seq @N@ >input}
arguments {input output}
products output
ignore {[0-9.]+ sec}
sizes {small 20000 full 2000000}
threaded 1
heaptrack_fault {it does not count memalign}
