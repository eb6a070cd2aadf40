# SPDX-License-Identifier: GPL-3.0-or-later
# Linking is half of each job; gold does it in two thirds of the time.
TORTURE_FLAGS ?= -fuse-ld=gold

# An interrupted run goes on where it stopped, unless memprof or the settings have changed since.
check-torture: stage
	export PATH='$(STAGE)/bin':"$$PATH" TORTURE_FLAGS='$(TORTURE_FLAGS)'; \
	key=$$({ env | grep ^TORTURE_ | sort; find -L '$(STAGE)' -name '*memprof*.so' -o -name 'libmemprof*.a' | \
		sort | xargs cat; } | cksum | cut -d ' ' -f 1); \
	'$(abs_top_srcdir)/testsuite/memprof.torture/torture' all torture-$$key.results

clean-local: clean-torture
clean-torture:
	rm -f torture-*.results

.PHONY: check-torture clean-torture
