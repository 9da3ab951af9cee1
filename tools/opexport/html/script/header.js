// SPDX-License-Identifier: GPL-2.0-or-later
/* What the page says of the profile as a whole: totals, losses, the legend, and what to choose. */
'use strict';

/* Larger shares than these are shown as warnings. The first is where reports warn too. */
const TOLERATED_LOSS = 0.001;
const TOLERATED_TRUNCATION = 0.01;

/** @type {Record<string, string>} */
const KIND_NAMES = {
	user: 'User', kernel: 'Kernel', anonymous: 'Anonymous', jit: 'JIT', unseen: 'Not sampled',
};

/**
 * @param {Profile} profile
 * @param {Choice} choice
 * @param {Tally} tally
 */
function showSummary({ recording, baseline, slices }, { range, comm }, { now, before, event }) {
	const unit = event.time ? 'of CPU time' : event.name;
	const parts = event.summed ? [] : [`${formatCount(now.samples)} samples`];

	if (before && baseline) {
		/* What is missing belongs to no one process. */
		const [later, earlier] = [now, before].map(({ total, missing }) =>
			total[0] + (comm === null ? missing.likely : 0));

		parts.push(`${formatComparison(later, earlier, event)} ${unit}`,
			`against ${baseline.name}`);
		for (const [when, { missing }] of Object.entries({ now, before }))
			if (missing.ofTotal)
				parts.push(`up to ${formatCost(missing.ofTotal, event)} in no frame ${when}`);
	} else {
		parts.push(`${formatCost(now.total[0], event)} ${unit}`);
		if (range)
			parts.push(`from ${formatOffset(slices[range[0]].start)} ` +
				`to ${formatOffset(slices[range[1]].end)}`);
		else
			parts.push(recording.when || 'the session records no times');
	}
	byId('summary').textContent = parts.join(' · ');
}

/**
 * @param {Profile} profile
 * @param {Tally} tally
 */
function showNotices({ recording, baseline, functions }, { now, before }) {
	const cutOff = functions.findIndex(fn => fn.kind === 'mark');
	const truncated = now.functionTotal[cutOff] || 0;
	const compared = before && baseline ? [baseline] : [];
	const warnings = [recording, ...compared].flatMap(each => each.warnings).length;
	const notice = (/** @type {string} */ text, /** @type {boolean} */ serious) =>
		make('span', serious ? 'warning' : '', text);
	const loss = (/** @type {Recording} */ { lost, taken }, /** @type {string} */ where) =>
		notice(`${lost ? formatShare(lost, taken) : 'None'} lost${where}`,
			lost > taken * TOLERATED_LOSS);

	fill(byId('notices'), [
		loss(recording, ''),
		...compared.filter(each => each.lost).map(each => loss(each, ' before')),
		recording.hasStacks ?
			notice(`${truncated ? formatShare(truncated, now.total[0]) : 'None'} truncated`,
				truncated > now.total[0] * TOLERATED_TRUNCATION) :
			notice('No stacks: flat samples', true),
		...warnings ? [notice(`${warnings} warning${warnings > 1 ? 's' : ''}`, true)] : [],
	]);
}

/**
 * In view without a click, since every figure on the page depends on it.
 * @param {Profile} profile
 */
function showCoverage({ recording, baseline }) {
	const earlier = baseline ? baseline.notes.filter(note => !recording.notes.includes(note)) : [];
	const notes = [...recording.notes, ...earlier.map(note => `Before: ${note}`)];

	byId('coverage').hidden = !notes.length;
	byId('coverage').textContent = notes.join(' · ');
}

/** @param {Profile} profile */
function showAccounts({ recording, baseline }) {
	fill(byId('accounts'), (baseline ? [recording, baseline] : [recording]).flatMap(each => [
		make('h3', '', `What became of the samples of session:${each.name}`),
		make('pre', '', each.accounts),
		...each.warnings.map(warning => make('p', 'warning', warning)),
	]));
}

/**
 * @param {Profile} profile
 * @param {Tally} tally
 */
function showLegend({ functions }, { now, before }) {
	const item = (/** @type {string} */ colour, /** @type {string} */ text) =>
		make('li', '', swatch(colour), text);

	if (before) {
		fill(byId('legend'), [item('more', 'Costs more'), item('plain', 'Same, or in doubt'),
			item('less', 'Costs less'), make('li', '', 'Width: both sessions together')]);
		return;
	}
	fill(byId('legend'), CODE_KINDS.flatMap(kind => {
		const cost = now.functionSelf.reduce(
			(sum, self, fn) => functions[fn].kind === kind ? sum + self : sum, 0);

		return functions.some(fn => fn.kind === kind) ?
			[item(kind, `${KIND_NAMES[kind]} ${formatShare(cost, now.total[0])}`)] : [];
	}));
}

/**
 * Fills a menu, and tells of each choice.
 * @template T
 * @param {string} id
 * @param {{label: string, value: T}[]} options
 * @param {(value: T) => void} onChoose
 */
function offer(id, options, onChoose) {
	const menu = byIdAs(id, HTMLSelectElement);

	fill(menu, options.map(({ label }) => new Option(label)));
	menu.addEventListener('change', () => onChoose(options[menu.selectedIndex].value));
}

/**
 * Those that the baseline has too come first.
 * @param {Profile} profile
 */
function listEvents({ series }) {
	const events = series.filter((each, i) =>
		!each.baseline && series.findIndex(other => sameEvent(each, other)) === i);
	const comparable = (/** @type {Series} */ event) =>
		Number(series.some(other => other.baseline && sameEvent(event, other)));

	return events.sort((a, b) => comparable(b) - comparable(a)).map(value => ({
		label: value.name + (value.unitMask ? `:0x${value.unitMask.toString(16)}` : ''),
		value,
	}));
}

/**
 * Each name, the busiest first, and after it its processes if they were recorded apart.
 * @param {Profile} profile
 * @returns {{label: string, value: Pick<Choice, 'comm'|'tgid'>}[]}
 */
function listProcesses({ tasks, counts }) {
	const samples = new Float64Array(tasks.length);
	/** @type {Map<string, {samples: number, tgids: number[]}>} */
	const names = new Map();

	for (let i = 0; i < counts.task.length; i++)
		samples[counts.task[i]] += counts.count[i];
	for (const task of [...tasks.keys()].sort((a, b) => samples[b] - samples[a])) {
		const { comm, tgid } = tasks[task];
		const entry = names.get(comm) || { samples: 0, tgids: [] };

		names.set(comm, entry);
		entry.samples += samples[task];
		if (tgid !== MERGED)
			entry.tgids.push(tgid);
	}
	return [
		{ label: 'All', value: { comm: null, tgid: null } },
		...[...names].sort((a, b) => b[1].samples - a[1].samples).flatMap(([comm, { tgids }]) => [
			{ label: comm, value: { comm, tgid: null } },
			...tgids.map(tgid => ({ label: `\u2003${comm} ${tgid}`, value: { comm, tgid } })),
		]),
	];
}
