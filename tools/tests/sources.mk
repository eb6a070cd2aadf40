# SPDX-License-Identifier: GPL-3.0-or-later
# Programs for testsuite/memprof.report.
check_PROGRAMS += tests/reader-tests tests/large-capture tests/past-limit
tests_reader_tests_SOURCES = tests/reader-tests.c tests/exercise.c tests/exercise.h \
	tests/simulation.c tests/simulation.h tests/writer.c tests/writer.h $(analysis_sources)
tests_large_capture_SOURCES = tests/large-capture.c tests/writer.c tests/writer.h
tests_past_limit_SOURCES = tests/past-limit.c tests/writer.c tests/writer.h

# The fuzzer has objects of its own, and opens no ELF file: those are not its input.
FUZZ_CC = clang
fuzz_flags = -g -O2 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
fuzz_only_sources = tests/fuzz.c tests/mutator.c tests/mutator.h
fuzz_sources = $(fuzz_only_sources) tests/exercise.c $(analysis_sources) export/pprof.pb-c.c \
	$(filter-out export/command.c,$(filter export/% html/%,$(command_sources)))
fuzz_objects = $(patsubst %.c,fuzzing/%.o,$(filter %.c,$(fuzz_sources)))
EXTRA_DIST += $(fuzz_only_sources)
CLEANFILES += tests/fuzz $(fuzz_objects)
$(fuzz_objects): fuzzing/%.o: %.c $(filter %.h,$(fuzz_sources)) | $(BUILT_SOURCES)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(fuzz_flags) -DLIMIT_DIVISOR=512 \
	  $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(TOOL_CFLAGS) -c $< -o $@
tests/fuzz: $(fuzz_objects)
	$(AM_V_CCLD)$(MKDIR_P) tests && \
	  $(FUZZ_CC) $(fuzz_flags) -Wl,--wrap=elf_file_find $^ $(TOOL_LIBS) -o $@
