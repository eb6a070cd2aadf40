# SPDX-License-Identifier: GPL-3.0-or-later
BOUND_BOARDS = native linux-aarch64 linux-arm linux-i686 linux-mips linux-powerpc linux-riscv64 \
	bare-cortex-m3 bare-rv32 bare-xtensa

BOUND_SEEDS = 500

# The seeds are dealt out among the boards.
check-bound: stage
	MEMPROF_CSMITH_SEEDS=$(BOUND_SEEDS) $(MAKE) -C testsuite check BOARDS='$(BOUND_BOARDS)' \
		TOPICS='bound/random bound/handshake'

.PHONY: check-bound
