# SPDX-License-Identifier: GPL-3.0-or-later
# What other build systems, and the shell, need to use memprof.
EXTRA_DIST = first-use memprof.pc.in memprof-config.cmake.in
CLEANFILES = memprof.pc memprof-config.cmake

# Paths are relative to the installed file, so that the prefix can move.
relative = $$(realpath -sm --relative-to='$(1)' '$(2)')

if BUILD_TOOL
aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = memprof.m4

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/memprof

cmakedir = $(datadir)/cmake/memprof
cmake_DATA = memprof-config.cmake
dist_cmake_DATA = instrument.cmake
memprof-config.cmake: memprof-config.cmake.in Makefile
	$(AM_V_GEN)sed "s|%bindir%|$(call relative,$(cmakedir),$(bindir))|" $< >$@
endif

if BUILD_LINUX_RUNTIME
# A program for another target must hold no path of this machine.
comma = ,
pkgconfigdir = $(targetlibdir)/pkgconfig
pkgconfig_DATA = memprof.pc
memprof.pc: memprof.pc.in Makefile
	$(AM_V_GEN)sed -e "s|%libdir%|$(call relative,$(pkgconfigdir),$(libdir))|" \
		-e 's|%rpath%|$(if $(filter $(libdir),$(targetlibdir)),-Wl$(comma)-rpath$(comma)$${runtimedir} )|' \
		-e 's|%version%|$(VERSION)|' $< >$@
endif
