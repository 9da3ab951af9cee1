// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adds up the counts that the reader has chosen. A cost is a count times its period, so that
 * recordings at different rates can be compared. Each pass is linear, and none recurses.
 */
'use strict';

/**
 * @typedef {[number, number]} SliceRange The first and the last.
 *
 * @typedef {object} Choice
 * @property {Series} event stands for all series of its name and unit mask
 * @property {?string} comm
 * @property {?number} tgid
 * @property {?SliceRange} range
 * @property {boolean} compare
 *
 * @typedef {object} Costs
 * @property {Float64Array} self by node
 * @property {Float64Array} total
 * @property {Float64Array} functionSelf by function
 * @property {Float64Array} functionTotal
 * @property {Float64Array} lines by line, from 1
 * @property {Float64Array} activity by slice and kind of code, whatever the range
 * @property {number} samples
 * @property {Missing} missing
 *
 * @typedef {{event: Series, now: Costs, before: ?Costs}} Tally
 */

/**
 * @param {Series} a
 * @param {Series} b
 */
function sameEvent(a, b) {
	return a.name === b.name && a.unitMask === b.unitMask;
}

/**
 * @param {Profile} profile
 * @param {Choice} choice
 * @param {boolean} baseline
 */
function addCounts({ series, tasks, counts, nodes, functions, lines, slices }, choice, baseline) {
	const periods = series.map(each =>
		each.baseline === baseline && sameEvent(each, choice.event) ? each.period : 0);
	const wanted = tasks.map(({ comm, tgid }) =>
		(choice.comm === null || comm === choice.comm) &&
		(choice.tgid === null || tgid === choice.tgid));
	const kinds = functions.map(each => KINDS.indexOf(each.kind));
	const [first, last] = choice.range || [0, Infinity];
	const sums = {
		self: new Float64Array(nodes.fn.length),
		lines: new Float64Array(lines.length + 1),
		activity: new Float64Array((slices.length || 1) * CODE_KINDS.length),
		samples: 0,
	};

	for (let i = 0; i < counts.node.length; i++) {
		const cost = counts.count[i] * periods[counts.series[i]];
		const node = counts.node[i], slice = counts.slice[i];

		if (!cost || !wanted[counts.task[i]])
			continue;
		sums.activity[slice * CODE_KINDS.length + kinds[nodes.fn[node]]] += cost;
		if (slice < first || slice > last)
			continue;
		sums.self[node] += cost;
		sums.lines[counts.line[i]] += cost;
		if (functions[nodes.fn[node]].kind !== 'unseen')
			sums.samples += counts.count[i];
	}
	return sums;
}

/**
 * @param {Profile} profile
 * @param {Choice} choice
 * @param {boolean} baseline
 * @returns {Costs}
 */
function addCosts(profile, choice, baseline) {
	const { parent, fn, end } = profile.nodes;
	const sums = addCounts(profile, choice, baseline);
	const series = profile.series.find(each =>
		each.baseline === baseline && sameEvent(each, choice.event));
	const total = sums.self.slice();
	const functionSelf = new Float64Array(profile.functions.length);
	const functionTotal = new Float64Array(profile.functions.length);
	/* A recursive function counts once for a stack: nodes below one that counted are skipped. */
	const countedUntil = new Uint32Array(profile.functions.length);

	for (let node = fn.length - 1; node; node--)
		total[parent[node]] += total[node];
	for (let node = 0; node < fn.length; node++) {
		functionSelf[fn[node]] += sums.self[node];
		if (node >= countedUntil[fn[node]]) {
			functionTotal[fn[node]] += total[node];
			countedUntil[fn[node]] = end[node];
		}
	}
	return {
		...sums, total, functionSelf, functionTotal,
		missing: series ? series.missing : { ofTotal: 0, ofFunction: 0, likely: 0 },
	};
}

/**
 * The part of a change that what is missing from either session cannot explain.
 * @param {Tally} tally
 * @param {string} kind of the function
 * @param {number} change
 */
function sureChange({ now, before }, kind, change) {
	const bound = kind === 'task' || kind === 'unseen' ? 'ofTotal' : 'ofFunction';

	if (change < 0)
		return Math.min(change + now.missing[bound], 0);
	return Math.max(change - (before ? before.missing[bound] : 0), 0);
}

/**
 * @param {Profile} profile
 * @param {Choice} choice
 * @returns {Tally}
 */
function tallyChoice(profile, choice) {
	return {
		event: choice.event,
		now: addCosts(profile, choice, false),
		before: choice.compare ? addCosts(profile, choice, true) : null,
	};
}

/**
 * For each function, the cost of the stacks in which it calls the chosen one, or is called by it.
 * @param {Profile} profile
 * @param {Costs} costs
 * @param {number} chosen
 * @param {'callers'|'callees'} side
 */
function addCalls({ nodes: { parent, fn, end }, functions }, costs, chosen, side) {
	const sums = new Float64Array(functions.length);
	const countedUntil = new Uint32Array(functions.length);
	const upwards = side === 'callers';

	for (let node = 1; node < fn.length; node++) {
		const caller = fn[parent[node]], other = upwards ? caller : fn[node];

		if ((upwards ? fn[node] : caller) === chosen && node >= countedUntil[other]) {
			sums[other] += costs.total[node];
			countedUntil[other] = end[node];
		}
	}
	return sums;
}

/**
 * The cost of the stacks that hold any of these functions.
 * @param {Profile} profile
 * @param {Costs} costs
 * @param {boolean[]} wanted by function
 */
function costThrough({ nodes: { fn, end } }, costs, wanted) {
	let sum = 0;

	for (let node = 1; node < fn.length; node = wanted[fn[node]] ? end[node] : node + 1)
		sum += wanted[fn[node]] ? costs.total[node] : 0;
	return sum;
}

/**
 * For each function, whether its name matches. Throws a SyntaxError for a bad expression.
 * @param {Profile} profile
 * @param {string} query text in any letter case, or "/expression/"
 */
function findFunctions({ functions }, query) {
	const written = /^\/(.+)\/$/.exec(query);
	const pattern = written && new RegExp(written[1]);
	const text = query.toLowerCase();

	return functions.map(({ name }) =>
		pattern ? pattern.test(name) : name.toLowerCase().includes(text));
}
