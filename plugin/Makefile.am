# SPDX-License-Identifier: GPL-3.0-or-later
cxx_parts = $(sort $(filter-out all-passes.cc,$(call found,*.cc */*.cc)))
found = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/,$1)))
rule_files = $(wildcard $(srcdir)/rules/*.rules)
EXTRA_DIST = $(cxx_parts) $(call found,*.h */*.h)

AM_CPPFLAGS = -I$(top_srcdir)/runtime/abi -isystem $(GCC_PLUGIN_INCLUDE) \
	-DMEMPROF_RULES_FROM_PLUGIN='"$(rules_from_plugin)"'
AM_CFLAGS = -std=gnu11 -fPIC $(WARN_CFLAGS)
AM_CXXFLAGS = -fPIC -fno-rtti $(WARN_CFLAGS)

# The plugin proper, in a directory of its compiler's own.
compilerexecdir = $(pkglibdir)/$(TARGET_TRIPLE)/$(TARGET_GCC_VERSION)
compilerexec_PROGRAMS = memprof.so
nodist_memprof_so_SOURCES = all-passes.cc
memprof_so_SOURCES = analyse/site-table.c select/matching.c select/options.c select/rules-file.c \
	select/system-allocators.c
memprof_so_LDFLAGS = -shared -Wl,-Bsymbolic
$(memprof_so_OBJECTS): ../settings

# GCC's headers take longer to compile than our code, so the C++ files are one unit.
all-passes.cc: FORCE
	@printf '#include "%s" // NOLINT(bugprone-suspicious-include)\n' $(cxx_parts) | grep -v '""' >$@.new || :
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
FORCE:
CLEANFILES = all-passes.cc

# ldconfig only caches files named lib*, under their soname; dlopen then finds memprof.so.
dispatcherexecdir = $(libdir)
dispatcherexec_PROGRAMS = libmemprof-plugin.so
libmemprof_plugin_so_SOURCES = dispatcher.c
libmemprof_plugin_so_LDFLAGS = -shared -Wl,-soname,memprof.so
libmemprof_plugin_so_LDADD = -ldl

install-exec-hook:
	ln -sf libmemprof-plugin.so '$(DESTDIR)$(libdir)/memprof.so'
uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/memprof.so'

rulesdir = $(pkgdatadir)/rules
dist_rules_DATA = $(rule_files)
rules_DATA = $(wildcard $(top_srcdir)/runtime/rtos/*.rules)
rules_from_plugin = $(shell realpath -sm --relative-to='$(compilerexecdir)' '$(rulesdir)')
