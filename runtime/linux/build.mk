# SPDX-License-Identifier: 0BSD
if ARCH_X86_64
arch_sources = arch/x86_64/trampolines.S
else
arch_sources = arch/generic/trampolines.S
endif

# Assembly needs the flags of the architecture too.
linux_cppflags = $(arch_flags) -D_GNU_SOURCE $(identity_flags) -I$(srcdir)/include -I$(srcdir)/abi \
	-iquote $(srcdir) -iquote $(srcdir)/linux -iquote $(srcdir)/arch/$(TARGET_ARCH)
linux_cflags = -std=gnu11 -fPIC -fvisibility=hidden -ftls-model=initial-exec -fexceptions \
	-fno-stack-protector $(WARN_CFLAGS)

targetlib_LIBRARIES = libmemprof.a
libmemprof_a_SOURCES = $(linux_sources) $(linux_static_sources) $(arch_sources)
libmemprof_a_CPPFLAGS = $(linux_cppflags) -include $(srcdir)/linux/link/file_symbol.h
libmemprof_a_CFLAGS = $(linux_cflags)

sharedexecdir = $(targetlibdir)
sharedexec_PROGRAMS = libmemprof.so.1
libmemprof_so_1_SOURCES = $(linux_sources) $(linux_shared_sources) $(arch_sources)
libmemprof_so_1_CPPFLAGS = $(linux_cppflags) -DMEMPROF_SHARED
libmemprof_so_1_CFLAGS = $(linux_cflags)
libmemprof_so_1_LDFLAGS = -shared -Wl,-soname,libmemprof.so.1 -Wl,--as-needed \
	-Wl,-z,now,-z,initfirst,-z,nodelete -Wl,--version-script=$(srcdir)/linux/link/exports.map \
	$(linux_shared_ldflags)
# Parts of libc itself since glibc 2.34.
libmemprof_so_1_LDADD = -ldl -lpthread -lrt

$(libmemprof_a_OBJECTS) $(libmemprof_so_1_OBJECTS): settings

install-exec-hook:
	ln -sf libmemprof.so.1 '$(DESTDIR)$(targetlibdir)/libmemprof.so'
uninstall-hook:
	rm -f '$(DESTDIR)$(targetlibdir)/libmemprof.so'

targetlib_DATA = memprof.specs memprof-program.o memprof-hooks.o
CLEANFILES += $(targetlib_DATA)
# The library is made again whenever a header changes. These objects join the user's link, so they
# hold neither debug information nor LTO code.
compile_for_link = $(AM_V_CC)$(CC) $(linux_cppflags) $(CPPFLAGS) $(linux_cflags) $(CFLAGS) -g0 \
	-fno-lto -c $< -o $@
memprof-program.o: $(srcdir)/linux/link/in_program.c libmemprof.a
	$(compile_for_link)
memprof-hooks.o: $(srcdir)/linux/link/entry_hooks.c libmemprof.a
	$(compile_for_link)

memprof.specs: $(srcdir)/linux/link/specs.awk libmemprof.a
	$(AM_V_GEN)symbols=$$($(NM) -Pg libmemprof.a) && \
		echo "$$symbols" | $(AWK) -f $< >$@.new && mv $@.new $@
