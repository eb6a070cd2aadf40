# SPDX-License-Identifier: GPL-3.0-or-later
# The firmware sections of the benchmarks need the Cortex-M3 in the staged install.
bench: stage-firmware
stage-firmware: stage
	@$(MAKE) -s -C testsuite stage-boards STAGE='$(STAGE)' BOARDS=bare-cortex-m3 >&2

.PHONY: stage-firmware
