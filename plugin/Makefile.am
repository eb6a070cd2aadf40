# SPDX-License-Identifier: GPL-3.0-or-later
EXTRA_DIST = plugin.mk $(filter-out all-passes.cc,$(call parts,*.cc *.h */*.cc */*.[ch]))

# The plugin proper, in a directory of its compiler's own. Automake leaves -include to make.
top = $(top_srcdir)
settings = ../settings
-include $(srcdir)/plugin.mk
compilerexecdir = $(pkglibdir)/$(TARGET_TRIPLE)/$(TARGET_GCC_VERSION)
compilerexec_SCRIPTS = memprof.so
compilerexec_DATA = compiler
CLEANFILES = all-passes.cc memprof.so compiler

# Two vendors' builds of one release may differ, so memprof cc compares this line too.
compiler: $(settings)
	$(AM_V_GEN)LC_ALL=C $(CC_FOR_TARGET) -v 2>&1 | sed -n 's/^gcc version //p' >$@

clean-local:
	rm -rf objects

# ldconfig only caches files named lib*, under their soname; dlopen then finds memprof.so.
dispatcherexecdir = $(libdir)
dispatcherexec_PROGRAMS = libmemprof-plugin.so
libmemprof_plugin_so_SOURCES = dispatcher.c
libmemprof_plugin_so_CFLAGS = -std=gnu11 -fPIC $(WARN_CFLAGS)
libmemprof_plugin_so_LDFLAGS = -shared -Wl,-soname,memprof.so
libmemprof_plugin_so_LDADD = -ldl

install-exec-hook:
	ln -sf libmemprof-plugin.so '$(DESTDIR)$(libdir)/memprof.so'
uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/memprof.so'

rulesdir = $(pkgdatadir)/rules
dist_rules_DATA = $(wildcard $(srcdir)/rules/*.rules)
rules_DATA = $(wildcard $(top_srcdir)/runtime/rtos/*.rules)
rules_from_plugin = $(shell realpath -sm --relative-to='$(compilerexecdir)' '$(rulesdir)')
