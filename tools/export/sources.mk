# SPDX-License-Identifier: GPL-3.0-or-later
command_sources += \
	export/callgrind.c \
	export/command.c \
	export/export.c \
	export/export.h \
	export/folded.c \
	export/frames.c \
	export/frames.h \
	export/gmon.c \
	export/massif.c \
	export/mtuner.c \
	export/pprof.c \
	export/trace.c

pprof_code = export/pprof.pb-c.c export/pprof.pb-c.h
nodist_memprof_SOURCES = export/pprof.pb-c.c
BUILT_SOURCES += $(pprof_code)
CLEANFILES += $(pprof_code)
EXTRA_DIST += export/pprof.proto

export/pprof.pb-c.c: export/pprof.pb-c.h ;
export/pprof.pb-c.h: export/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) export && \
	  $(PROTOC_C) -I$(srcdir)/export --c_out=export $(srcdir)/export/pprof.proto
