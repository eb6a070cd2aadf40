# SPDX-License-Identifier: GPL-3.0-or-later
corpus_dir = $(abs_top_srcdir)/testsuite/corpus

check-corpus: stage
	@'$(abs_top_srcdir)/build-aux/install-packages' '$(corpus_dir)/packages'
	@MEMPROF_STAGE='$(STAGE)' tclsh '$(corpus_dir)/check-corpus.tcl'

.PHONY: check-corpus
