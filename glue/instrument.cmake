# SPDX-License-Identifier: 0BSD
# Instruments a whole project without a change to its files:
#   cmake -DCMAKE_PROJECT_INCLUDE=PREFIX/share/cmake/memprof/instrument.cmake ...
set(memprof_DIR "${CMAKE_CURRENT_LIST_DIR}")
find_package(memprof REQUIRED COMPONENTS instrument)
