# SPDX-License-Identifier: GPL-2.0-or-later
# Read after the Makefile by "make lint [FILES=...]". A file's stamp says that it passed a tool.

FILES ?= .
LINT := $(BUILD)/lint
lint_files := $(patsubst ./%,%,$(shell find $(patsubst $(CURDIR)/%,%,$(FILES)) \
	-name .git -prune -o -path ./build -prune -o -path ./$(BUILD) -prune -o -type f -print))
$(if $(lint_files),,$(error FILES=$(FILES) names no file))

scripts := $(shell awk 'FNR == 1 && (FILENAME ~ /\.sh$$/ || /^.!.*sh$$|shellcheck shell=/) \
	{ print FILENAME } { nextfile }' $(lint_files))
# The parts of opcontrol share variables, so they are checked through the script that reads them.
scripts := $(sort $(patsubst opcontrol/%.sh,opcontrol/main.sh,$(scripts)))
c_files := $(filter %.c %.h,$(lint_files))
kernel_c := $(filter kernel/%.c selftest/modules/%.c unwind/%.c,$(c_files))
user_c := $(filter-out kernel/% selftest/modules/% %.h $(if $(JVMTI_HEADER),,%/jvmti.c),$(c_files))
python_files := $(shell awk 'FNR == 1 && (FILENAME ~ /\.py$$/ || /^.!.*python3$$/) \
	{ print FILENAME } { nextfile }' $(lint_files))
js_files := $(filter %.js,$(lint_files))
styles := $(filter %.css,$(lint_files))

.PHONY: lint-files lint-module
lint-files: $(c_files:%=$(LINT)/%.format) $(scripts:%=$(LINT)/%.shellcheck) \
	$(python_files:%=$(LINT)/%.pyflakes) \
	$(if $(js_files),$(LINT)/javascript) $(styles:%=$(LINT)/%.style) \
	$(user_c:%=$(LINT)/%.sparse) $(user_c:%=$(LINT)/%.tidy) $(if $(kernel_c),lint-module)
	@:

# $(call lint,COMMAND): silent unless COMMAND fails.
define lint
	@mkdir -p $(@D)
	$(Q)($(1)) >$@ 2>&1 || { grep -v 'warnings* generated' $@ >&2; exit 1; }
endef

$(LINT)/%.format: % .clang-format
	$(call lint,clang-format --dry-run --Werror $<)

$(LINT)/%.shellcheck: % $(wildcard selftest/lib/*.sh selftest/vm/*.sh opcontrol/*.sh)
	$(call lint,shellcheck --external-sources --check-sourced --source-path=SCRIPTDIR \
		--source-path=SCRIPTDIR/.. --source-path=selftest $<)

$(LINT)/%.pyflakes: %
	$(call lint,pyflakes3 $<)

# Where Debian keeps node's modules, which a node from elsewhere does not know.
WITH_MODULES := NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs

# The page's scripts share their names, so they are checked together.
$(LINT)/javascript: $(wildcard tools/opexport/html/script/*.js* scripts/*.js selftest/*.js selftest/*/*.js) .eslintrc.yml
	$(call lint,$(WITH_MODULES) eslint $(filter %.js,$^) && tsc --project tools/opexport/html/script)

$(LINT)/%.style: % scripts/lint-style.js
	$(call lint,$(WITH_MODULES) node scripts/lint-style.js $<)

$(LINT)/tools/opexport/pprof.c.sparse $(LINT)/tools/opexport/pprof.c.tidy: $(PPROF_HEADER)

LINT_CFLAGS := $(PROJECT_CFLAGS) $(CPPFLAGS) -I. -Iinclude -isystem $(GENERATED) $(JVMTI_CFLAGS)

# sparse knows neither where a multiarch system keeps its headers, nor __has_include, by which
# glibc finds the kernel's struct statx.
SPARSE_FLAGS := -Wsparse-error -Wno-declaration-after-statement -Wno-vla -Wno-non-pointer-null \
	-Wno-transparent-union -Wno-unknown-attribute -Wno-memcpy-max-count \
	-gcc-base-dir $(dir $(shell $(CC) -print-file-name=include)) \
	-multiarch-dir $(shell $(CC) -print-multiarch) -D__STDC_NO_VLA__ \
	-D'__has_include(header)=1'

$(LINT)/%.sparse: %
	$(call lint,$(CC) $(LINT_CFLAGS) -MM -MP -MT $@ -MT $(LINT)/$*.tidy -MF $(LINT)/$*.d $< && \
		sparse $(LINT_CFLAGS) $(SPARSE_FLAGS) $<)

$(LINT)/%.tidy: % .clang-tidy
	$(call lint,clang-tidy --quiet $< -- $(LINT_CFLAGS))

-include $(wildcard $(user_c:%=$(LINT)/%.d))

# The module's code is read with the headers of 6.1, which clang can parse as gcc configured them.
lint-module:
	$(Q)selftest/vm/fetch-kernel 6.1 $(BUILD)/kernels/6.1
	$(Q)$(MAKE) -f Makefile -f mk/lint.mk lint-kernel-files KDIR=$(BUILD)/kernels/6.1/build

ifneq ($(RELEASE),)
.PHONY: lint-kernel-files
lint-kernel-files: $(MODULE_DIR)/.sparse $(kernel_c:%=$(LINT)/%.kernel-tidy) \
	$(if $(TEST_MODULE_SOURCES),$(MODULE_DIR)/selftest/.sparse)
	@:

$(MODULE_DIR)/.sparse: $(MODULE_INPUTS)
	$(call kbuild,.,C=2 CF=-Wsparse-error)

$(MODULE_DIR)/selftest/.sparse: $(TEST_MODULE_SOURCES) $(MODULE_INPUTS)
	$(call kbuild,selftest/modules,C=2 CF=-Wsparse-error)

# kbuild keeps each object's command line beside it; clang takes the paths and definitions.
# A file for another architecture has none. Two checks object to the kernel's own macros.
KERNEL_CHECKS := -bugprone-sizeof-expression,-clang-analyzer-core.uninitialized.Assign
stage_of = $(MODULE_DIR)$(if $(filter selftest/%,$(1)),/selftest)
command_of = $(wildcard $(call stage_of,$(1))/stage/$(dir $(1)).$(notdir $(1:.c=.o)).cmd)
kernel_flags = $(shell head -1 $(call command_of,$(1)) | \
	grep -oE ' (-[ID]|-std=|-nostdinc|-include )[^ ]*')

$(LINT)/%.kernel-tidy: % .clang-tidy $(filter %.h,$(MODULE_SOURCES)) | $$(call stage_of,$$*)/.sparse
	$(if $(call command_of,$<),$(call lint,cd $(KDIR) && clang-tidy --quiet --checks=$(KERNEL_CHECKS) \
		--header-filter=/stage/ $(CURDIR)/$< -- -w $(call kernel_flags,$<)))
endif
