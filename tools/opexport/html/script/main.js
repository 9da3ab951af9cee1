// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds what the reader has chosen, and keeps every part of the page in step with it. */
'use strict';

class ProfilePage {
	/** @param {Profile} profile */
	constructor(profile) {
		const events = listEvents(profile);

		this.profile = profile;
		/** @type {Choice} */
		this.choice = {
			event: events[0].value, comm: null, tgid: null, range: null,
			compare: Boolean(profile.baseline),
		};
		this.inverted = false;
		this.tally = tallyChoice(profile, this.choice);
		this.search = byIdAs('search', HTMLInputElement);
		this.panels = new Panels(profile, this.tally);
		this.graph = new FlameGraph(this.frames(), fn => this.panels.choose(fn));
		/* A part of one session against the whole of another would say nothing. */
		this.timeline = new Timeline(profile.slices, range =>
			this.choose({ range, compare: this.choice.compare && !range }));

		document.title = `${profile.title} · OProfile`;
		byId('title').textContent = profile.title;
		byId('compare').hidden = byId('compare-help').hidden = !profile.baseline;
		showCoverage(profile);
		showAccounts(profile);
		offer('event', events, event => this.choose({ event }));
		offer('process', listProcesses(profile), process => this.choose(process));
		this.listen();
		this.show();
	}

	listen() {
		const actions = {
			'/': () => this.search.select(),
			'n': () => this.graph.nextMatch(),
			'i': () => this.invert(),
			'c': () => this.compare(),
			't': () => this.switchTheme(),
			'Escape': () => this.reset(),
		};

		byId('invert').addEventListener('click', actions.i);
		byId('compare').addEventListener('click', actions.c);
		byId('theme').addEventListener('click', actions.t);
		byId('reset').addEventListener('click', actions.Escape);
		darkScheme.addEventListener('change', () => this.graph.draw());
		this.search.addEventListener('input', () => this.showMatches());
		this.search.addEventListener('keydown', event =>
			handleKey(event, { Enter: actions.n, Escape: actions.Escape }));
		document.addEventListener('keydown', event => {
			if (event.target !== this.search && !(event.target instanceof HTMLSelectElement))
				handleKey(event, actions);
		});
	}

	frames() {
		return new FrameTree(this.profile, this.tally, this.inverted);
	}

	/** @param {Partial<Choice>} change */
	choose(change) {
		Object.assign(this.choice, change);
		this.tally = tallyChoice(this.profile, this.choice);
		this.graph.setTree(this.frames());
		this.show();
	}

	invert() {
		this.inverted = !this.inverted;
		setPressed('invert', this.inverted);
		this.graph.setTree(this.frames());
	}

	compare() {
		if (this.profile.baseline)
			this.choose({ compare: !this.choice.compare, range: null });
	}

	switchTheme() {
		setDark(!document.documentElement.classList.contains('dark'));
		this.graph.draw();
	}

	reset() {
		byIdAs('quality', HTMLDetailsElement).open = false;
		this.search.value = '';
		this.graph.zoom(this.graph.tree.root);
		this.choose({ range: null });
	}

	show() {
		const { profile, choice, tally } = this;

		setPressed('compare', choice.compare);
		showSummary(profile, choice, tally);
		showNotices(profile, tally);
		showLegend(profile, tally);
		if (!choice.range)
			this.timeline.mark(null);
		this.timeline.show(tally);
		this.showMatches();
	}

	/** @returns {[?boolean[], string]} for each function whether it matches, and what to say */
	find() {
		const { profile, tally: { now }, search: { value } } = this;

		if (!value)
			return [null, ''];
		try {
			const matches = findFunctions(profile, value);

			return [matches, `${formatShare(costThrough(profile, now, matches), now.total[0])} match`];
		} catch (error) {
			if (!(error instanceof SyntaxError))
				throw error;
			return [null, 'Not a regular expression'];
		}
	}

	showMatches() {
		const [matches, verdict] = this.find();

		byId('matched').textContent = verdict;
		this.graph.matches = matches;
		this.graph.draw();
		this.panels.show(this.tally, matches);
	}
}

/** @param {boolean} dark */
function setDark(dark) {
	document.documentElement.classList.toggle('dark', dark);
	setPressed('theme', dark);
}

const darkScheme = matchMedia('(prefers-color-scheme: dark)');

setDark(darkScheme.matches);
darkScheme.addEventListener('change', () => setDark(darkScheme.matches));

const pageReady = unpackProfile(byId('data').textContent || '').then(profile => {
	document.body.removeAttribute('aria-busy');
	return new ProfilePage(profile);
});

pageReady.catch(error => {
	byId('summary').textContent = `This page is damaged, or the browser is too old: ${error}`;
	throw error;
});
