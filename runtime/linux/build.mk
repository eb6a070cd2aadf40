# SPDX-License-Identifier: 0BSD
# Installs what libraries.mk builds. Automake leaves a line with -include to make.
runtime = $(srcdir)
settings = settings
-include $(srcdir)/linux/libraries.mk

sharedexecdir = $(targetlibdir)
sharedexec_SCRIPTS = libmemprof.so.1
targetlib_DATA = libmemprof.a memprof.specs memprof-program.o memprof-hooks.o memprof.sysroot
CLEANFILES += $(targetlib_DATA) libmemprof.so.1 libmemprof.so

# memprof cc takes this runtime only for links against the same C library.
memprof.sysroot: settings
	$(AM_V_GEN)$(CC) $(CFLAGS) -print-sysroot >$@

install-exec-hook:
	ln -sf libmemprof.so.1 '$(DESTDIR)$(targetlibdir)/libmemprof.so'
uninstall-hook:
	rm -f '$(DESTDIR)$(targetlibdir)/libmemprof.so'

clean-local:
	rm -rf objects
