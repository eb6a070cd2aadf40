# SPDX-License-Identifier: GPL-3.0-or-later
# Builds memprof.so in the current directory, both for configure and for memprof cc:
#   make -f plugin.mk top=SOURCE GCC_PLUGIN_INCLUDE=... rules_from_plugin=... CC=... CXX=...
# With settings=FILE, all is built again when that file changes.
parts = $(sort $(patsubst $(top)/plugin/%,%,$(wildcard $(addprefix $(top)/plugin/,$1))))
plugin_objects := $(patsubst %.c,objects/%.o,$(call parts,*/*.c)) objects/all-passes.o
plugin_flags = -D_GNU_SOURCE -DMEMPROF_RULES_FROM_PLUGIN='"$(rules_from_plugin)"' -I$(top)/plugin \
	-I$(top)/runtime/abi -isystem $(GCC_PLUGIN_INCLUDE) $(CPPFLAGS) -fPIC $(WARN_CFLAGS) -MMD -MP

memprof.so: $(plugin_objects)
	$(AM_V_CXXLD)$(CXX) $(CXXFLAGS) -shared -Wl,-Bsymbolic $(LDFLAGS) -o $@ $(plugin_objects)

objects/%.o: $(top)/plugin/%.c $(top)/plugin/plugin.mk $(settings)
	@mkdir -p $(@D)
	$(AM_V_CC)$(CC) $(plugin_flags) -std=gnu11 $(CFLAGS) -c $< -o $@
objects/all-passes.o: all-passes.cc $(top)/plugin/plugin.mk $(settings)
	@mkdir -p $(@D)
	$(AM_V_CXX)$(CXX) $(plugin_flags) -fno-rtti $(CXXFLAGS) -c $< -o $@

# GCC's headers take longer to compile than our code, so the C++ files are one unit.
all-passes.cc: FORCE
	@printf '#include "%s" // NOLINT(bugprone-suspicious-include)\n' \
		$(filter-out $@,$(call parts,*.cc */*.cc)) >$@.new
	@if [ -f $@ ] && [ "$$(cat $@)" = "$$(cat $@.new)" ]; then rm $@.new; else mv $@.new $@; fi
FORCE:

# For a plugin that is kept away from the installed rule sets.
rule-sets:
	mkdir $(rules_from_plugin)
	cp $(top)/plugin/rules/*.rules $(top)/runtime/rtos/*.rules $(rules_from_plugin)
.PHONY: rule-sets

-include $(wildcard $(plugin_objects:.o=.d))
