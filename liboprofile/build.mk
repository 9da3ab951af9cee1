# SPDX-License-Identifier: GPL-2.0-or-later
# Builds liboprofile.so.1, and lays out build/lib and build/include as they would be installed.

all: $(BUILD)/lib/liboprofile.so $(BUILD)/lib/pkgconfig/oprofile.pc

# Its own objects are linked whole, since nothing refers to them.
api_inputs = $(call objects_of,$(1),liboprofile) $(filter-out %/liboprofile.a,$(call archives_of,$(1),liboprofile))

# Once loaded it stays, since a thread that a file system holds up may outlive its session.
API_LDFLAGS = -Wl,--version-script=liboprofile/oprofile.map -Wl,-z,nodelete $(call libs_of,liboprofile)
$(BUILD)/lib/liboprofile.so.1: $(call api_inputs,obj) liboprofile/oprofile.map
	$(call shared_library,$(API_LDFLAGS))

$(BUILD)/lib/liboprofile.so: $(BUILD)/lib/liboprofile.so.1
	$(Q)ln -sf $(<F) $@

$(BUILD)/lib/pkgconfig/oprofile.pc: liboprofile/oprofile.pc.in Makefile
	@mkdir -p $(@D) $(BUILD)/include
	$(Q)ln -sfn $(CURDIR)/include/oprofile $(BUILD)/include/oprofile
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@

$(BUILD)/tsan/events/shipped.o: $(wildcard events/lists/*/*/*)

# The same under ThreadSanitizer, for the tests. Unoptimised, it compiles in a third of the time.
$(BUILD)/tsan/%.o: %.c | $(BUILD)/view/$$(call component_of,$$*)/.made
	$(call compile,-O0 -fsanitize=thread -Wno-error -w)

$(BUILD)/tsan/%.a: $$(call objects_of,tsan,$$*)
	$(archive)

$(BUILD)/tsan/liboprofile.so.1: $(call api_inputs,tsan) liboprofile/oprofile.map
	$(call shared_library,-fsanitize=thread $(API_LDFLAGS))

-include $(wildcard $(BUILD)/tsan/*/*.d $(BUILD)/tsan/*/*/*.d)
