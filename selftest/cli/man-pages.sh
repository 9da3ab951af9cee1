#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The man pages agree with each command's --help and with daemonrc's parser, and groff accepts them.
# shellcheck source=selftest/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

# The options on standard input, one a line, as "-x, --long" or "--long".
options() {
	grep -oE -- '(-[^- ], )?--[a-z0-9-]+' | sort -u
}

help_options() {
	"$1" --help 2>&1 | grep -oE -- '^  (-., |    )--[a-z0-9-]+' | options
}

# The terms that a page defines: each is a line of its own, and its indented text follows.
terms() {
	awk '/^\t/ && previous ~ /^\*/ { print previous } { previous = $0 }' "$1" | tr -d '*'
}

page_options() {
	terms "$1" | grep '^-' | options
}

# The keys that opcontrol accepts, but for the numbered events.
parsed_keys() {
	sed -n '/^assign() {/,/^}/s/^\t\([A-Z_]*\)).*/\1/p' "$SRC/opcontrol/settings.sh" | sort
}

page_keys() {
	terms "$SRC/doc/man/daemonrc.5.scd" | tr -s ', ' '\n' | grep -x '[A-Z_]*' | sort
}

missing_references() {
	grep -oE 'doc/[a-z/-]+\.md' "$1" | while read -r path; do
		[ -e "$SRC/$path" ] || echo "$path"
	done
}

format() {
	scdoc <"$1" >page && groff -man -Tutf8 -ww -z page 2>&1
}

for program in "$BUILD"/bin/op*; do
	name=${program##*/}
	[ "${name%-*}" = "$name" ] || continue
	help_options "$program" >in-help
	page_options "$SRC/doc/man/$name.1.scd" >in-page
	check "$name's options are found in its --help" grep -qx -- '-v, --version' in-help
	check "$name's page has each option of its --help" equal "$(comm -23 in-help in-page)" ""
	check "$name's --help has each option of its page" equal "$(comm -13 in-help in-page)" ""
done
check "daemonrc's page has exactly the keys that opcontrol accepts" equal "$(page_keys)" "$(parsed_keys)"

for source in "$SRC"/doc/man/*.scd; do
	name=$(basename "$source" .scd)
	check "$name is formatted with no warning" equal "$(format "$source" 2>&1; echo $?)" 0
	check "$name refers only to pages that exist" equal "$(missing_references "$source")" ""
done
