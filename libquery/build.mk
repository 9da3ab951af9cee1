# SPDX-License-Identifier: GPL-2.0-or-later
LIBS_libquery += -lm

# The report tools' tests write their stores with mkstore, which needs the project's archives.
$(BUILD)/programs/mkstore: $(call archives_of,obj,libquery)
$(BUILD)/programs/mkstore: private export MKSTORE_LIBS = \
	$(call archives_of,obj,libquery) $(call libs_of,libquery)
