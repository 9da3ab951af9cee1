# SPDX-License-Identifier: GPL-2.0-or-later
# The tests' programs, and the targets that test, lint, measure and demonstrate.

JOBS ?= 2

.PHONY: programs cross-programs lint bench demo demo-vm
.PHONY: check check-rest check-all
.PHONY: check-unit check-cli check-vm check-cross check-debug check-system check-newest

# A line "/* build: FLAGS */" in a program's source adds to its command line.
PROGRAM_NAMES := $(basename $(notdir $(wildcard selftest/programs/*.c)))
TEST_LIBRARIES := $(patsubst %,$(BUILD)/programs/%.so,$(filter lib%,$(PROGRAM_NAMES)))
TEST_PROGRAMS := $(addprefix $(BUILD)/programs/,$(filter-out lib%,$(PROGRAM_NAMES)))

define build_program
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(filter-out -fPIC,$(PROJECT_CFLAGS)) -O2 -g -fno-omit-frame-pointer -I. -Iinclude \
		-MMD -MP $(1) $< -L$(@D) $(shell sed -n 's|^/\* build: \(.*\) \*/$$|\1|p' $<) -o $@
endef

programs: $(TEST_PROGRAMS) $(TEST_LIBRARIES)

$(TEST_LIBRARIES): $(BUILD)/programs/%.so: selftest/programs/%.c
	$(call build_program,-fPIC -shared)

# That line may name any shared library, so all of them come first.
$(TEST_PROGRAMS): $(BUILD)/programs/%: selftest/programs/%.c | $(TEST_LIBRARIES) \
		$(BUILD)/lib/liboprofile.so $(BUILD)/lib/libopagent.so
	$(build_program)

$(BUILD)/programs/crowd: $(call archives_of,obj,libdb)
$(BUILD)/programs/crowd: private export CROWD_LIBS = \
	$(call archives_of,obj,libdb) $(call libs_of,libdb)

-include $(wildcard $(BUILD)/programs/*.d)

# For selftest/vm/cross-make. chain is built in each way that gives other unwind information.
CHAINS_arm := chain-debug chain-tables chain-arm
CHAINS_arm64 := chain-signed chain-compat
PLAIN_CC := $(CC)
%/chain-debug: PLAIN_CC += -g
%/chain-tables: PLAIN_CC += -funwind-tables
%/chain-arm: PLAIN_CC += -marm
%/chain-signed: PLAIN_CC += -mbranch-protection=standard
%/chain-compat: PLAIN_CC := arm-linux-gnueabihf-gcc-12 -static
CROSS_PROGRAMS := $(addprefix $(BUILD)/programs/,syscalls detours ratio chain $(CHAINS_$(ARCH)))

cross-programs: $(CROSS_PROGRAMS)

$(CROSS_PROGRAMS): $(BUILD)/programs/%: selftest/cross/$$(firstword $$(subst -, ,$$*)).c \
		selftest/programs/burn.h
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(PLAIN_CC) -O2 -I. $< -o $@

# opdb, for a machine that lacks the libraries of the other tools.
$(BUILD)/bin/opdb-alone: $(wildcard tools/opdb/*.c) tools/common/output_dir.c tools/common/format.c \
		libquery/open_session.c libsym/blob.c libsym/jit/log.c \
		$(filter-out libsym/cache/skeleton_%,$(wildcard libsym/cache/*.c)) \
		$(call archives_of,asan,libdb)
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PROJECT_CFLAGS) $(SANITIZE) -I. -Iinclude -ffunction-sections -Wl,--gc-sections $^ \
		$(call libs_of,libdb) -o $@

# Whatever is compiled after scripts/setup is compiled by a new make, which sees what it installed.
SUBMAKE_FLAGS := --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
RUN := BUILD=$(abspath $(BUILD)) JOBS=$(JOBS)

lint:
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) -k -f Makefile -f mk/lint.mk lint-files

# With TALLY, the name of an empty file, the counts of several runs add up.
RUN_TESTS := $(RUN) selftest/run $(if $(TALLY),--tally=$(TALLY))

check check-all:
	$(Q)scripts/setup check
	$(Q)$(MAKE) --no-print-directory lint
	$(Q)$(RUN_TESTS) $(if $(filter check,$@),--part=first)

check-rest:
	$(Q)scripts/setup check
	$(Q)$(RUN_TESTS) --part=rest

check-unit check-cli check-vm check-cross: check-%:
	$(Q)$(RUN) selftest/run selftest/$*

check-debug:
	$(Q)scripts/setup check
	$(Q)[ -s $(BUILD)/kernels/debug/release ] || \
		MAKEFLAGS= selftest/vm/build-debug-kernel $(BUILD)/kernels/debug
	$(Q)$(RUN) selftest/run --kernel=debug selftest/vm

# To move on to a later kernel, remove $(BUILD)/kernels/newest.
check-newest:
	$(Q)scripts/setup check
	$(Q)$(RUN) selftest/run --kernel=newest selftest/vm

check-system:
	$(Q)scripts/setup system
	$(Q)$(RUN) selftest/system/run

bench:
	$(Q)scripts/setup check
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) -s all programs
	$(Q)$(RUN) selftest/bench/run $(ROWS)

demo demo-vm:
	$(Q)scripts/setup demo
	$(Q)$(MAKE) $(SUBMAKE_FLAGS) -s all
	$(Q)$(RUN) scripts/demo $(if $(filter demo-vm,$@),--vm)

include selftest/fuzz/build.mk selftest/soak/build.mk
