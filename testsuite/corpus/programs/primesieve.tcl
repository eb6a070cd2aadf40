# SPDX-License-Identifier: GPL-3.0-or-later
# C++ tasks of std::async, with templates that are inlined deeply and a pool for their buckets.
needs cmake
configure {cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo -DBUILD_SHARED_LIBS=OFF}
build {make -C out primesieve}
executable out/primesieve
arguments {1e14 --dist=@N@ --threads=2 --size=64 --quiet}
sizes {small 1e6 full 2e9}
threaded 1
repeatable 0
set_aside 1
