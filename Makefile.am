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

# What memprof cc builds from, when it first meets a compiler. The digests name its results, and
# an old copy goes first, as the makefiles would find a file that is no longer part of the source.
if BUILD_TOOL
sourcedir = $(pkgdatadir)/source
# The patterns leave out what a build in the source tree makes.
sources_in = $(sort $(shell cd '$(srcdir)' && find $1 -type f ! -name '*~' \
	! -name all-passes.cc ! -path '*/.*' ! -path '*/objects/*' ! -path '*/multilib/*' ! -path '*/autom4te.cache/*'))
plugin_sources = $(call sources_in,plugin/*/ plugin/*.cc plugin/*.h plugin/*.mk runtime/abi runtime/rtos \
	glue/first-use)
runtime_sources = $(call sources_in,runtime/*/ runtime/*.mk runtime/*.tgt runtime/COPYING glue/first-use)
digest_of = $$(cd '$(srcdir)' && sha256sum $1 | sha256sum | cut -c1-64)

install-data-local:
	@set -e; to='$(DESTDIR)$(sourcedir)'; \
	plugin=$(call digest_of,$(plugin_sources)); runtime=$(call digest_of,$(runtime_sources)); \
	[ "$$(cat "$$to"/*.sha256 2>/dev/null)" != "$$(printf '%s\n' $$plugin $$runtime)" ] || exit 0; \
	rm -rf "$$to"; \
	$(foreach folder,$(sort $(dir $(installed_sources))),$(MKDIR_P) "$$to/$(folder)"; \
		$(INSTALL_DATA) $(addprefix $(srcdir)/,$(call sources_of,$(folder))) "$$to/$(folder)";) \
	umask 022; echo $$plugin >"$$to/plugin.sha256"; echo $$runtime >"$$to/runtime.sha256"
install-data-local: installed_sources := $(sort $(plugin_sources) $(runtime_sources))
sources_of = $(foreach file,$(installed_sources),$(if $(filter $1,$(dir $(file))),$(file)))

uninstall-local:
	rm -rf '$(DESTDIR)$(sourcedir)'
endif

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
