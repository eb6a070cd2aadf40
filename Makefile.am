# SPDX-License-Identifier: GPL-3.0-or-later
SUBDIRS =
DIST_SUBDIRS = plugin tools glue doc testsuite
if BUILD_PLUGIN
SUBDIRS += plugin
endif
if BUILD_RUNTIME
SUBDIRS += runtime
DIST_SUBDIRS += runtime
endif
if BUILD_TOOL
SUBDIRS += tools
endif
SUBDIRS += glue doc . testsuite

EXTRA_DIST = .ci/run HACKING.md bootstrap debian $(addprefix build-aux/,check-layout check-packages check-release checks.sh \
	install-packages memprof.spec packages)
DISTCLEANFILES = settings

# Tests use an installed tree. Builds for several compilers can share one: give them one STAGE.
STAGE = $(abs_top_builddir)/stage
stage: all
	@$(MAKE) $(AM_MAKEFLAGS) -s install DESTDIR='$(STAGE).root' INSTALL='$(INSTALL) -C' >/dev/null
	@ln -sfn '$(STAGE).root$(prefix)' '$(STAGE)'

check-local: stage

clean-local:
	rm -rf stage stage.root

check-boards:
	$(MAKE) $(AM_MAKEFLAGS) check BOARDS='*'

lint: all
	@$(srcdir)/build-aux/lint '$(abs_builddir)' \
		'$(filter-out -f%,$(TOOL_CFLAGS)) -isystem $(GCC_PLUGIN_INCLUDE)' $(FILES)

check-release:
	@$(srcdir)/build-aux/check-release $(distdir)

CHECKS = clone debian rpm
check-packages: dist
	@QUICK='$(QUICK)' $(srcdir)/build-aux/check-packages $(distdir) $(CHECKS)

.PHONY: stage check-boards check-packages check-release lint

# Long runs have targets of their own, kept beside their tests.
-include $(wildcard $(top_srcdir)/testsuite/*/targets.mk)
