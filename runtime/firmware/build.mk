# SPDX-License-Identifier: 0BSD
# One runtime for each of the compiler's multilibs; multilib.mk builds it.
none_dir = $(srcdir)/firmware
known_multilibs = $(shell $(CC) -print-multi-lib | sed 's/;.*//')
multilibs = $(or $(MULTILIB_LIST),$(known_multilibs))
multilib_targets = $(addprefix multilib-,$(multilibs))

run_multilib_mk = $(AM_MAKEFLAGS) -s -f $(none_dir)/multilib.mk runtime='$(srcdir)' settings=settings \
	CC='$(CC)' AR='$(AR)' RUNTIME_TRIPLE='$(RUNTIME_TRIPLE)' TOOLCHAIN_ID='$(TOOLCHAIN_ID)'

all-local: $(multilib_targets)

$(multilib_targets): multilib-%:
	@$(if $(filter $*,$(known_multilibs)),,$(error $(CC) has no multilib '$*'; it has: $(known_multilibs)))
	@flags=$$($(CC) -print-multi-lib | sed -n 's/@/ -/g; s|^$(subst .,[.],$*);||p'); \
	$(MAKE) $(run_multilib_mk) out='multilib/$*' CFLAGS="$$flags "'$(CFLAGS) $(WARN_CFLAGS)'

.PHONY: $(multilib_targets)

targetlib_DATA = memprof.specs transport/memprof.gdb
CLEANFILES += memprof.specs

memprof.specs: $(none_dir)/wrap $(none_dir)/multilib.mk settings
	$(AM_V_GEN)$(MAKE) $(run_multilib_mk) search_option='-L$(targetlibdir)/%M' $@

install-exec-local:
	@set -e; for multilib in $(multilibs); do \
		$(MKDIR_P) "$(DESTDIR)$(targetlibdir)/$$multilib"; \
		$(INSTALL_DATA) multilib/$$multilib/*.a "$(DESTDIR)$(targetlibdir)/$$multilib"; \
	done

uninstall-local:
	for multilib in $(multilibs); do rm -f "$(DESTDIR)$(targetlibdir)/$$multilib"/libmemprof*.a; done

clean-local:
	rm -rf multilib
