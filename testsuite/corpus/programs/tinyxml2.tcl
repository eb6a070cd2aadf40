# SPDX-License-Identifier: GPL-3.0-or-later
# C++ with virtual calls and templates in a shared library with hidden symbols, built by Meson.
needs meson
configure {meson setup --buildtype=debugoptimized build}
build {ninja -j1 -C build xmltest}
executable build/xmltest
setup {cp -r "$source/resources" . && mkdir -p resources/out}
ignore {[0-9.]+ milli-seconds}
