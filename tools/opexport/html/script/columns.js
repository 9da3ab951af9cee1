// SPDX-License-Identifier: GPL-2.0-or-later
/* The kinds of column that the tables are made of. */
'use strict';

/**
 * @param {string} title
 * @param {string} className
 * @param {(row: number) => string} text
 * @param {(row: number) => string} [whole] what hovering shows, and the rows are sorted by
 * @returns {Column}
 */
function textColumn(title, className, text, whole = text) {
	return {
		title,
		className,
		key: whole,
		cell: row => Object.assign(make('td', className, text(row)), { title: whole(row) }),
	};
}

/**
 * @param {string} title
 * @param {Profile} profile
 * @returns {Column}
 */
function functionColumn(title, { functions }) {
	const column = textColumn(title, '', fn => functions[fn].name);

	return {
		...column,
		cell: fn => {
			const cell = column.cell(fn), { kind } = functions[fn];

			cell.prepend(swatch(CODE_KINDS.includes(kind) ? kind : 'plain'));
			return cell;
		},
	};
}

/**
 * @param {string} title
 * @param {Float64Array} costs by row
 * @param {Series} event
 * @returns {Column}
 */
function costColumn(title, costs, event) {
	return {
		title,
		className: 'number',
		key: row => costs[row],
		cell: row => make('td', 'number', formatCost(costs[row], event)),
	};
}

/**
 * @param {string} title
 * @param {Float64Array} costs by row
 * @param {number} whole
 * @returns {Column}
 */
function shareColumn(title, costs, whole) {
	return {
		title,
		className: 'number',
		key: row => costs[row],
		cell: row => {
			const cell = make('td', 'number share', formatShare(costs[row], whole));

			drawShare(cell, costs[row] / whole);
			return cell;
		},
	};
}

/**
 * Sorted by the size of the change, whichever way it went.
 * @param {string} title
 * @param {Float64Array} now by function
 * @param {Float64Array} before
 * @param {Profile} profile
 * @param {Tally} tally
 * @returns {Column}
 */
function changeColumn(title, now, before, { functions }, tally) {
	const { event } = tally;

	return {
		title,
		className: 'number',
		key: row => Math.abs(now[row] - before[row]),
		cell: row => {
			const change = now[row] - before[row];
			const sure = sureChange(tally, functions[row].kind, change);
			const way = sure > 0 ? 'more' : sure < 0 ? 'less' : 'faint';

			return Object.assign(make('td', `number ${way}`, formatChange(change, event)),
				{ title: formatComparison(now[row], before[row], event) });
		},
	};
}
