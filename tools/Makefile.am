# SPDX-License-Identifier: GPL-3.0-or-later
# Data flows one way: capture, symbols, load, model, views. Each directory lists its sources.
AUTOMAKE_OPTIONS = subdir-objects

AM_CPPFLAGS = -I$(srcdir) -I$(top_srcdir)/runtime/abi -I$(top_srcdir)/runtime
AM_CFLAGS = $(WARN_CFLAGS) $(TOOL_CFLAGS)
LDADD = $(TOOL_LIBS)

# Everything but the command line, shared with the test programs.
analysis_sources = failure.h json-writer.c json-writer.h units.c units.h
command_sources = main.c commands.h

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
check_PROGRAMS =

include $(srcdir)/capture/sources.mk
include $(srcdir)/symbols/sources.mk
include $(srcdir)/load/sources.mk
include $(srcdir)/load/frames/sources.mk
include $(srcdir)/model/sources.mk
include $(srcdir)/views/sources.mk
include $(srcdir)/bound/sources.mk
include $(srcdir)/cli/sources.mk
include $(srcdir)/tests/sources.mk
include $(srcdir)/driver/sources.mk
include $(srcdir)/export/sources.mk
include $(srcdir)/html/sources.mk
include $(srcdir)/receive/sources.mk
include $(srcdir)/watch/sources.mk

bin_PROGRAMS = memprof
memprof_SOURCES = $(command_sources) $(analysis_sources)
