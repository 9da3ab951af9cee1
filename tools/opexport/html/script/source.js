// SPDX-License-Identifier: GPL-2.0-or-later
/* The hot lines of one function, amid the source that the page has for them. */
'use strict';

/* As many as page_sources.c keeps. */
const CONTEXT_LINES = 2;

/**
 * @param {Source|undefined} source
 * @param {Map<number, number>} costs by line number
 * @param {number} whole
 * @param {number} marked the line to point out, or 0
 */
function listLines(source, costs, whole, marked) {
	const texts = source ? source.lines : {};
	const absent = source ? 'no source text' : 'no source text; opexport --source includes it';
	const shown = new Set(costs.keys());

	for (const hot of costs.keys())
		for (let line = hot - CONTEXT_LINES; line <= hot + CONTEXT_LINES; line++)
			if (line in texts)
				shown.add(line);
	return [...shown].sort((a, b) => a - b).map(line => {
		const cost = costs.get(line) || 0;
		const share = make('b', '', cost ? formatShare(cost, whole) : '');
		const text = line in texts ? texts[line] : make('i', 'faint', absent);
		const element = make('pre', '', share, make('span', '', String(line)), text);

		drawShare(share, cost / whole);
		element.classList.toggle('apart', !shown.has(line - 1));
		element.classList.toggle('hottest', line === marked);
		return element;
	});
}

/**
 * @param {Profile} profile
 * @param {Costs} costs
 * @param {number} fn
 * @param {number} wanted the line to scroll to, counting from 1; with 0, the hottest
 */
function showSource(profile, costs, fn, wanted) {
	const pane = byId('source');
	const hot = profile.lines.map((line, i) => ({ ...line, cost: costs.lines[i + 1] }))
		.filter(line => line.fn === fn && line.cost).sort((a, b) => b.cost - a.cost);
	const marked = wanted ? profile.lines[wanted - 1] : hot[0];

	pane.hidden = !hot.length;
	fill(pane, [...new Set(hot.map(line => line.file))].flatMap(file => {
		const lines = hot.filter(line => line.file === file), { source } = lines[0];
		const doubt = source && source.doubt ? [make('p', 'warning', `${file}: ${source.doubt}`)] : [];

		return [...doubt.length ? doubt : [make('p', 'faint', file)],
			...listLines(source, new Map(lines.map(({ line, cost }) => [line, cost])),
				costs.total[0], file === marked.file ? marked.line : 0)];
	}));
	const target = pane.querySelector('.hottest');

	if (target instanceof HTMLElement)
		pane.scrollTop = target.offsetTop - (pane.clientHeight - target.offsetHeight) / 2;
}
