# SPDX-License-Identifier: GPL-2.0-or-later
# libdebuginfod is missing on purpose: libsym/debug/debuginfod.c loads it when it is needed.
LIBS_libsym := -lbfd -liberty -ldw -lelf -llzma -lzstd -lz -lxxhash -ldl

$(BUILD)/programs/linesof: $(call archives_of,obj,libsym)
$(BUILD)/programs/linesof: private export LINESOF_LIBS = \
	$(call archives_of,obj,libsym) $(call libs_of,libsym)
