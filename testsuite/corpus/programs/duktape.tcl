# SPDX-License-Identifier: GPL-3.0-or-later
# An interpreter with reference counts and a cycle collector, whose coroutines switch by longjmp.
build {make -f Makefile.cmdline CC="$CC $CFLAGS"}
executable duk
setup {
    cat >load.js <<END
        var numbers = new Duktape.Thread(function (n) { for (;;) Duktape.Thread.yield({n: n++}); });
        var sum = 0;
        for (var i = 0; i < @N@; i++) {
            var item = Duktape.Thread.resume(numbers, 1);
            item.self = item;
            try { JSON.stringify(item); } catch (error) { sum += item.n + error.name.length; }
        }
        print(sum);
END
}
arguments load.js
sizes {small 500 full 200000}
# It seeds its hash tables from addresses.
repeatable 0
