# SPDX-License-Identifier: GPL-3.0-or-later
# A server with background threads and a Lua interpreter, which uses malloc_usable_size.
needs socat
build {make -C src redis-server CC="$CC" MALLOC=libc OPTIMIZATION=-O2 USE_SYSTEMD=no}
executable src/redis-server
setup {
    awk 'BEGIN {
        for (i = 0; i < @N@; i++) {
            k = i * 7919 % 100003
            print "SET key" k, i "\nGET key" i "\nLPUSH list" k % 50, i
            print "ZADD ranks", k, "member" i "\nHSET hash" k % 500, "field" k, i
        }
        print "EVAL \"return redis.call(ARGV[1], KEYS[1], 0, 9)\" 1 ranks ZRANGE"
        print "EVAL \"return {pcall(error, 7)}\" 0\nUNLINK ranks\nDBSIZE"
    }' >requests
}
arguments {--port 0 --unixsocket socket --save {} --logfile log}
client {
    { cat requests; echo 'DEBUG SLEEP 0'; } | @SEND@
    echo SHUTDOWN | @SEND@
}
sizes {small 2000 full 150000}
threaded 1
repeatable 0
set_aside 1
