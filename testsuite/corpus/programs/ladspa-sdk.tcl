# SPDX-License-Identifier: GPL-3.0-or-later
# A host of plugins in C and C++, which allocate in constructors as they are loaded and unloaded.
needs libsndfile1-dev
build {mkdir -p bin plugins && make -C src targets}
executable bin/applyplugin
setup {cp "$source/snd/noise.wav" . && ln -s "$(dirname "$(readlink program)")/../plugins" .}
arguments {
    -s @N@ noise.wav output.wav plugins/filter.so lpf 500 plugins/sine.so sine_fcaa 6000
    plugins/delay.so delay_5s 1 0.1 plugins/amp.so amp_mono 0.5
}
variables {LADSPA_PATH .}
products output.wav
sizes {small 1 full 1000}
dlopens 1
heaptrack_fault {it cannot name a library whose constructors are running}
