# SPDX-License-Identifier: GPL-3.0-or-later
# Writes random programs for programs/generated.h. A test is a few chains of calls, one after the
# other. Each chain goes through some links, and ends in something that needs stack of its own.
namespace eval generator {
    variable state 1 functions 0 text ""

    proc pick {choices} {
        variable state
        set state [expr {($state * 6364136223846793005 + 1442695040888963407) % (1 << 64)}]
        lindex $choices [expr {($state >> 33) % [llength $choices]}]
    }

    # Returns the name. In BODY, @ stands for that.
    proc function {kind body {attributes NOINLINE}} {
        variable functions
        variable text
        set name $kind[incr functions]
        append text "$attributes static int ${name}(int n)\n{\n    [string map [list @ $name] $body]\n}\n\n"
        return $name
    }

    proc frame {sizes} {
        set size [pick $sizes]
        expr {$size ? "FRAME($size); " : ""}
    }

    proc ending {kinds} {
        set small [frame {0 0 8 40}]
        switch [set kind [pick $kinds]] {
            leaf {function $kind "[frame {24 200 900 3000}]return n;"}
            unprobed {
                set inner [function $kind "[frame {700 1500 4000}]return n;" "UNPROBED NOINLINE"]
                function to_$kind "${small}return AFTER(${inner}(n));"
            }
            format {function $kind "${small}return AFTER(snprintf(text, sizeof text, [pick {
                {"%d", n} {"%s %x", "a", n} {"%f", n * .5}}]));"}
            allocate {function $kind "${small}void *block = malloc([pick {20 300 3000}]); KEEP(block); free(block); return AFTER(n);"}
            tree {function $kind "${small}void *block = malloc(16); KEEP(block);\
                n = n < [pick {4 10}] ? @(n + 1) + AFTER(@(n + 1)) : 0; free(block); return n;"}
            file {function $kind "${small}return AFTER(fclose(fopen(\"/dev/null\", \"r\")));"}
            sort {
                set inner [function compare "[frame {40 300}]return n;"]
                function $kind "${small}callback = $inner; qsort(numbers, 2, sizeof *numbers, compare); return AFTER(n);"
            }
            interrupt {
                set inner [link [ending leaf] {frame values recursion}]
                function $kind "${small}INTERRUPT($inner); return AFTER(n);"
            }
            jump {function $kind "${small}if (n >= 0) longjmp(target, 1); return n;"}
        }
    }

    proc link {next kinds} {
        switch [set kind [pick $kinds]] {
            frame {function $kind "[frame {0 4 24 100 600}]return AFTER(${next}(n));"}
            tail {function $kind "sink = n; return ${next}(n);"}
            pointer {function $kind "static int (*volatile next)(int) = $next; return AFTER(next(n));"}
            alloca {function $kind "size_t size = [pick {40 500}] + zero; char *bytes = __builtin_alloca(size);\
                FILL(bytes, size); return AFTER(${next}(n));"}
            array {function $kind "char bytes\[[pick {40 500}] + zero\]; FILL(bytes, sizeof bytes); n = ${next}(n); KEEP(bytes); return n;"}
            values {
                set names [lrange {a b c d e f g h i j k} 0 [pick {0 1 2 4 7 10}]]
                function $kind "int [join $names { = sink, }] = sink; n = ${next}(n); sink = [join $names {; sink = }]; return n;"
            }
            recursion {
                set inner [function $kind "[frame {0 0 8 40}]return AFTER(n > 0 ? @(n - 1) : ${next}(n));"]
                function to_$kind "return AFTER(${inner}(n + [pick {3 12 30 60}]));"
            }
        }
    }

    proc chain {endings} {
        set name [ending $endings]
        set jumps [string match jump* $name]
        for {set left [pick {0 1 2 3 5}]} {$left > 0} {incr left -1} {
            set name [link $name {frame frame tail pointer alloca array values values recursion recursion}]
        }
        expr {$jumps ? [function setjmp "if (setjmp(target) == 0) ${name}(0); return n;"] : $name}
    }

    # Returns the source of a program with tests of these NAMES.
    proc program {seed names endings} {
        variable state $seed
        variable functions 0
        variable text "#include \"generated.h\"\n\n"
        foreach name $names {
            set calls [lmap unused [lrepeat [pick {1 1 2 3}] {}] {string cat "CALL(" [chain $endings] "(0));"}]
            append text "NOINLINE static void ${name}(void)\n{\n    [join [lrepeat [pick {1 1 2}] {*}$calls]]\n}\n\n"
        }
        string cat $text "RUN([join [lmap name $names {string cat TEST( $name )}]])\n"
    }
}
