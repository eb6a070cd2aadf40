# SPDX-License-Identifier: 0BSD
# One runtime for each of the compiler's multilibs; multilib.mk builds it.
none_dir = $(srcdir)/firmware
known_multilibs = $(shell $(CC) -print-multi-lib | sed 's/;.*//')
multilibs = $(or $(MULTILIB_LIST),$(known_multilibs))
multilib_targets = $(addprefix multilib-,$(multilibs))

all-local: $(multilib_targets)

$(multilib_targets): multilib-%:
	@$(if $(filter $*,$(known_multilibs)),,$(error $(CC) has no multilib '$*'; it has: $(known_multilibs)))
	@flags=$$($(CC) -print-multi-lib | sed -n 's/@/ -/g; s|^$(subst .,[.],$*);||p'); \
	$(MAKE) $(AM_MAKEFLAGS) -s -f $(none_dir)/multilib.mk runtime='$(srcdir)' out='multilib/$*' \
		settings=settings \
		CC='$(CC)' AR='$(AR)' CFLAGS="$$flags "'$(CFLAGS) $(WARN_CFLAGS)' \
		identity='$(subst ','\'',$(identity_flags))'

.PHONY: $(multilib_targets)

targetlib_DATA = memprof.specs transport/memprof.gdb
CLEANFILES += memprof.specs

# Each file of wrap/ is named after its symbol. libgcc is searched in one group with the C
# library, whatever other specs are given.
wrapped_symbols = $(basename $(notdir $(wildcard $(none_dir)/wrap/*.c)))
memprof.specs: $(none_dir)/wrap $(none_dir)/build.mk settings
	$(AM_V_GEN)printf '%s\n' '*link:' \
		'+ %{!r:-u memprof_port_emit $(addprefix --wrap=,$(wrapped_symbols)) -L$(targetlibdir)/%M}' '' \
		'%rename libgcc memprof_libgcc' '' '*libgcc:' '-lmemprof %(memprof_libgcc)' '' >$@

install-exec-local:
	@set -e; for multilib in $(multilibs); do \
		$(MKDIR_P) "$(DESTDIR)$(targetlibdir)/$$multilib"; \
		$(INSTALL_DATA) multilib/$$multilib/*.a "$(DESTDIR)$(targetlibdir)/$$multilib"; \
	done

uninstall-local:
	for multilib in $(multilibs); do rm -f "$(DESTDIR)$(targetlibdir)/$$multilib"/libmemprof*.a; done

clean-local:
	rm -rf multilib

portingdir = $(pkgdatadir)/porting
porting_DATA = firmware/porting/blank.c firmware/porting/conformance.c firmware/porting/conformance.h
