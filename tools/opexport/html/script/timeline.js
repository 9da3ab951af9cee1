// SPDX-License-Identifier: GPL-2.0-or-later
/* A bar for each slice of time, as high as its rate of cost. Dragging across bars selects them. */
'use strict';

const TICKS = 16; /* at most */
const TICK_WIDTH = 0.04; /* of the whole timeline */

class Timeline {
	/**
	 * @param {Slice[]} slices
	 * @param {(range: ?SliceRange) => void} onSelect
	 */
	constructor(slices, onSelect) {
		const duration = slices.reduce((sum, slice) => sum + slice.duration, 0) || 1;

		this.slices = slices;
		this.onSelect = onSelect;
		this.element = byId('timeline');
		/* A short slice has few samples, whose rate could dwarf all others by chance. */
		this.weights = slices.map(slice => Math.max(slice.duration * slices.length / duration, 0.2));
		this.bars = slices.map((slice, i) => this.makeBar(slice, this.weights[i]));
		/** @type {?SliceRange} Where selecting began, and where it has got to. */
		this.ends = null;
		fill(this.element, this.bars);
		byId('time').hidden = !slices.length;
		if (slices.length)
			this.drawTicks();
		this.listen();
	}

	/**
	 * @param {Slice} slice
	 * @param {number} weight
	 */
	makeBar(slice, weight) {
		const bar = make('div', slice.lost ? 'slice lost' : 'slice');

		bar.style.flexGrow = String(100 * weight);
		for (const kind of CODE_KINDS)
			bar.appendChild(make('i', '')).style.background = `var(--${kind})`;
		return bar;
	}

	/* Time in which nothing was recorded takes no room, so each slice places its own ticks. */
	drawTicks() {
		const { slices, weights } = this;
		const whole = weights.reduce((sum, weight) => sum + weight);
		const step = roundTime(slices.reduce((sum, { start, end }) => sum + end - start, 0) / TICKS);
		let passed = 0, free = 0;

		for (const [i, { start, end }] of slices.entries()) {
			for (let time = Math.ceil(start / step) * step; time < end; time += step) {
				const way = (passed + weights[i] * (time - start) / (end - start)) / whole;

				if (way < free || way > 1 - TICK_WIDTH)
					continue;
				free = way + TICK_WIDTH;
				byId('ticks').appendChild(make('span', '', formatOffset(time))).style.left =
					`${100 * way}%`;
			}
			passed += weights[i];
		}
	}

	listen() {
		const { element } = this;

		element.addEventListener('pointerdown', event => {
			if (event.button)
				return;
			element.setPointerCapture(event.pointerId);
			this.mark([this.sliceAt(event), this.sliceAt(event)]);
		});
		element.addEventListener('pointermove', event => {
			if (this.ends && element.hasPointerCapture(event.pointerId))
				this.mark([this.ends[0], this.sliceAt(event)]);
		});
		element.addEventListener('lostpointercapture', () => this.onSelect(this.range()));
		element.addEventListener('keydown', event => handleKey(event, {
			ArrowLeft: () => this.step(-1, event.shiftKey),
			ArrowRight: () => this.step(1, event.shiftKey),
			Home: () => this.step(-Infinity, event.shiftKey),
			End: () => this.step(Infinity, event.shiftKey),
			Backspace: () => this.onSelect(null),
		}));
	}

	/** @param {PointerEvent} event */
	sliceAt({ clientX }) {
		const index = this.bars.findIndex(bar => clientX < bar.getBoundingClientRect().right);

		return index < 0 ? this.bars.length - 1 : index;
	}

	/**
	 * @param {number} by
	 * @param {boolean} extend
	 */
	step(by, extend) {
		const count = this.bars.length;
		const to = clamp((this.ends ? this.ends[1] : by > 0 ? -1 : count) + by, 0, count - 1);

		this.mark([extend && this.ends ? this.ends[0] : to, to]);
		this.onSelect(this.range());
	}

	/** @returns {?SliceRange} */
	range() {
		return this.ends && [Math.min(...this.ends), Math.max(...this.ends)];
	}

	/** @param {?SliceRange} ends */
	mark(ends) {
		this.ends = ends;
		const [first, last] = this.range() || [0, Infinity];

		this.bars.forEach((bar, i) => {
			bar.classList.toggle('outside', i < first || i > last);
			bar.classList.toggle('inside', Boolean(ends) && i >= first && i <= last);
		});
	}

	/** @param {Tally} tally */
	show({ now: { activity }, event }) {
		const costs = this.slices.map((_, i) =>
			activity.subarray(i * CODE_KINDS.length, (i + 1) * CODE_KINDS.length));
		const sums = costs.map(parts => parts.reduce((sum, part) => sum + part));
		const peak = Math.max(...sums.map((sum, i) => sum / this.weights[i])) || 1;

		this.bars.forEach((bar, i) => {
			const { start, end, lost } = this.slices[i];

			bar.title = `${formatOffset(start)} to ${formatOffset(end)}: ${formatCost(sums[i], event)}` +
				(lost ? `, and ${formatCount(lost)} samples lost` : '');
			bar.querySelectorAll('i').forEach((part, kind) => {
				part.style.height = `${100 * costs[i][kind] / this.weights[i] / peak}%`;
			});
		});
	}
}
