# SPDX-License-Identifier: GPL-3.0-or-later
# A garbage collector, which scans stacks and data segments, and write-protects its pages.
needs cmake
configure {cmake -B out -Dbuild_tests=ON -Denable_threads=OFF}
build {make -C out gctest}
executable out/gctest
# It checks itself, and then prints figures that depend on addresses.
ignore {[0-9]+}
heaptrack_fault {the forked child waits for its lock at exit}
