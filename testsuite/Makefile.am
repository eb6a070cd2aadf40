# SPDX-License-Identifier: GPL-3.0-or-later
EXTRA_DIST = README.md fetch-glibc run-tests stage-boards bench boards config corpus include lib \
	$(notdir $(wildcard $(srcdir)/memprof.*))

# README.md describes these.
BOARDS = native
TOPICS = *
CASES = *
JOBS = $$(nproc)
REPEAT = 1

environment = \
	MEMPROF_SOURCE='$(abs_top_srcdir)' MEMPROF_BUILD='$(abs_top_builddir)' \
	MEMPROF_STAGE='$(or $(STAGE),$(abs_top_builddir)/stage)' MEMPROF_PREFIX='$(prefix)' \
	MEMPROF_BINDIR='$(bindir)' MEMPROF_LIBDIR='$(libdir)' MEMPROF_CASES='$(CASES)' \
	MEMPROF_HOST_CC='$(CC)' MEMPROF_HOST_CXX='$(CXX)' MEMPROF_TARGET_CC='$(CC_FOR_TARGET)' \
	MEMPROF_WARNINGS='$(WARN_CFLAGS)' MEMPROF_REPEAT='$(REPEAT)' MAKE='$(MAKE_COMMAND)'

check-local:
	@$(environment) $(srcdir)/run-tests "$(JOBS)" '$(BOARDS)' '$(TOPICS)'

# Here BOARDS are names, not patterns.
stage-boards:
	@$(environment) $(srcdir)/stage-boards "$(JOBS)" $(BOARDS)
.PHONY: stage-boards

clean-local:
	rm -rf results toolchains
