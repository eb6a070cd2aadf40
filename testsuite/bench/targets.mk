# SPDX-License-Identifier: GPL-3.0-or-later
# Benchmarks and checks on real programs. See README.md for the settings.
bench_dir = $(abs_top_srcdir)/testsuite/bench
bench_tclsh = MEMPROF_STAGE='$(STAGE)' tclsh
linux_boards = $(basename $(notdir $(wildcard $(top_srcdir)/testsuite/boards/linux-*.exp)))

check-workloads: stage
	@$(bench_tclsh) '$(bench_dir)/check-workloads.tcl'

bench: stage
	@$(MAKE) -s -C testsuite stage-boards STAGE='$(STAGE)' BOARDS='$(linux_boards)' >&2
	@$(bench_tclsh) '$(bench_dir)/bench.tcl'

bench-cc1: stage
	@RUNS=$(or $(RUNS),3) $(bench_tclsh) '$(bench_dir)/bench.tcl' cc1.tcl

# These put the output between its two markers in the manual, if the run gets every figure.
bench-doc bench-cc1-doc: %-doc:
	$(MAKE) -s --no-print-directory stage
	$(MAKE) -s --no-print-directory -o stage $* BENCH= METER= > $*.md || \
	    { grep -q 'goals met' $*.md && ! grep -q '| failed' $*.md; }
	sed -i -e '/^<!-- make $* -->$$/,/^<!-- end -->$$/{//!d}' -e '/^<!-- make $* -->$$/r $*.md' \
	    '$(abs_top_srcdir)/doc/performance.md'

clean-local: clean-bench
clean-bench:
	rm -rf bench-work bench.md bench-cc1.md

.PHONY: check-workloads bench bench-cc1 bench-doc bench-cc1-doc clean-bench
