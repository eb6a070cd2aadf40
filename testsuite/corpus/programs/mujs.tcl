# SPDX-License-Identifier: GPL-3.0-or-later
# An interpreter that throws by longjmp, compiled as one translation unit.
build {make build/release/mujs CC="$CC" XCFLAGS=-g LDFLAGS= HAVE_READLINE=no}
executable build/release/mujs
setup {
    cat >load.js <<END
        function risky(n) { if (n % 3 == 0) throw new Error("no " + n); return {n: n}; }
        var sum = 0;
        for (var i = 0; i < @N@; i++) {
            try { sum += JSON.stringify([1, 2].map(function (n) { return risky(n * i % 1000); })).length; }
            catch (error) { sum += error.message.replace(/[0-9]+/, "x").length; }
        }
        print(sum);
END
}
arguments load.js
sizes {small 2000 full 300000}
