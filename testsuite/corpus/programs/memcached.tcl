# SPDX-License-Identifier: GPL-3.0-or-later
# A server with worker threads and libevent's callbacks, which cuts its items from slabs.
needs {libevent-dev socat}
configure {./configure --disable-docs --disable-extstore --disable-dependency-tracking}
build {make memcached}
executable memcached
setup {
    awk 'BEGIN {
        for (i = 0; i < @N@; i++) {
            value = sprintf("%0" i % 300 + 1 "d", i)
            printf "set key%d 0 0 %d noreply\r\n%s\r\n", i % 50021, length(value), value
            if (i % 20 == 0)
                printf "get key%d\r\n", i * 7 % 50021
        }
    }' >requests
}
arguments {-s socket -t 4 -u root --enable-shutdown}
client {
    for connection in 1 2 3 4; do @SEND@ <requests; done
    printf 'shutdown graceful\r\n' | @SEND@
}
sizes {small 2000 full 200000}
threaded 1
repeatable 0
set_aside 1
