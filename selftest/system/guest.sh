#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What the guest does, in order.
# shellcheck source=selftest/lib/check.sh
. "$SRC/selftest/lib/check.sh"
# shellcheck source=selftest/system/tools.sh
. "$SRC/selftest/system/tools.sh"
# shellcheck source=selftest/system/packages.sh
. "$SRC/selftest/system/packages.sh"
# shellcheck source=selftest/system/service.sh
. "$SRC/selftest/system/service.sh"
# shellcheck source=selftest/system/sandbox.sh
. "$SRC/selftest/system/sandbox.sh"

test_installing
test_recording
test_reloading
test_crashes
test_ownership
test_sandbox
test_absent_settings
test_purging
