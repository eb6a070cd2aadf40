# SPDX-License-Identifier: 0BSD
source_directories = $(wildcard $(addprefix $(srcdir)/,abi arch core firmware include linux rtos transport))
CONFIG_STATUS_DEPENDENCIES = $(srcdir)/configure.tgt
EXTRA_DIST = COPYING VERSION configure.tgt target.mk \
	$(shell find $(source_directories) -type f ! -name '*.o' ! -name '*.Po' ! -name '.*')
CLEANFILES =
DISTCLEANFILES = settings

# A second copy serves cross compilers, which must not see the host's include directory.
public_headers = $(wildcard $(srcdir)/include/*.h)
public_subheaders = $(wildcard $(foreach part,include abi rtos,$(srcdir)/$(part)/memprof/*.h))
portableincludedir = $(pkglibdir)/include
portablesubincludedir = $(portableincludedir)/memprof
include_HEADERS = $(public_headers)
pkginclude_HEADERS = $(public_subheaders)
portableinclude_HEADERS = $(public_headers)
portablesubinclude_HEADERS = $(public_subheaders)

# Any install can build firmware.
portingdir = $(pkgdatadir)/porting
porting_DATA = firmware/porting/blank.c firmware/porting/conformance.c firmware/porting/conformance.h
pkgdata_DATA = transport/memprof.gdb

if OS_LINUX
include linux/build.mk
endif
if OS_NONE
include firmware/build.mk
endif
