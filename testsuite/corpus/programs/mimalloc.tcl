# SPDX-License-Identifier: GPL-3.0-or-later
# An allocator that replaces malloc, under its own test of threads that free each other's blocks.
needs cmake
configure {
    cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_C_FLAGS=-DUSE_STD_MALLOC \
        -DMI_BUILD_STATIC=OFF -DMI_BUILD_OBJECT=OFF
}
build {make -C out mimalloc-test-stress}
executable out/mimalloc-test-stress
arguments {4 @N@ 2}
sizes {small 10 full 600}
threaded 1
