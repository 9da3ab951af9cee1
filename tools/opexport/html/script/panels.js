// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables of functions and lines, and what is shown of the chosen function. */
'use strict';

class Panels {
	/**
	 * @param {Profile} profile
	 * @param {Tally} tally
	 */
	constructor(profile, tally) {
		const choose = (/** @type {number} */ fn) => this.choose(fn);

		this.profile = profile;
		this.tally = tally;
		/** @type {?number} Until the reader chooses, the first function of the table is shown. */
		this.chosen = null;
		this.functions = new Table('functions', choose);
		this.lines = new Table('lines', row => this.choose(profile.lines[row - 1].fn, row));
		this.calls = { callers: new Table('callers', choose), callees: new Table('callees', choose) };
		byId('show-functions').addEventListener('click', () => showTab('functions'));
		byId('show-lines').addEventListener('click', () => showTab('lines'));
	}

	/**
	 * @param {Tally} tally
	 * @param {?boolean[]} matches by function
	 */
	show(tally, matches) {
		this.tally = tally;
		this.showFunctions(matches);
		this.showLines(matches);
		this.showDetail(this.chosen === null ? this.functions.rows[0] : this.chosen, 0);
	}

	/**
	 * @param {number} fn
	 * @param {number} [line]
	 */
	choose(fn, line = 0) {
		this.chosen = fn;
		this.showDetail(fn, line);
	}

	/** @param {?boolean[]} matches */
	showFunctions(matches) {
		const { profile, tally } = this, { functions } = profile, { now, before, event } = tally;
		const rows = [...functions.keys()].filter(fn => CODE_KINDS.includes(functions[fn].kind) &&
			(now.functionTotal[fn] || (before && before.functionTotal[fn])) &&
			(!matches || matches[fn]));
		const figures = before ? [
			changeColumn('Δ Self', now.functionSelf, before.functionSelf, profile, tally),
			changeColumn('Δ Total', now.functionTotal, before.functionTotal, profile, tally),
			costColumn('Self', now.functionSelf, event),
			costColumn('Total', now.functionTotal, event),
		] : [
			costColumn('Self', now.functionSelf, event),
			shareColumn('Self %', now.functionSelf, now.total[0]),
			shareColumn('Total %', now.functionTotal, now.total[0]),
		];

		this.functions.show([...figures, functionColumn('Function', this.profile),
			textColumn('Image', 'image', fn => functions[fn].image)], rows, 'No function matches.');
	}

	/** @param {?boolean[]} matches */
	showLines(matches) {
		const { lines, functions } = this.profile, { now } = this.tally;
		const rows = lines.map((_, i) => i + 1)
			.filter(row => now.lines[row] && (!matches || matches[lines[row - 1].fn]));
		const place = (/** @type {number} */ row) => `${lines[row - 1].file}:${lines[row - 1].line}`;

		this.lines.show([
			shareColumn('Self %', now.lines, now.total[0]),
			textColumn('Line', 'place', row => place(row).replace(/^.*\//, ''), place),
			textColumn('Source', 'code', row => {
				const { source, line } = lines[row - 1];

				return source ? (source.lines[line] || '').trim() : '';
			}),
			textColumn('Function', 'image', row => functions[lines[row - 1].fn].name),
		], rows, lines.length ? 'No line matches.' :
			'No sampled code has debug information. Build with -g, or install debug packages.');
	}

	/**
	 * @param {number} fn
	 * @param {'callers'|'callees'} side
	 * @param {string} title
	 */
	showCalls(fn, side, title) {
		const { profile, tally } = this, { now, before } = tally;
		const costs = addCalls(profile, now, fn, side);
		const earlier = before && addCalls(profile, before, fn, side);
		const figure = earlier ? changeColumn('Δ Total', costs, earlier, profile, tally) :
			shareColumn('Share', costs, now.functionTotal[fn]);

		this.calls[side].show([figure, functionColumn(title, profile)],
			[...costs.keys()].filter(other => costs[other] || (earlier && earlier[other])),
			profile.recording.hasStacks ? 'None.' : 'No stacks were recorded.');
	}

	/**
	 * @param {number|undefined} fn
	 * @param {number} line
	 */
	showDetail(fn, line) {
		byId('detail').hidden = fn === undefined;
		if (fn === undefined)
			return;
		const { tally } = this, { name, image } = this.profile.functions[fn];
		const total = describeCost(tally, tally.now.functionTotal[fn],
			tally.before ? tally.before.functionTotal[fn] : 0);

		Object.assign(byId('chosen'), { textContent: name, title: name });
		byId('chosen-cost').textContent = `${image ? `${image} · ` : ''}total ${total}`;
		this.functions.setCurrent(fn);
		this.lines.setCurrent(line);
		this.showCalls(fn, 'callers', 'Caller');
		this.showCalls(fn, 'callees', 'Callee');
		showSource(this.profile, tally.now, fn, line);
	}
}

/** @param {'functions'|'lines'} wanted */
function showTab(wanted) {
	for (const id of ['functions', 'lines']) {
		byId(id).hidden = id !== wanted;
		setPressed(`show-${id}`, id === wanted);
	}
}
