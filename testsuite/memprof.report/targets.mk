# SPDX-License-Identifier: GPL-3.0-or-later
# 'make fuzz' feeds the reader, the views, the exports and the packer to libFuzzer. It needs clang.
FUZZ_SECONDS = 600
fuzz_tests = $(abs_top_builddir)/tools/tests

fuzz: stage
	$(MAKE) -C tools tests/fuzz tests/reader-tests
	$(MKDIR_P) fuzz-work/corpus
	cd fuzz-work && PATH='$(STAGE)/bin:$(fuzz_tests)':$$PATH && \
	'$(abs_top_srcdir)/testsuite/memprof.report/fuzz-seeds' corpus && \
	G_DEBUG=fatal-warnings G_SLICE=always-malloc fuzz -timeout=10 -max_len=20000 -entropic_scale_per_exec_time=1 \
	    -close_fd_mask=2 -print_final_stats=1 -max_total_time=$(FUZZ_SECONDS) corpus

# 'make check-long-capture' reads 500 million events (a 1.5 GB file) within 300 MB.
check-long-capture: stage
	$(MAKE) -C tools tests/large-capture
	$(MKDIR_P) fuzz-work
	'$(fuzz_tests)/large-capture' events 500000000 > fuzz-work/long.events
	ulimit -v 290000 && '$(STAGE)/bin/memprof' report fuzz-work/long.events | \
	    grep 'in 250,050,000 allocations, 249,950,000 freed'
	rm fuzz-work/long.events

clean-local: clean-fuzz
clean-fuzz:
	rm -rf fuzz-work

.PHONY: fuzz check-long-capture clean-fuzz
