# SPDX-License-Identifier: GPL-3.0-or-later
# Runs the manual's examples, and writes what they print into its pages.
refresh-manual: stage
	@REFRESH_MANUAL=yes $(MAKE) -s check TOPICS=docs/transcripts BOARDS='$(or $(BOARDS),native bare-cortex-m3)'

.PHONY: refresh-manual
