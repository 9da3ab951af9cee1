# SPDX-License-Identifier: GPL-2.0-or-later
# How a component, a command and a unit test are built.

CFLAGS ?= -O2 -g
WERROR ?= -Werror
PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -fPIC -pthread \
	-DOPROFILE_VERSION='"$(VERSION)"' -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-4s %s\n' $(1) $(2))

# The dependency table. A folder is compiled against a view that holds only itself and what it
# may use, so a forbidden #include does not compile. Rows are in link order.
USES_libutil :=
USES_unwind := uapi
USES_libdb := libutil
USES_events := libutil
USES_libsym := libutil uapi
USES_unwindgen := libsym libutil uapi
USES_libopagent := oprofile
USES_libquery := libdb libsym events libutil
USES_daemon := libdb unwindgen libsym events unwind libutil uapi
USES_tools/common := libquery libdb libsym events libutil
USES_liboprofile := daemon libquery libdb unwindgen libsym events unwind libutil uapi oprofile

# The two recorders use no report code, and the other commands none of the recorder's.
RECORDERS := operf oprofiled
TOOLS := $(patsubst tools/%/main.c,%,$(wildcard tools/*/main.c))
$(foreach tool,$(TOOLS),$(eval USES_tools/$(tool) := \
	$(if $(filter $(tool),$(RECORDERS)),daemon $(USES_daemon),tools/common $(USES_tools/common))))
# For the unit tests.
USES_tools := tools/opexport $(USES_tools/opexport)

path_word = $(word $(1),$(subst /, ,$(2)))
component_of = $(call path_word,1,$(1))$(if $(filter tools/%,$(1)),/$(call path_word,2,$(1)))
folder_of = $(CURDIR)/$(if $(filter uapi oprofile,$(1)),include/)$(1)

$(BUILD)/view/%/.made: mk/rules.mk
	@rm -rf $(@D) && mkdir -p $(@D)/tools
	@$(foreach used,$* $(USES_$*),ln -s $(call folder_of,$(used)) $(@D)/$(used) &&) :
	@touch $@

define compile
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(1) -I$(BUILD)/view/$(call component_of,$<) \
		-MMD -MP -c $< -o $@
endef

$(BUILD)/obj/%.o: %.c | $(BUILD)/view/$$(call component_of,$$*)/.made
	$(call compile,$(CFLAGS))

$(BUILD)/asan/%.o: %.c | $(BUILD)/view/$$(call component_of,$$*)/.made
	$(call compile,$(SANITIZE))

# A component's archive holds every source of its folder; a command takes what it refers to.
# LIBS_component names the system libraries that the component calls.
c_files_of = $(filter-out $(NOT_ARCHIVED),$(wildcard $(1)/*.c $(1)/*/*.c))
objects_of = $(patsubst %.c,$(BUILD)/$(1)/%.o,$(call c_files_of,$(2)))
linked_by = $(foreach c,$(1) $(USES_$(1)),$(if $(wildcard $(c)/*.[ch]),$(c)))
archives_of = $(foreach c,$(call linked_by,$(2)),$(BUILD)/$(1)/$(c).a)
libs_of = -pthread -Wl,--as-needed $(foreach c,$(call linked_by,$(1)),$(LIBS_$(c)))

# Members are appended, since two folders may have files of one name.
define archive
	@rm -f $@
	$(Q)$(AR) qcs $@ $^
endef

$(BUILD)/obj/%.a: $$(call objects_of,obj,$$*)
	$(archive)

$(BUILD)/asan/%.a: $$(call objects_of,asan,$$*)
	$(archive)

# The folder tools/NAME becomes build/bin/NAME.
all: $(TOOLS:%=$(BUILD)/bin/%)
$(TOOLS:%=$(BUILD)/bin/%): $(BUILD)/bin/%: $$(call objects_of,obj,tools/$$*) \
		$$(filter-out $(BUILD)/obj/tools/$$*.a,$$(call archives_of,obj,tools/$$*))
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(LDFLAGS) $^ $(call libs_of,tools/$*) -o $@

# selftest/unit/COMPONENT/NAME.c is a cmocka program, linked with that component under sanitizers.
UNIT_TESTS := $(patsubst selftest/%.c,$(BUILD)/%,$(wildcard selftest/unit/*/*.c))

$(UNIT_TESTS): $(BUILD)/unit/%: selftest/unit/%.c $$(call archives_of,asan,$$(*D))
	$(call say,TEST,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PROJECT_CFLAGS) $(SANITIZE) -I. -Iinclude -MMD -MP $< $(filter %.a,$^) \
		$(call libs_of,$(*D)) -lcmocka -o $@

-include $(wildcard $(foreach d,obj asan unit,$(BUILD)/$(d)/*/*.d $(BUILD)/$(d)/*/*/*.d \
	$(BUILD)/$(d)/*/*/*/*.d))
