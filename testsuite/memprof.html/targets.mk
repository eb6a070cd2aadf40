# SPDX-License-Identifier: GPL-3.0-or-later
# The page and the terminal agree on the captures that 'make check-corpus' has left.
CORPUS_RUNS = $(abs_top_builddir)/bench-work/runs

check-corpus-pages: stage
	@CORPUS_RUNS='$(CORPUS_RUNS)' $(MAKE) -s check TOPICS=html/agreement CASES='corpus-*'

.PHONY: check-corpus-pages
