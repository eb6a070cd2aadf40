# SPDX-License-Identifier: GPL-3.0-or-later
# A compressor that grows many arrays with realloc.
build {make zopfli}
executable zopfli
setup {cat "$source"/src/zopfli/*.c | head -c @N@ >input}
arguments input
products input.gz
sizes {small 3000 full 150000}
