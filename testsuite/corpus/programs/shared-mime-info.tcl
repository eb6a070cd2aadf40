# SPDX-License-Identifier: GPL-3.0-or-later
# A GLib program, built by Meson. It frees through libxml2's copy of the pointer to free.
needs {meson gettext libglib2.0-dev libxml2-dev libxml2-utils}
configure {meson setup --buildtype=debugoptimized build}
build {ninja -j1 -C build src/update-mime-database}
executable build/src/update-mime-database
setup {
    mkdir -p mime/packages
    for i in $(seq @N@); do
        cp "$source/data/freedesktop.org.xml.in" mime/packages/$i.xml
    done
}
arguments mime
# GLib would choose this by itself under Valgrind alone.
variables {G_SLICE always-malloc XDG_DATA_HOME .}
products {mime/mime.cache mime/magic mime/globs2 mime/text/plain.xml}
sizes {small 1 full 20}
# libxml2 seeds its hash tables from the clock.
repeatable 0
