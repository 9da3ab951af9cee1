// SPDX-License-Identifier: GPL-2.0-or-later
/* Uses the pages that page.sh wrote as a reader would, and prints a line for each check. */
'use strict';
/* global pageReady */

const assert = require('assert').strict;
const { Browser } = require('../browser.js');

const hostile = process.argv[2];
const browser = new Browser();
const ROW_HEIGHT = 19;

async function open(file) {
	await browser.open(file);
	await browser.run(() => pageReady.then(() => new Promise(requestAnimationFrame)));
}

const text = id => browser.run(wanted => document.getElementById(wanted).innerText, id);
const rows = id => browser.run(wanted => [...document.querySelectorAll(`#${wanted} tbody tr`)]
	.map(row => [...row.cells].map(cell => cell.textContent).join('|')), id);
const tip = () => browser.run(() => [...document.querySelectorAll('#tip:not([hidden]) *')]
	.map(line => line.textContent).filter(Boolean).join('|'));
const focus = id => browser.run(wanted => document.getElementById(wanted).focus(), id);
const inGraph = (across, depth) => ['#canvas', across, (depth + 0.5) * ROW_HEIGHT];

async function tipAt(across, depth) {
	await browser.hover(await browser.point(...inGraph(across, depth)));
	return tip();
}

/* What is painted there, above the label. */
function colourAt(across, depth) {
	return browser.run((share, y) => {
		const canvas = document.getElementById('canvas');
		const copy = new OffscreenCanvas(1, 1).getContext('2d');

		copy.drawImage(canvas, -Math.round(canvas.width * share), -y);
		const [red, green, blue] = copy.getImageData(0, 0, 1, 1).data;

		return { red, green, blue };
	}, across, depth * ROW_HEIGHT + 1);
}

async function pick(id, steps) {
	await focus(id);
	await browser.press(...Array(Math.abs(steps)).fill(steps > 0 ? 'ArrowDown' : 'ArrowUp'));
}

