# SPDX-License-Identifier: GPL-3.0-or-later
# A master that forks a worker and is stopped by a signal. It takes its memory from pools.
needs {libpcre2-dev socat zlib1g-dev}
configure {
    ./configure --with-cc="$CC" --with-cc-opt="$CFLAGS" --with-threads --without-http-cache \
        $(printf -- '--without-http_%s_module ' proxy fastcgi uwsgi scgi grpc memcached ssi)
}
build {make -f objs/Makefile binary}
executable objs/nginx
setup {
    mkdir html
    cp "$source/html/index.html" html
    cat >nginx.conf <<END
        daemon off; user root; pid pid; events {}
        http {
            access_log off; client_body_temp_path body; keepalive_requests 10000000;
            server { listen unix:socket; rewrite ^/page/[0-9]+\$ /index.html; }
        }
END
    seq -f 'GET /page/%.0f HTTP/1.1|Host: corpus|Accept: */*|' @N@ | tr '|' '\n' >requests
    printf 'GET /absent HTTP/1.1\nHost: corpus\nConnection: close\n\n' >>requests
}
arguments {-p . -c nginx.conf -e log}
client {
    @SEND@,shut-none <requests
    kill -QUIT "$(cat pid)"
}
ignore {(Date|Last-Modified|ETag): [^\r]*}
sizes {small 500 full 60000}
threaded 1
repeatable 0
forks 1
