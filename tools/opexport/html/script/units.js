// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers as people read them. */
'use strict';

/** @typedef {[number, string][]} Scales From the largest; the last has the size 1. */

/** @type {Scales} */
const TIME_SCALES = [[3600e9, ' h'], [60e9, ' min'], [1e9, ' s'], [1e6, ' ms'], [1e3, ' µs'],
	[1, ' ns']];
/** @type {Scales} */
const COUNT_SCALES = [[1e12, ' T'], [1e9, ' G'], [1e6, ' M'], [1e3, ' k'], [1, '']];

/**
 * With three digits.
 * @param {number} value not negative
 * @param {Scales} scales
 */
function formatScaled(value, scales) {
	const [size, unit] = scales.find(([least]) => value >= least) || [1, ''];
	const scaled = value / size;

	return scaled.toFixed(size === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2) + unit;
}

/** @param {number} nanoseconds */
function formatTime(nanoseconds) {
	return formatScaled(nanoseconds, TIME_SCALES);
}

/**
 * A time since the profile began: "12.5 s", or "1:05:00".
 * @param {number} nanoseconds
 */
function formatOffset(nanoseconds) {
	const seconds = Math.round(nanoseconds / 1e9);
	const sixties = [Math.floor(seconds / 60) % 60, seconds % 60];

	if (seconds < 60)
		return `${Math.round(nanoseconds / 1e7) / 100} s`;
	return [Math.floor(seconds / 3600), ...sixties.map(part => String(part).padStart(2, '0'))]
		.join(':');
}

/**
 * The shortest round time that is no shorter.
 * @param {number} nanoseconds
 */
function roundTime(nanoseconds) {
	const seconds = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800]
		.find(round => round * 1e9 >= nanoseconds);

	return (seconds || Math.ceil(nanoseconds / 3600e9) * 3600) * 1e9;
}

/**
 * @param {number} cost
 * @param {Series} event
 */
function formatCost(cost, event) {
	return event.time ? formatTime(cost) : formatScaled(cost, COUNT_SCALES);
}

/**
 * @param {number} change
 * @param {Series} event
 */
function formatChange(change, event) {
	return (change > 0 ? '+' : change < 0 ? '−' : '') + formatCost(Math.abs(change), event);
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	const percent = whole ? 100 * part / whole : 0;

	return percent > 0 && percent < 0.005 ? '<0.01%' : `${percent.toFixed(2)}%`;
}

/** @param {number} count */
function formatCount(count) {
	return count.toLocaleString('en-US');
}

/**
 * @param {number} now
 * @param {number} before
 * @param {Series} event
 */
function formatComparison(now, before, event) {
	const percent = (100 * Math.abs(now - before) / before).toFixed(1);
	const relative = !before ? 'new' : !now ? 'gone' : `${now < before ? '−' : '+'}${percent}%`;

	return `${formatCost(before, event)} → ${formatCost(now, event)}` +
		(now === before ? '' : ` (${formatChange(now - before, event)}, ${relative})`);
}