/* In order: each begins with everything shown, on the page that the one before left open. */
const checks = {
	async 'the page has the totals, the losses and the truncated stacks'() {
		await open('page.html');
		assert.match(await text('summary'), /^100 samples · 100 ms of CPU time · .* \(3\.0 s\)$/);
		assert.equal(await text('notices'), '18.80% lost\n6.00% truncated');
		await browser.click('#notices');
		assert.match(await text('accounts'), /25 .* lost\.overflow/);
	},
	async 'frames are as wide as their cost, and coloured by their kind'() {
		assert.equal(await tipAt(0.69, 3), 'middle|prog|Total 70.0 ms (70.00%)');
		assert.equal(await tipAt(0.59, 4), 'leaf|prog|Total 60.0 ms (60.00%)|Self 60.0 ms (60.00%)');
		assert.equal(await tipAt(0.75, 4), '');
		const user = await colourAt(0.5, 3), kernel = await colourAt(0.8, 3);

		assert(user.red > user.blue + 50 && kernel.blue > kernel.red + 50);
	},
	async 'a hostile name is text everywhere'() {
		assert.equal((await tipAt(0.8, 3)).split('|')[0], hostile);
		await browser.click(...inGraph(0.8, 3));
		assert.equal(await text('chosen'), hostile);
		assert((await rows('functions')).includes(`20.0 ms|20.00%|20.00%|${hostile}|kallsyms`));
		assert.match(await text('process'), /<i>other/);
		assert.equal(await browser.run(() => document.images.length + document.scripts.length), 2);
	},
	async 'a click zooms, and Escape shows all again'() {
		await browser.click(...inGraph(0.3, 3));
		assert.match(await tipAt(0.98, 3), /^middle\|/);
		assert.match(await tipAt(0.84, 4), /^leaf\|/);
		assert.match(await tipAt(0.87, 4), /^middle\|/);
		await browser.press('Escape');
		assert.match(await tipAt(0.8, 3), /onerror/);
	},
	async 'the keyboard moves and zooms'() {
		await focus('flame');
		await browser.press('ArrowDown', 'ArrowRight');
		assert.equal(await tip(), '<i>other|Total 10.0 ms (10.00%)');
		await browser.press('Enter', 'ArrowDown');
		assert.match(await tip(), /^\[truncated\]\|/);
		assert.match(await tipAt(0.1, 1), /^<i>other/);
		await browser.press('Backspace');
		assert.match(await tipAt(0.1, 1), /^prog/);
	},
	async 'a search marks frames, filters the table, and counts a stack once'() {
		const before = await colourAt(0.3, 3);

		await browser.press('/', ...'MIDD');
		assert.equal(await text('matched'), '76.00% match');
		assert.deepEqual(await rows('functions'), ['10.0 ms|10.00%|76.00%|middle|prog']);
		assert.notDeepEqual(await colourAt(0.3, 3), before);
		assert.notDeepEqual(await colourAt(0.3, 3), await colourAt(0.3, 4));
		await browser.press('Enter');
		assert.match(await tip(), /^middle\|prog\|Total 70/);
		await browser.press('n');
		assert.match(await tip(), /^middle\|prog\|Total 6\.00/);
	},
	async 'a search can be an expression, and a bad one is named'() {
		await browser.press('/', ...'/f$|^</');
		assert.equal(await text('matched'), '90.00% match');
		await browser.press('Escape', ...'/(/');
		assert.equal(await text('matched'), 'Not a regular expression');
		await focus('flame');
	},
	async 'inverted, the graph begins at the sampled functions'() {
		await browser.press('i');
		assert.equal(await tipAt(0.69, 1), 'leaf|prog|Total 70.0 ms (70.00%)');
		assert.equal(await tipAt(0.65, 2), 'middle|prog|Total 66.0 ms (66.00%)');
		assert.equal(await tipAt(0.68, 2), 'outer|prog|Total 4.00 ms (4.00%)');
		await browser.press('i');
	},
	async 'dragging on the timeline selects a time, and so do the keys'() {
		await browser.drag(await browser.point('#timeline', 0.9), await browser.point('#timeline'));
		await browser.run(() => new Promise(requestAnimationFrame));
		assert.equal(await text('summary'), '40 samples · 40.0 ms of CPU time · from 1 s to 3 s');
		assert.match((await rows('functions'))[0], /^20\.0 ms\|50\.00%.*onerror/);
		assert.match(await tipAt(0.3, 3), /onerror/);
		await browser.press('Home');
		assert.match(await text('summary'), /^60 samples/);
		await browser.press('Shift+ArrowRight');
		assert.match(await text('summary'), /^90 samples/);
	},
	async 'a process and an event can be chosen'() {
		await pick('process', 3);
		assert.match(await text('summary'), /^10 samples/);
		await pick('process', 2);
		assert.match(await text('summary'), /^6 samples/);
		await pick('process', -5);
		await pick('event', 1);
		assert.match(await text('summary'), /^8 samples · 4\.00 M CYCLES/);
		await pick('event', -1);
	},
	async 'the table sorts, and leads to callers and callees'() {
		const names = async () => (await rows('functions')).map(row => row.split('|')[3]);

		assert.deepEqual(await names(), ['leaf', hostile, 'middle', 'outer']);
		await browser.click('#functions th:nth-child(3)');
		assert.deepEqual(await names(), ['outer', 'middle', 'leaf', hostile]);
		await browser.press('Tab', 'Tab', 'Tab', 'ArrowDown', 'Enter');
		assert.equal(await text('chosen'), 'middle');
		assert.deepEqual(await rows('callers'), ['92.11%|outer', '13.16%|middle', '7.89%|[truncated]']);
		assert.deepEqual(await rows('callees'), ['86.84%|leaf', '13.16%|middle']);
	},
	async 'hot lines come with their source'() {
		await browser.click('#show-lines');
		assert.deepEqual(await rows('lines'), [
			'70.00%|hot.c:1|void leaf(void) { /* </pre><b>secret</b> */ }|leaf',
			'10.00%|hot.c:2|void middle(void) { leaf(); }|middle',
		]);
		await browser.click('#lines tbody tr');
		assert.match(await text('source'), /70\.00%1void leaf.*<b>secret[^]*3void outer/);
	},
	async 'the theme changes the graph too'() {
		const light = await colourAt(0.5, 0);

		await browser.press('t');
		assert(light.red > (await colourAt(0.5, 0)).red + 50);
	},
	async 'without --source the file has no source text'() {
		await open('bare.html');
		assert.equal(await text('title'), hostile);
		assert.equal((await rows('lines'))[0], '70.00%|hot.c:1||leaf');
		assert.match(await text('source'), /70\.00%1no source text/);
		assert.deepEqual(await browser.run(async () => (await pageReady).profile.sources), {});
	},
	async 'a comparison is of cost, by name, across builds and periods'() {
		await open('diff.html');
		assert.match(await text('summary'), /160 ms → 123 ms .*previous · up to 25\.0 ms in no frame now$/);
		assert.deepEqual((await rows('functions')).filter(row => /read|leaf/.test(row)),
			['−90.0 ms|−90.0 ms|0|0|read|kallsyms', '0|0|70.0 ms|70.0 ms|leaf|prog']);
		assert.match(await tipAt(0.7, 3), /^read\|kallsyms\|Total 90\.0 ms → 0 .*gone/);
		const [same, gone, added] = [await colourAt(0.3, 3), await colourAt(0.7, 3),
			await colourAt(0.92, 3)];

		assert(gone.blue > gone.red + 100 && added.red > added.blue + 100);
		assert(Math.abs(same.red - same.blue) < 20);
		await browser.press('c');
		assert.equal(await tipAt(0.69, 3), 'middle|prog|Total 70.0 ms (70.00%)');
	},
	async 'neither lost samples nor a new name make a function look cheaper'() {
		await open('lossy.html');
		assert.match(await text('summary'), /100 ms → 100 ms of CPU time/);
		assert.match(await tipAt(0.99, 3), /^renamed\|prog2\|Total 100 ms → 50\.0 ms/);
		const { red, blue } = await colourAt(0.5, 3);

		assert(Math.abs(red - blue) < 20);
		assert.equal(await browser.run(() => document.querySelectorAll('td.less').length), 0);
	},
	async 'the page says what it covers, and draws the time that was not sampled'() {
		await open('unseen.html');
		assert.match(await text('coverage'), /^Sampled only user space · Not sampled: 0\.075 s/);
		assert.match(await text('summary'), /^25 samples · 100 ms of CPU time/);
		assert.match(await text('legend'), /User 25\.00%[^]*Not sampled 75\.00%/);
		assert.match(await tipAt(0.5, 2), /^\[kernel, not sampled\]/);
	},
	async 'a session without stacks says so'() {
		await open('flat.html');
		assert.match(await text('notices'), /No stacks/);
		assert.match(await tipAt(0.5, 2), /^leaf\|/);
	},
	async 'a million samples can be searched, inverted and selected from'() {
		await open('large.html');
		assert.match(await text('summary'), /^1,000,000 samples/);
		await browser.press('i');
		await focus('timeline');
		await browser.press('End', '/', ...'_');
		assert.match(await text('summary'), /^20,000 samples/);
		assert.equal(await text('matched'), '100.00% match');
	},
	'nothing came to the console, and only the pages were asked for'() {
		assert.deepEqual(browser.complaints, []);
		assert.deepEqual(browser.requests.map(url => url.replace(/^file:.*\//, '')),
			['page.html', 'bare.html', 'diff.html', 'lossy.html', 'unseen.html', 'flat.html',
				'large.html']);
	},
	async 'a damaged page says so, also on the console'() {
		await assert.rejects(open('damaged.html'));
		assert.match(await text('summary'), /damaged/);
		assert.notDeepEqual(browser.complaints, []);
	},
	async 'the policy refuses markup and pictures'() {
		await assert.rejects(browser.run(() => document.body.innerHTML = '<p>'), /TrustedHTML/);
		assert.equal(await browser.run(() => new Promise(resolve => {
			document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) =>
				effectiveDirective === 'img-src' && resolve(effectiveDirective));
			new Image().src = 'page.html';
		})), 'img-src');
	},
};

async function main() {
	await browser.start(1200, 800);
	for (const [name, check] of Object.entries(checks)) {
		try {
			await check();
			console.log(`ok - ${name}`);
		} catch (error) {
			console.log(`not ok - ${name}\n${error.stack.replace(/^/gm, '#   ')}`);
			process.exitCode = 1;
		}
		await browser.run(() => document.activeElement.blur());
		await browser.press('Escape');
	}
}

main().finally(() => browser.close());
