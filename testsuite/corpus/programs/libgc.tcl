# SPDX-License-Identifier: GPL-3.0-or-later
# A garbage collector, which scans stacks and data segments, and write-protects its pages.
needs cmake
configure {cmake -B out -Dbuild_tests=ON -Denable_threads=OFF}
build {make -C out cordtest}
executable out/cordtest
