# SPDX-License-Identifier: GPL-2.0-or-later
# unwindgen may not use the walker, but the tests of its tables do.
UNWIND_TESTS := $(addprefix $(BUILD)/unit/unwindgen/,arm rules sources steps)
$(UNWIND_TESTS): $(BUILD)/asan/unwind.a
