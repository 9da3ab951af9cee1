#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The Markdown files link to pages and headings that exist, and name sources that do.
# shellcheck disable=SC2016 # Markdown's backquotes
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

docs() {
	python3 "$SRC/selftest/cli/docs.py" "$@"
}

check "every relative link and anchor resolves" docs links "$SRC"
check "every source path that a page names exists" docs paths "$SRC"

mkdir -p tree/doc tree/daemon && : >tree/daemon/here.c
printf '## The `-g` option\n[a](#the--g-option) [b](../README.md) `[c](code.md)`\n' >tree/doc/page.md
cat >tree/README.md <<'END'
[a](doc/page.md#the--g-option) [b](doc/page.md#gone) [c](doc/gone.md) [d](https://example.org/#a)
`daemon/here.c` `daemon/*.c` `daemon/NAME.c` `daemon/gone/` `moved/here.c` `samples/current`
END
check "a link to a page or heading that is gone is found, and no other" \
	equal "$(docs links tree | xargs)" "README.md: doc/page.md#gone README.md: doc/gone.md pages: 2"
check "a path that is gone is found, and no other" \
	equal "$(docs paths tree | xargs)" "README.md: daemon/gone/ README.md: moved/here.c pages: 2"
