# SPDX-License-Identifier: GPL-2.0-or-later
LIBS_tools/common := -ljson-c
LIBS_tools/optop := -lncursesw
LIBS_tools/opexport := -lprotobuf-c -lz -lresolv

# Debian's plain libopcodes knows only the host's instructions. Each one goes with its own libbfd.
BINUTILS := $(if $(filter /%,$(shell $(CC) -print-file-name=libopcodes-multiarch.so)),-multiarch)
LIBS_tools/opannotate := -lopcodes$(BINUTILS) -lbfd$(BINUTILS)
$(BUILD)/%/tools/opannotate/disassembler.o: private override CPPFLAGS += $(shell \
	$(CC) -DPACKAGE -include dis-asm.h -E -x c /dev/null | grep -q fprintf_styled || \
	echo -DUNSTYLED_OPCODES)

# The page's files are read by the assembler, which tells make nothing.
$(BUILD)/obj/tools/opexport/html/html.o $(BUILD)/asan/tools/opexport/html/html.o: $(wildcard tools/opexport/html/script/*)

GENERATED := $(BUILD)/generated
PPROF_HEADER := $(GENERATED)/pprof.pb-c.h
PPROF_OBJECTS := $(BUILD)/obj/tools/opexport/pprof.o $(BUILD)/asan/tools/opexport/pprof.o

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: tools/opexport/%.proto
	$(call say,GEN,$@)
	@mkdir -p $(@D)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/%.o: $(GENERATED)/%.c
	$(call say,CC,$@)
	$(Q)$(CC) -fPIC $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(PPROF_OBJECTS): $(PPROF_HEADER)
$(PPROF_OBJECTS): PROJECT_CFLAGS += -isystem $(GENERATED)
$(BUILD)/bin/opexport $(BUILD)/asan/tools/opexport.a: $(GENERATED)/pprof.pb-c.o
