// SPDX-License-Identifier: GPL-2.0-or-later
/* The box that describes the frame under the pointer, or under the keyboard's cursor. */
'use strict';

/**
 * @param {Tally} tally
 * @param {number} now
 * @param {number} before
 */
function describeCost(tally, now, before) {
	if (tally.before)
		return formatComparison(now, before, tally.event);
	return `${formatCost(now, tally.event)} (${formatShare(now, tally.now.total[0])})`;
}

/**
 * @param {FrameTree} tree
 * @param {Frame} frame
 * @param {number} x where it would best begin, in the window
 * @param {number} y
 */
function showTip({ profile, tally, inverted }, frame, x, y) {
	const { name, image } = profile.functions[frame.fn];
	const [node] = frame.nodes;
	const self = tally.now.self[node], selfBefore = tally.before ? tally.before.self[node] : 0;
	const tip = byId('tip');

	tip.replaceChildren(make('h3', '', name), make('p', 'faint', image),
		make('p', '', `Total ${describeCost(tally, frame.now, frame.before)}`));
	if (!inverted && self + selfBefore)
		tip.append(make('p', '', `Self ${describeCost(tally, self, selfBefore)}`));
	tip.hidden = false;
	/* Near the right edge it would be measured as wrapped. */
	tip.style.left = '0';
	tip.style.left = `${clamp(x, 0, innerWidth - tip.offsetWidth - 36)}px`;
	tip.style.top = `${clamp(y, 0, innerHeight - tip.offsetHeight)}px`;
}

function hideTip() {
	byId('tip').hidden = true;
}
