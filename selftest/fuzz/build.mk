# SPDX-License-Identifier: GPL-2.0-or-later
# The fuzzers, and the unit test that replays their corpus. See doc/internals/fuzzing.md.

FUZZERS ?= $(notdir $(wildcard selftest/fuzz/corpus/*))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang

USES_selftest := daemon libquery libdb unwindgen libsym events unwind libutil uapi
USES_fuzz := selftest/fuzz $(USES_selftest)
LIBS_selftest/fuzz := -Wl,--wrap=sym_image_open

NOT_ARCHIVED += selftest/fuzz/entry.c selftest/fuzz/images/%

.PHONY: fuzz fuzzers
fuzz:
	$(Q)scripts/setup check
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) fuzzers
	$(Q)printf '%s\n' $(FUZZERS) | $(RUN) xargs -n 1 -P $(JOBS) selftest/fuzz/run $(FUZZ_SECONDS)

# In a build folder of their own, where the sanitized archives also report their coverage.
fuzzers:
	$(Q)$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) WERROR= \
		SANITIZE='$(SANITIZE) -fsanitize=fuzzer-no-link' $(FUZZERS:%=$(BUILD)/fuzz/fuzzers/%)

$(BUILD)/fuzzers/%: $(BUILD)/asan/selftest/fuzz/entry.o $(call archives_of,asan,fuzz)
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SANITIZE) -fsanitize=fuzzer -Wl,--defsym=fuzz_target=fuzz_$* $^ \
		$(call libs_of,fuzz) -o $@
