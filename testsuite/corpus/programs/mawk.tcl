# SPDX-License-Identifier: GPL-3.0-or-later
# An interpreter with one large loop, which cuts its small blocks from larger ones.
configure ./configure
build {make mawk}
executable mawk
setup {
    cat "$source"/*.c >text
    cat >words.awk <<'END'
        { for (i = split($0, words, /[^a-z]+/); i > 0; i--) seen[toupper(words[i])]++ }
        END { for (word in seen) if (seen[word] > 200) print word, seen[word] | "sort" }
END
    for i in $(seq @N@); do cat text; done >input
}
arguments {-f words.awk input}
sizes {small 1 full 40}
forks 1
