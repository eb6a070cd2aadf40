# SPDX-License-Identifier: GPL-3.0-or-later
# Threaded C++, built by CMake. Its compaction thread is still running at exit.
needs {cmake libgmock-dev libgtest-dev libsnappy-dev}
configure {
    cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo -DLEVELDB_BUILD_TESTS=OFF -DHAVE_TCMALLOC=OFF
}
build {make -C out db_bench}
executable out/db_bench
arguments {--db=db --benchmarks=fillrandom,compact,readrandom,readseq --num=@N@}
ignore { *[0-9.]+ (micros/op;|MB/s)|Date: [^\n]*}
sizes {small 10000 full 150000}
threaded 1
repeatable 0
