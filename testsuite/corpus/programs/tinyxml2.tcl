# SPDX-License-Identifier: GPL-3.0-or-later
# C++ with virtual calls and templates in a shared library with hidden symbols, built by Meson.
needs meson
configure {meson setup --buildtype=debugoptimized build}
build {ninja -j1 -C build xmltest}
executable build/xmltest
setup {
    cp -r "$source/resources" .
    mkdir -p resources/out
    [ -z "@N@" ] || for i in $(seq 400); do sed 1,2d resources/dream.xml; done >large.xml
}
# Without an argument, it runs its tests.
arguments @N@
ignore {[0-9.]+ milli-seconds|time=[0-9]+}
sizes {small {} full large.xml}
