# SPDX-License-Identifier: GPL-3.0-or-later
BOUND_BOARDS = native linux-aarch64 linux-arm linux-powerpc linux-riscv64 bare-cortex-m3 bare-rv32

# The seeds are dealt out among the boards.
check-bound: stage
	MEMPROF_CSMITH_SEEDS=500 $(MAKE) -C testsuite check BOARDS='$(BOUND_BOARDS)' \
		TOPICS='bound/random bound/handshake'

.PHONY: check-bound
